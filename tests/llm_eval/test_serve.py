import json
from http.client import HTTPConnection

from core.llm_eval.server import MAX_BODY_BYTES
from tests.llm_eval.samples import bundled, report, right_records, run_of, save


def send(served, path, body=None, **headers):
    connection = HTTPConnection(*served.server_address, timeout=10)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, data, {"Content-Type": "application/json", **named})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def file(value):
    return {"name": "f.json", "text": json.dumps(value)}


def test_it_answers_only_its_own_page(served):
    host, port = served.server_address
    assert host == "127.0.0.1"
    assert send(served, "/")[0] == send(served, "/", Host=f"localhost:{port}")[0] == 200
    assert send(served, "/examples", {}, Origin=served.url[:-1])[0] == 200
    assert send(served, "/", Host=f"other.invalid:{port}")[0] == 403
    assert send(served, "/examples", b"", Host=f"other.invalid:{port}", Origin=f"http://other.invalid:{port}")[0] == 403
    for origin in ("http://other.invalid", "null", "http://127.0.0.1:1"):
        assert send(served, "/examples", b"", Origin=origin)[0] == 403
    assert send(served, "/examples", b"", Content_Type="text/plain")[0] == 415


def test_bad_requests_get_a_refusal(served):
    assert send(served, "/evaluate", b"", Content_Length=str(MAX_BODY_BYTES + 1))[0] == 413
    assert send(served, "/evaluate", b"", Content_Length="-1")[0] == 411
    for action in ("/edit", "/form", "/evaluate", "/saved"):
        assert [send(served, action, body)[0] for body in (b"\xff", b"[", [], {})] == [400] * 4


def test_a_name_is_never_a_path(served, tmp_path):
    run = save(tmp_path / "run.json", run_of(bundled(), []))
    assert send(served, "/benchmark.json")[0] == 404
    request = {"benchmark": file(bundled()), "run": {"name": str(run), "text": ""}, "thresholds": {}}
    assert "not valid JSON" in send(served, "/evaluate", request)[1]


def test_a_report_without_the_added_fields_opens_and_a_broken_one_is_refused(served):
    saved = report(bundled(), right_records(bundled(), response="{}"))
    del saved["comparisons"], saved["replaced_policy"]
    for key in ("pass_rate_interval", "sample_support", "families", "missing_attempts"):
        del saved["configurations"][0][key]
    for row in saved["configurations"][0]["cases"]:
        del row["differences"]
    for form in (None, "text", "junit"):
        status, reply = send(served, "/saved", {"report": file(saved), "format": form})
        assert status == 200
        assert ("does_not_meet_sample_rules" if form == "json" else "fails the rules") in reply
    for broken in (saved | {"configurations": [1]}, saved | {"deployment_readiness": "ready"}, bundled()):
        assert send(served, "/saved", {"report": file(broken)})[0] == 400


def test_a_busy_port_is_a_message(served, cli):
    code, _, err = cli("eval", "serve", "--no-browser", "--port", served.server_address[1])
    assert code == 2
    assert "--port" in err
