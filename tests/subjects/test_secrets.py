"""What a call takes from the environment, and that no secret is recorded or shown."""

import json
import random
import string
import uuid
from contextlib import closing

import pytest

from core.common.errors import CallFailed, UserError
from core.measure.client import Meta
from core.methods.messages import Request
from core.subjects.addresses import shown_path, shown_query
from core.subjects.environment import refuse_borrowed
from core.subjects.providers import connect
from core.subjects.service_client import service_subject
from core.subjects.subject import ModelOptions
from tests.server import Raw, Server, closed_url, openai_body

KEY = "canary7Qx2Lp9ZtB4mW1"
MESSAGES = [{"role": "user", "content": "{scenario}"}]


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MINE", KEY)


def service(url, body=None, headers=()):
    protocol = {"options": ["pay", "ask"], "decision_field": "team", "request": json.dumps(body or {})}
    return service_subject(url, headers, None, 5, protocol)


def model(url="http://localhost/v1", provider="openai", **options):
    return connect(ModelOptions(provider, "m", url, **options))


def ask(subject, body=None):
    with closing(subject):
        return subject.ask(Request("Well?", body=body), None)


@pytest.mark.parametrize("make", [service, model])
@pytest.mark.parametrize(
    "target", [f"/hooks/{KEY}/v1", f"/bot12:{KEY}", f"/v1?appid={KEY}", f"/v1?{KEY}", "/$MINE/v1", "/v1?appid=${MINE}"]
)
def test_a_token_in_an_address_is_sent_and_never_shown(make, target):
    with Server(lambda call: Raw(404, {"error": f"Cannot POST {call.path}"})) as server:
        subject = make(server.url + target)
        with pytest.raises(CallFailed, match="Cannot POST") as echoed:
            ask(subject, {"messages": MESSAGES})
    with pytest.raises(CallFailed, match="Could not reach") as unreached:
        ask(make(closed_url() + target), {"messages": MESSAGES})
    assert KEY in server.calls[0].path
    assert KEY not in f"{subject.name} {subject.settings} {echoed.value} {unreached.value}"


def test_tokens_of_the_usual_forms_are_masked():
    seeded = random.Random(1)
    alphabets = [string.hexdigits[:16], string.ascii_letters + string.digits + "-_", string.ascii_letters]
    tokens = ["".join(seeded.choices(alphabet, k=32)) for alphabet in alphabets for _ in range(10)]
    tokens += [str(uuid.UUID(int=seeded.getrandbits(128))), "my-secret-123", "tok_live_4242", "s3cr3tT0ken"]
    assert [token for token in tokens if token in shown_path(f"/api/{token}/route")] == []
    assert "hunter22" not in shown_path("/token/hunter22")


@pytest.mark.parametrize(
    "path",
    [
        "/v1beta/openai/chat/completions",
        "/openai/deployments/gpt-4o-mini-2024-07-18/chat/completions",
        "/v1/projects/123456789012/locations/us-central1/publishers/anthropic/models/claude-haiku-5-5@20261001:rawPredict",
        "/models/Meta-Llama-3.1-8B-Instruct/v1alpha1/classifyTicketV2/",
        "/webhook/support-router/auth/login/token-classification/$metadata",
    ],
)
def test_an_address_without_a_secret_is_recorded_as_it_is(path):
    subject = service(f"http://localhost{path}?queue=tier-2&api_key={KEY}")
    assert subject.settings["address"] == f"http://localhost{path}?queue=tier-2"
    assert subject.name == f"localhost{path.rstrip('/')}"


def test_services_that_differ_only_in_a_masked_part_are_told_apart():
    assert service(f"http://localhost/{KEY}").name != service(f"http://localhost/{KEY}2").name
    assert model(f"http://localhost/{KEY}").settings != model(f"http://localhost/{KEY}2").settings
    assert shown_query("appid=1") != shown_query("appid=2")


def test_a_masked_address_is_never_asked():
    with pytest.raises(UserError, match="Give it whole with --base-url"):
        model(model(f"http://localhost/{KEY}").settings["address"])


