"""A credential in a request's body is refused by where it stands, whatever it looks like."""

import pytest

from core.common.credentials import refuse_secrets

PLACES = [
    lambda value: {"mcp_servers": [{"url": f"https://example.com/mcp?key={value}"}]},
    lambda value: {"file": f"https://example.com/a?v=1&X-Amz-Signature={value}"},
    lambda value: {"data_sources": [{"authentication": {"type": "api_key", "key": value}}]},
    lambda value: {"credentials": [{"Key": value}]},
    lambda value: {"connection_string": f"AccountName=a;AccountKey={value}"},
    lambda value: {"source": f"Server=a; User Id=b; Password={value};"},
    lambda value: {"connection": f"host=a password={value}"},
]


@pytest.mark.parametrize("body", PLACES)
def test_a_plain_word_is_refused_and_a_variable_is_not(body):
    with pytest.raises(ValueError, match="stored with the run") as raised:
        refuse_secrets(body("sesame"))
    assert "sesame" not in str(raised.value)
    refuse_secrets(body("$MY_KEY"))


def test_other_keys_are_no_secrets():
    refuse_secrets({"filters": {"key": "region"}, "url": "https://example.com/?keyword=a&sort_key=b"})
