"""`llm-eval run`: from flags to a plan, and from a plan to a run file."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from core.cli.arguments import add_limit_arguments, add_provider_arguments, checked, limits, subject_choice
from core.cli.eval_report import add_benchmark_argument
from core.cli.progress import Progress
from core.common import values
from core.common.errors import DONE, UserError
from core.common.terminal import counted, note
from core.llm_eval.benchmark import read_benchmark
from core.llm_eval.run_file import MAX_ATTEMPTS, MAX_CONFIGURATIONS
from core.runs.settings import prices_by_model
from core.subjects.choice import model_options

if TYPE_CHECKING:
    from core.llm_eval.model_work import Model

CONTEXT = 4096
_THINK = {"standard": {}, "fast": {"think": False}, "thinking": {"think": True}}


def configure(parser: ArgumentParser) -> None:
    def whole(flags: str, low: int, high: int, default: int | None, text: str, dest: str | None = None) -> None:
        kind = checked(values.whole(low, high))
        add(*flags.split(), metavar="N", type=kind, default=default, dest=dest, help=text)

    add = parser.add_argument
    add("--output", metavar="FILE", type=Path, required=True, help="the run file; its ledger is kept beside it")
    add_benchmark_argument(parser)
    whole("--attempts", 1, MAX_ATTEMPTS, 3, "at each case (default: 3)")
    group = parser.add_argument_group("the models")
    add = group.add_argument
    add("--model", metavar="M", type=checked(values.name), action="append", required=True, help="one for each model")
    add_provider_arguments(group, with_fake=False)
    add("--endpoint", metavar="URL", dest="base_url", help="the same as --base-url")
    add("--timeout", metavar="SECONDS", type=checked(values.number(1, 900)), default=120, help="a call (default: 120)")
    whole("--context", 512, 131_072, None, f"Ollama's window (default: {CONTEXT})")
    whole("--output-limit --max-tokens", 16, 8192, 512, "tokens in a reply (default: 512)", "max_tokens")
    add("--mode", choices=("auto", *_THINK), default="auto", help="Ollama's thinking; auto turns it off if it can")
    add_limit_arguments(parser, for_several_models=True)


def run(args: Namespace) -> int:
    """Put a benchmark's cases to models, and write a run file.

    The same command again asks only for what is missing. Exit 3 means that replies are missing.

    examples:
      llm-eval run --model llama3.2 --model qwen3:4b --output run.json
      llm-eval run --anthropic --model claude-haiku-5-5 --price-in 0.1 --price-out 0.5 --max-cost 2 --output run.json
    """
    from core.llm_eval.collection import Plan, collect

    benchmark = read_benchmark(args.benchmark)
    prices = prices_by_model(args.price, args.model)
    models = [_model(args, model, benchmark.instructions, prices.get(model, {})) for model in args.model]
    if len({model.name for model in models}) < len(models) or len(models) > MAX_CONFIGURATIONS:
        raise UserError(f"--model takes 1 to {MAX_CONFIGURATIONS} different models.")
    is_priced = all(model.limits.price_in is not None for model in models)
    if benchmark.policy["maximum_cost_per_accepted_eur"] is not None and not is_priced:
        note("The policy has a cost ceiling. To check it, give --price-in and --price-out, now or in a later command.")
    with closing(Progress()) as progress:
        new = collect(Plan(benchmark, args.attempts, models, args.output), progress.reply)
    if new:
        note(f"Saved {counted(new, 'new reply', 'new replies')}. {args.output} is ready for `llm-eval evaluate`.")
    else:
        note(f"Nothing was asked: the ledger of {args.output} has every reply. For new ones, choose another --output.")
    return DONE


def _model(args: Namespace, model: str, instructions: str, prices: dict[str, float]) -> "Model":
    from core.llm_eval.model_work import Model
    from core.subjects.providers import connect

    choice = subject_choice(args)._replace(model=model, system=instructions)
    options = model_options(choice)._replace(context=args.context or CONTEXT)
    can_switch = options.provider == "ollama" and "think" not in options.extra_body
    if not can_switch and args.mode in ("fast", "thinking"):
        raise UserError(
            f"--mode {args.mode} sets Ollama's `think`. For another server or value, use --extra-body alone."
        )
    modes = [args.mode]
    if args.mode == "auto":
        modes = ["fast", "standard"] if can_switch else ["standard"]
    subjects = {mode: connect(options._replace(extra_body={**options.extra_body, **_THINK[mode]})) for mode in modes}
    first = subjects[modes[0]]
    return Model(first.name, args.mode, subjects, limits(vars(args) | prices, first))