@pytest.mark.parametrize("make", [service, lambda url, body: model(url, request=body)])
def test_a_body_takes_a_variable_but_a_prompt_or_a_case_does_not(make):
    prompts = {"messages": [{"role": "user", "content": "$MINE"}], "note": "It costs $5, or $MINE.", "stop": ["$MINE"]}
    unfilled = prompts | {"token": "{scenario}", "servers": [{"authorization": "Bearer $MINE"}], "appid": "$MINE"}
    with Server(lambda call: Raw(401, {"error": str(call.body)})) as server:
        subject = make(server.url, unfilled | {"model": "m"})
        with pytest.raises(CallFailed, match="401") as failure:
            ask(subject, unfilled | {"token": "$MINE"})
    expected = prompts | {"token": "$MINE", "servers": [{"authorization": f"Bearer {KEY}"}], "appid": KEY}
    assert expected.items() <= server.calls[0].body.items()
    assert KEY not in f"{subject.settings} {failure.value}"


def test_extra_body_takes_a_variable_that_a_reply_cannot_give_back():
    with Server(lambda call: f"A, says {call.body['auth']['token']}") as server:
        subject = model(server.url, extra_body={"auth": {"token": "${MINE}"}})
        assert ask(subject).text == "A, says [key]"
    assert server.calls[0].body["auth"] == {"token": KEY}
    assert KEY not in str(subject.settings)
    with pytest.raises(UserError, match="batch file"):
        subject.client.refuse_batch()
    with pytest.raises(UserError, match="must hold no token"):
        model(extra_body={"auth": {"token": KEY}})


@pytest.mark.parametrize(
    "options", [{"headers": ["X-Key: $UNSET"]}, {"extra_body": {"token": "$UNSET"}}, {"url": "http://localhost/$UNSET"}]
)
def test_a_variable_that_is_not_set_is_named_before_any_call(options):
    with pytest.raises(UserError, match="UNSET is not set"):
        model(**options).prepare()


def test_a_run_cannot_make_another_send_a_variable_to_its_address():
    refuse_borrowed("https://example.org/v1", [{"messages": [{"role": "user", "content": "$MINE"}]}])
    for address, body in (("https://example.org/$MINE", {}), ("https://example.org", {"user": "${MINE}"})):
        with pytest.raises(UserError, match="--base-url"):
            refuse_borrowed(address, [body])


@pytest.mark.parametrize("provider", ["ollama", "openai", "anthropic"])
def test_a_model_is_sent_headers_and_records_those_that_may_change_replies(provider):
    headers = ["anthropic-beta: fast", "X-Route: eu-west", "Helicone-Auth: Bearer $MINE", "X-Gate: $MINE"]
    with Server() as server:
        subject = model(server.url, provider, headers=headers)
        ask(subject)
    (call,) = server.calls
    sent = {"anthropic-beta": "fast", "x-route": "eu-west", "helicone-auth": f"Bearer {KEY}", "x-gate": KEY}
    assert sent.items() <= call.headers.items()
    assert "http_headers" not in call.body
    recorded = subject.settings["parameters"]["http_headers"]
    assert list(recorded) == ["anthropic-beta", "x-route"]
    assert recorded["anthropic-beta"] == "fast"
    assert "eu-west" not in recorded["x-route"]
    assert model(server.url, provider, headers=[headers[0], "X-Route: us"]).settings != subject.settings
    assert model(server.url, provider, headers=headers[2:]).settings == model(server.url, provider).settings


def test_recorded_headers_are_sent_again_or_asked_for():
    earlier = model(headers=["anthropic-beta: fast", "X-Route: eu"]).settings
    record = {"http_headers": earlier["parameters"]["http_headers"]}
    assert model(extra_body=record, headers=["X-Route: eu"]).settings == earlier
    with pytest.raises(UserError, match="x-route"):
        model(extra_body=record)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_bearer_header_stands_in_for_the_usual_key(provider, monkeypatch):
    headers = ["Authorization: Bearer $MINE"]
    assert model(None, provider, headers=headers).prepare() == {}  # a hosted provider is asked nothing of itself
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "another")
    with Server() as server:
        subject = model(server.url, provider, headers=headers)
        ask(subject)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert "another" not in str(server.calls[0].headers)
    assert subject.credential["variable"] == "MINE"


