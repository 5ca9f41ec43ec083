"""What the local page may ask for. Each action turns texts into texts: a file's name is only ever a label."""

import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from core.common.errors import UserError
from core.common.files import json_text, parse_json, read_text
from core.llm_eval import editor
from core.llm_eval.benchmark import BUNDLED, benchmark_from, other_policy, read_benchmark
from core.llm_eval.demo import demo_run
from core.llm_eval.formats import FORMATS, rendered
from core.llm_eval.html_report import report_markup
from core.llm_eval.json_value import MAX_BYTES, Invalid, JsonValue, document
from core.llm_eval.report import report_of
from core.llm_eval.report_fields import Report
from core.llm_eval.run_file import run_from
from core.measure.chain import utf8

POLICY_FILE = "policy.json"
Reply = dict[str, Any]


def examples(request: JsonValue) -> Reply:
    return {"benchmark": read_text(BUNDLED), "run": json_text(demo_run(read_benchmark(), "comparison"))}


def edit(request: JsonValue) -> Reply:
    """The benchmark after what was typed, with its fingerprint or its first fault. A `change` also redraws the form."""
    text, name = _file(request["benchmark"])
    value = editor.editable(text, name)
    is_edited = editor.apply(value, _typed(request["typed"]), name)
    change = request["change"].one_of(("none", "open", "add", "remove"))
    if change == "add":
        editor.add_case(value)
    elif change == "remove":
        editor.remove_case(value, request["index"].integer(0, len(value["cases"]) - 1))
    is_edited |= change in ("add", "remove")
    reply: Reply = {"is_edited": is_edited, "form": None if change == "none" else editor.form(value)}
    try:
        reply["fingerprint"] = benchmark_from(value, name).sha256
    except Invalid as fault:
        reply |= {"fault": f"{fault.path} {fault.problem}.", "path": fault.path}
    return reply | {"text": json_text(value) if is_edited else text}


def command(request: JsonValue) -> Reply:
    """The command that gives the same report, and the policy file that it names."""
    form = request["format"].one_of(FORMATS)
    thresholds = editor.thresholds(_typed(request["thresholds"]), POLICY_FILE)
    words = ["llm-eval", "evaluate", _argument(request["run"])]
    if request["benchmark"].is_set:
        words += ["--benchmark", _argument(request["benchmark"])]
    if thresholds:
        words += ["--policy", POLICY_FILE]
    words += ["--format", form, "--output", FORMATS[form]]
    line = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    return {"command": line, "policy": {"name": POLICY_FILE, "text": json_text(thresholds)} if thresholds else None}


def evaluate(request: JsonValue) -> Reply:
    benchmark = benchmark_from(*_parsed(request["benchmark"]))
    policy = other_policy(editor.thresholds(_typed(request["thresholds"]), POLICY_FILE), POLICY_FILE, benchmark)
    return _shown(report_of(benchmark, run_from(*_parsed(request["run"]), benchmark), policy), request["format"])


def saved(request: JsonValue) -> Reply:
    """A report is shown as it was saved. It is not graded again, so it needs only to be fit to show."""
    name = request["report"]["name"].text()
    remedy = "Open a report that was saved as JSON. One saved as HTML opens in a browser by itself."
    try:
        report = document(parse_json(request["report"]["text"].text(), name), name)
        report["selection"].members()
        report["deployment_readiness"].one_of(["not_established"])
        return _shown(report.value, request["format"])
    except UserError as error:
        raise UserError(f"{error}\n{remedy}") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise UserError(f"{name} is not a whole llm-eval report.\n{remedy}") from None


ACTIONS: dict[str, Callable[[JsonValue], Reply]] = {
    f"/{action.__name__}": action for action in (examples, edit, command, evaluate, saved)
}


def _shown(report: Report, form: JsonValue) -> Reply:
    if not form.is_set:
        return {"markup": report_markup(report)}
    return {"name": FORMATS[form.one_of(FORMATS)], "text": rendered(report, form.value)}


def _file(place: JsonValue) -> tuple[str, str]:
    text, name = place["text"].text(), place["name"].text()
    if len(utf8(text)) > MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_BYTES:,} bytes.")
    return text, name


def _parsed(place: JsonValue) -> tuple[Any, str]:
    text, name = _file(place)
    return parse_json(text, name), name


def _typed(place: JsonValue) -> dict[str, str]:
    return {path: place[path].text() for path in place.members()}


def _argument(name: JsonValue) -> str:
    return f"./{name.value}" if name.text().startswith("-") else name.text()
