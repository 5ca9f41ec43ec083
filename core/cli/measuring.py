"""What `run`, `scan` and `sample` share: their flags, and what the terminal shows of a job."""

import json
import sys
from argparse import ArgumentParser
from contextlib import closing
from functools import partial
from pathlib import Path

from core.cli.arguments import add_gate_arguments, add_limit_arguments, add_subject_arguments, checked
from core.cli.formats import add_format_arguments
from core.cli.progress import Progress
from core.common import values
from core.common.errors import CHECK_FAILED, DONE, UserError
from core.common.terminal import counted, note, say
from core.methods.registry import unasked_trials
from core.reports.draw import text
from core.reports.files import ReportFiles
from core.reports.view import View
from core.reports.views import view_of
from core.runs.folders import other_unsealed
from core.runs.job import Audience
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan, collect_run
from core.runs.requirements import passes_gates
from core.runs.run import Run
from core.runs.savings import savings
from core.runs.settings import JobSettings
from core.runs.spending import running_cost
from core.subjects.subject import Server

RESUME_OWN_CODE = "Saved replies are kept. If your code stays as it is, add --resume."
MOST_CALLS_UNASKED = 5000


def add_folder_arguments(parser: ArgumentParser, out: Path, can_reuse: bool = False) -> None:
    """Add the flags of every command that keeps a run."""
    add_limit_arguments(parser, for_several_models=True)
    add = parser.add_argument_group("the run").add_argument
    add("--out", metavar="DIR", type=Path, default=out, help=f"where runs are kept (default: {out})")
    add("--date", type=checked(values.day), help="the date in a new run's name and seeds (default: today, UTC)")
    add("--fresh", action="store_true", help="start a new replicate, even if an unfinished run matches")
    add("--resume", action="store_true", help="go on with an unfinished run of your own code, which has not changed")
    if can_reuse:
        reuse = "take this run's replies to the same requests, and ask only the rest; repeatable"
        add("--reuse", metavar="RUN", type=Path, action="append", help=reuse)
    add("--accept-missing", action="store_true", help="count requests that keep failing as lost replies, and finish")
    add("--json", action="store_true", help="print the result's record instead of the report")


def add_run_arguments(parser: ArgumentParser) -> None:
    """Add the flags that `run` and `scan` share."""
    add_subject_arguments(parser)
    add_folder_arguments(parser, DEFAULT_FOLDERS[0], can_reuse=True)
    add_format_arguments(parser)
    add_gate_arguments(parser)
    add = parser.add_argument_group("instead of calling the model").add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the prompts, calls, tokens and cost; ask and write nothing")
    add("--export-batch", metavar="FILE", type=Path, help="write the missing trials in OpenAI's batch format")
    add("--import-batch", metavar="FILE", type=Path, nargs="+", help="read a batch's results and errors, or a part")
    add("--print-prompts", metavar="DIR", type=Path, help="write the missing trials as text files, for a chat window")
    add("--read-answers", metavar="DIR", type=Path, help="read the replies saved in DIR/answers")


class Terminal(Audience):
    """Shows a job's progress and its result, and gives the exit code."""

    def __init__(self, settings: JobSettings, files: ReportFiles, prints_json: bool) -> None:
        files.check("report" if len(settings.setups) == 1 else "comparison", settings.run.out)
        self._options, self._files, self._prints_json = settings.run, files, prints_json

    def confirm(self, plans: list[RunPlan]) -> None:
        """Raise UserError if the user says no. Nothing is asked in a script, or where a limit bounds the command."""
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return
        from core.runs.forecast import forecast, remaining

        unbounded = [plan for plan in plans if plan.limits.max_calls is None and plan.limits.max_cost is None]
        hosted = [(plan, remaining(plan, Server())) for plan in unbounded if plan.subject.is_hosted]
        if (calls := sum(left.calls for _, left in hosted)) <= MOST_CALLS_UNASKED:
            return
        note(f"This plans {calls:,} calls to a hosted model.")
        for plan, left in hosted:
            note(f"The cost for {plan.subject.name}: {'; '.join(forecast(plan, left)['cost'])}.")
        if any(unasked_trials(plan.protocol).looks == 1 for plan, _ in hosted):
            note("With --until-decided it stops once the verdict is settled, which often takes far fewer.")
        print("Make them all? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise UserError("Nothing was asked or written. To bound the command, give --max-calls or --max-cost.")

    def collect(self, plan: RunPlan) -> Run:
        def on_reply(run: Run) -> None:
            progress.reply(run.replies, run.replies + len(run.missing), partial(running_cost, run))

        with closing(Progress()) as progress:
            try:
                return collect_run(plan._replace(on_open=partial(_announce, plan), on_reply=on_reply))
            except KeyboardInterrupt:
                if plan.subject.is_opaque:
                    raise KeyboardInterrupt(RESUME_OWN_CODE) from None
                raise

    def show_plan(self, text: str) -> None:
        if self._options.dry_run and not self._prints_json:
            say(text)
        else:
            note(text)

    def show_runs(self, runs: list[Run]) -> None:
        try:
            view = view_of_runs(runs)
            self._files.write(view)
        except KeyboardInterrupt:
            folders = " ".join(str(run.folder) for run in runs)
            command = f"llm-archive {'report' if len(runs) == 1 else 'compare'} {folders}"
            raise KeyboardInterrupt(f"Every reply is saved. This shows the result without a call: {command}") from None
        if self._prints_json:
            say("\n".join(json.dumps(run.measurement) for run in runs))
        else:
            say(self.drawn(view, runs))
        note("\n" + "\n".join(f"Saved in {run.folder}" for run in runs))

    def drawn(self, view: View, runs: list[Run]) -> str:
        return text.draw(view, self._files.details)

    def exit_code(self, runs: list[Run]) -> int:
        must_be_stable, min_accuracy = self._options.require_stable, self._options.min_accuracy
        if any(run.missing for run in runs):  # prompts were written out; a gate has not passed until replies are in
            return CHECK_FAILED if must_be_stable or min_accuracy is not None else DONE
        return DONE if passes_gates(runs, must_be_stable, min_accuracy) else CHECK_FAILED


def _announce(plan: RunPlan, run: Run) -> None:
    reused, about_reuse = savings(plan, run.receipts[-1], run.folder)
    most = max(0, sum(planned.times for planned in run.trials.planned()) - run.replies - reused)
    first = max(0, len(run.missing) - reused)
    calls = counted(first, "call")
    if most > first:
        calls += f", or up to {most:,} until decided"
    if run.replies:
        calls += f", after the {run.replies:,} saved"
    note("\n".join([f"Asking {run.header['subject_model_id']}: {calls}.", *about_reuse]))
    if not (run.replies or plan.reuse) and (other := other_unsealed(run.folder)):
        note(f"This is a new run. {other} is unfinished: it resumes with its own flags, or for code, with --resume.")


def view_of_runs(runs: list[Run]) -> View:
    if len(runs) == 1:
        return view_of(runs[0])
    from core.reports.ranking_view import ranking_view
    from core.runs.comparison import ranking

    return ranking_view(ranking(runs))
