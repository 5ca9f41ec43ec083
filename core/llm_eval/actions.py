"""What the local page may ask for. Each action turns texts into texts: a file's name is only ever a label."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from core.common.errors import MALFORMED, UserError
from core.common.files import json_text, parse_json, read_text
from core.llm_eval import editor
from core.llm_eval.benchmark import BUNDLED, MAX_CASES, benchmark_from, other_policy, read_benchmark
from core.llm_eval.demo import demo_run
from core.llm_eval.formats import FORMATS, rendered
from core.llm_eval.json_value import MAX_BYTES, JsonValue, document
from core.llm_eval.report import report_of
from core.llm_eval.report_fields import Report
from core.llm_eval.run_file import OtherBenchmark, run_from
from core.llm_eval.wording import as_json, headline
from core.measure.chain import digest, utf8

Reply = dict[str, Any]


def examples(request: JsonValue) -> Reply:
    run = json_text(demo_run(read_benchmark(), "comparison"))
    return {
        "benchmark": {"name": "benchmark.json", "text": read_text(BUNDLED), "is_example": True},
        "run": {"name": "demo-run.json", "text": run, "is_example": True},
    }


def form(request: JsonValue) -> Reply:
    return {"markup": editor.form(editor.draft(*_file(request["file"]), request["added"].integer(0, MAX_CASES)))}


def edit(request: JsonValue) -> Reply:
    """Return the benchmark as edited, with its fingerprint and what is wrong with it."""
    text, name = _file(request["file"])
    value = editor.draft(text, name, request["added"].integer(0, MAX_CASES))
    removed = {index.integer(0, 2 * MAX_CASES) for index in request["removed"].items()}
    complaints = editor.apply_edits(value, _typed(request["typed"]), removed)
    fingerprint = digest(value)
    # The name changes with the content, so that a copied command cannot pick up an earlier download.
    edited = {"name": f"benchmark-{fingerprint[:8]}.json", "text": json_text(value), "is_edited": True}
    return {
        "file": request["file"].value if fingerprint == digest(parse_json(text, name)) else edited,
        "fingerprint": fingerprint,
        "cases": len(value["cases"]),
        "thresholds": {key: as_json(threshold) for key, threshold in value["policy"].items()},
        "complaints": complaints,
    }


def evaluate(request: JsonValue) -> Reply:
    """Return the report and the commands that give it, or what is wrong with the thresholds."""
    benchmark = benchmark_from(*_parsed(request["benchmark"]))
    try:
        run = run_from(*_parsed(request["run"]), benchmark)
    except OtherBenchmark:
        raise UserError(
            f"{request['run']['name'].value} was made for another benchmark. Import that one in step 1, or undo your "
            "edits: any edit makes another benchmark. To change only thresholds, use “Try other thresholds”."
        ) from None
    thresholds, complaints = editor.read_thresholds(_typed(request["thresholds"]), benchmark)
    if complaints:
        return {"complaints": complaints}
    report = report_of(benchmark, run, other_policy(thresholds, "", benchmark))
    return _shown(report, request["format"]) | {"complaints": [], "commands": _commands(request, thresholds)}


def saved(request: JsonValue) -> Reply:
    """Return a saved report as it is. It is not graded again, so it needs only to be fit to show."""
    text, name = request["report"]["text"].text(), request["report"]["name"].text()
    remedy = "Open a report that was saved as JSON. One saved as HTML opens in a browser by itself."
    try:
        report = document(parse_json(text, name), name, "report")
        report["deployment_readiness"].one_of(["not_established"])
        report.faults.raise_any()
        return _shown(report.value, request["format"])
    except UserError as error:
        raise UserError(f"{error}\n{remedy}") from None
    except MALFORMED:
        raise UserError(f"{name} is not a whole llm-eval report.\n{remedy}") from None


ACTIONS: dict[str, Callable[[JsonValue], Reply]] = {
    f"/{action.__name__}": action for action in (examples, form, edit, evaluate, saved)
}


def _shown(report: Report, file_format: JsonValue) -> Reply:
    if not file_format.is_set:
        return {"headline": headline(report), "markup": rendered(report, "html")}
    return {"name": FORMATS[file_format.one_of(FORMATS)], "text": rendered(report, file_format.value)}


def _commands(request: JsonValue, thresholds: dict[str, Any]) -> dict[str, str]:
    """Return the command for each format. It spells the thresholds out, since a file of them could be stale."""
    run, benchmark = request["run"], request["benchmark"]
    if run["is_example"].is_set:
        words = [*_program(), "demo"]
    else:
        words = [*_program(), "evaluate", _argument(run["name"])]
        if not benchmark["is_example"].is_set:
            words += ["--benchmark", _argument(benchmark["name"])]
    for key, threshold in thresholds.items():
        words += ["--threshold", f"{key}={as_json(threshold)}"]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return {key: join([*words, "--format", key, "--output", name]) for key, name in FORMATS.items()}


def _program() -> list[str]:
    """Return the words that start this very program from any folder, even if it is not installed or not on PATH."""
    on_path = shutil.which("llm-eval")
    if on_path and Path(on_path).resolve().with_suffix("") == Path(sys.argv[0]).resolve().with_suffix(""):
        return ["llm-eval"]
    return [sys.executable, str(Path(__file__).resolve().parents[1]), "eval"]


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
