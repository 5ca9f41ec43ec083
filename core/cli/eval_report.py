"""`llm-eval demo` and `llm-eval evaluate`: grade a run, and print or save its report."""

import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from core.common.errors import BAD_INPUT, CHECK_FAILED, DONE, UserError
from core.common.files import json_text, read_json
from core.common.outputs import Kind, check_distinct, check_output, copy_of, write_output
from core.common.terminal import note, printable, say
from core.llm_eval.benchmark import BUNDLED, Benchmark, Policy, other_policy, read_benchmark
from core.llm_eval.demo import SCENARIOS, demo_run
from core.llm_eval.formats import FORMATS, REPORT_FILE, rendered
from core.llm_eval.json_value import MAX_BYTES, SCHEMA_VERSION, typed_number
from core.llm_eval.run_file import run_from
from core.measure.chain import utf8


def add_benchmark_argument(parser: ArgumentParser) -> None:
    text = "the cases and rules (default: nine bundled cases)"
    parser.add_argument("--benchmark", metavar="FILE", type=Path, default=BUNDLED, help=text)


def configure_demo(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--scenario", choices=SCENARIOS, default="comparison", help="default: comparison")
    add("--save-run", metavar="FILE", type=Path, help="also write the synthetic run")
    add("--save-benchmark", metavar="FILE", type=Path, help="also write the bundled benchmark, to start your own from")
    _add_report_arguments(parser)


def configure_evaluate(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", type=Path, help="a run file")
    add_benchmark_argument(parser)
    _add_report_arguments(parser)


def demo(args: Namespace) -> int:
    """Show the report of a synthetic run. No model is needed.

    examples:
      llm-eval demo --format html --output report.html
      llm-eval demo --save-benchmark cases.json --save-run run.json
    """
    benchmark = read_benchmark()
    runs = {scenario: json_text(demo_run(benchmark, scenario)) for scenario in SCENARIOS}
    # A user may have made these two into their own, so only an unedited copy is replaced.
    demo_run_file = Kind("demo run", lambda path: any(copy_of(run).recognises(path) for run in runs.values()))
    bundled_file = copy_of(BUNDLED.read_bytes())._replace(name="copy of the bundled benchmark")
    outputs = [(args.output, REPORT_FILE), (args.save_run, demo_run_file), (args.save_benchmark, bundled_file)]
    _check_outputs(outputs, [BUNDLED, args.policy])
    if args.save_benchmark:
        write_output(args.save_benchmark, BUNDLED.read_bytes(), bundled_file)
    if args.save_run:
        write_output(args.save_run, runs[args.scenario], demo_run_file)
    return _report(args, benchmark, demo_run(benchmark, args.scenario), "the demo run")


def evaluate(args: Namespace) -> int:
    """Grade a run file against its benchmark.

    examples:
      llm-eval evaluate run.json --benchmark cases.json
      llm-eval evaluate run.json --policy stricter.json --format junit --output junit.xml --require-candidate
    """
    _check_outputs([(args.output, REPORT_FILE)], [args.run, args.benchmark, args.policy])
    gc.disable()  # a large run is millions of objects and no garbage: searching them took half the time
    try:
        return _report(args, read_benchmark(args.benchmark), read_json(args.run, MAX_BYTES), str(args.run))
    finally:
        gc.enable()


def _add_report_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", metavar="FILE", type=Path, help="thresholds to use in place of the benchmark's")
    text = "one such threshold, as in minimum_pass_rate=0.95; null lifts a ceiling"
    add("--threshold", metavar="NAME=VALUE", action="append", default=[], help=text)
    add("--format", choices=FORMATS, default="text", help="default: text")
    add("--output", metavar="FILE", type=Path, help="where the report goes (default: standard output)")
    add("--require-candidate", action="store_true", help="exit 1 unless a configuration meets the rules")


def _check_outputs(outputs: list[tuple[Path | None, Kind]], inputs: list[Path | None]) -> None:
    """Refuse, before anything is written, an output that is named twice or that holds anything else."""
    check_distinct((output for output, _ in outputs), inputs)
    for output, kind in outputs:
        if output:
            check_output(output, kind)


def _report(args: Namespace, benchmark: Benchmark, run: Any, source: str) -> int:
    from core.llm_eval.report import report_of

    report = report_of(benchmark, run_from(run, source, benchmark), _policy(args, benchmark))
    content = rendered(report, args.format)
    if args.output:
        write_output(args.output, content, REPORT_FILE)
    elif args.format == "text":
        say(content.rstrip("\n"))
    else:
        _print_utf8(content)
    if args.require_candidate and not report["selection"]["candidate_ids"]:
        note("No configuration meets the rules.")
        return CHECK_FAILED
    return DONE


def _policy(args: Namespace, benchmark: Benchmark) -> Policy:
    """Return the benchmark's thresholds, as --policy and then --threshold replace them."""
    if args.policy:
        policy = other_policy(read_json(args.policy, MAX_BYTES), str(args.policy), benchmark)
        benchmark = benchmark._replace(policy=policy)
    thresholds = {}
    for name, _, text in (given.partition("=") for given in args.threshold):
        try:
            thresholds[name] = typed_number(text, name)
        except UserError:
            raise UserError(f"--threshold {name} needs a number or null, as in minimum_pass_rate=0.95.") from None
    return other_policy(thresholds, "--threshold", benchmark)


def print_as_json(error: Exception) -> int:
    """Print an error where a JSON report was expected, and return the exit code."""
    facts = {"status": "error", "error_type": type(error).__name__, "message": str(error)}
    _print_utf8(json_text({"schema_version": SCHEMA_VERSION, **facts}))
    return BAD_INPUT


def _print_utf8(content: str) -> None:
    """Print as UTF-8, whatever the console's encoding is. In JSON, an escape keeps its value."""
    sys.stdout.buffer.write(utf8(printable(content)))