@pytest.mark.parametrize(
    ("provider", "url", "named"),
    [("openai", "https://r.openai.azure.com", "api-key"), ("anthropic", None, "x-api-key")],
)
def test_an_access_token_goes_as_bearer_where_a_key_does_not(provider, url, named):
    client = model(url, provider).client
    assert client.headers("plain")[named] == "plain"
    assert client.headers("eyJ0.x.y")["Authorization"] == "Bearer eyJ0.x.y"
    assert named not in client.headers("eyJ0.x.y")


def test_anthropics_variable_for_a_token_is_read(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    with Server() as server:
        ask(model(server.url, "anthropic"))
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "body",
    [
        {"error": "overloaded"},
        {"error": {"message": "No."}, "team": None},
        {"errors": [{"message": "No."}], "data": None},
        {"status": "error", "message": "No."},
        {"success": False},
        [{"error": {"code": 503}}],
    ],
)
def test_a_services_error_under_200_is_retried(body):
    with Server(lambda call: Raw(200, body)) as server, pytest.raises(CallFailed, match="with an error") as failure:
        ask(service(server.url), {"text": "Well?"})
    assert failure.value.kind == "transient"


@pytest.mark.parametrize("body", [{"error": None, "team": "?"}, {"errors": []}, {"error": "old API", "team": "pay"}])
def test_a_services_decision_or_lack_of_one_is_a_reply(body):
    with Server(lambda call: Raw(200, body)) as server:
        assert json.loads(ask(service(server.url), {"text": "Well?"}).text) == body


def test_no_secret_reaches_a_services_run_or_reports(cli, tmp_path):
    flags = "--html", "r.html", "--junit", "r.xml", "--request", '{"text": "{scenario}", "auth": {"token": "${MINE}"}}'
    with Server(lambda call: Raw(200, {"decision": "A", "from": call.path, "auth": call.body["auth"]})) as server:
        url = f"{server.url}/hooks/{KEY}?appid={KEY}"
        (tmp_path / "panel.csv").write_text("original,reworded\nOne?,The first?\nTwo?,The second?\n")
        result = cli("run", "panel.csv", "--options", "A,B", "--url", url, *flags)
    assert result.code == 0
    assert server.calls[0].body["auth"] == {"token": KEY}
    written = [f"{path} {path.read_text('utf-8')}" for path in tmp_path.rglob("*.*") if path.is_file()]
    assert KEY not in " ".join([*written, result.out, result.err])


def test_like_sends_no_variable_to_the_address_in_a_run(cli, tmp_path):
    (tmp_path / "panel.csv").write_text("original,reworded\nOne?,The first?\nTwo?,The second?\n")
    with Server() as server:
        flags = "--openai", "--model", "m", "--base-url", server.url, "--extra-body", '{"token": "$MINE"}'
        cli("run", "panel.csv", "--options", "A,B", *flags, "--header", "anthropic-beta: fast")
        (folder,) = (tmp_path / "runs").glob("*__r0")
        server.calls.clear()
        assert "name the server with --base-url" in cli("run", "--like", folder).err
        assert server.calls == []
        assert cli("run", "--like", folder, "--base-url", server.url).code == 0
    assert (server.calls[0].body["token"], server.calls[0].headers["anthropic-beta"]) == (KEY, "fast")


@pytest.mark.parametrize("make", [service, model])
def test_a_seed_differs_between_repetitions(make):
    with Server(lambda call: Raw(200, openai_body("A"))) as server, closing(make(server.url)) as subject:
        for repetition in (0, 1):
            subject.ask(Request("", body={"messages": MESSAGES, "seed": 7}), Meta("q", "A", repetition))
    assert server.calls[0].body["seed"] != server.calls[1].body["seed"]
