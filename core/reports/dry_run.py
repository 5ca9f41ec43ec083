"""What `run --dry-run` shows."""

from core.budget.estimate import estimate
from core.common.terminal import counted
from core.methods.registry import method_of
from core.runs.measuring import RunPlan, unfinished_run
from core.runs.run import read_run


def dry_run_report(plan: RunPlan, max_tokens: int) -> str:
    protocol, subject, limits = plan.protocol, plan.subject, plan.limits
    system = subject.settings["system"]
    whole = estimate(protocol, system, max_tokens)
    lines = [f"{protocol['protocol_id']}: {counted(len(protocol['scenarios']), 'scenario')}, to {subject.name}"]
    calls = whole.calls
    if folder := unfinished_run(plan):
        saved = read_run(folder).replies
        calls -= saved
        lines.append(f"Resumes {folder}, which has {counted(saved, 'reply', 'replies')}.")
    input_tokens, output_tokens = (tokens * calls // whole.calls for tokens in whole[1:3])
    at_most = f" at most; the first look comes after {whole.first_look:,}" if whole.first_look < whole.calls else ""
    lines += [
        f"  calls          {calls:,}{at_most} ({limits.concurrency} at once)",
        f"  input tokens   about {input_tokens:,}, at 4 characters a token",
        f"  output tokens  about {output_tokens:,}; {calls * max_tokens:,} if every reply reached --max-tokens",
    ]
    if limits.price_in is None:
        lines.append("  cost           unknown; give --price-in and --price-out, each for a million tokens")
    else:
        likely, most = (limits.cost(input_tokens, tokens) for tokens in (output_tokens, calls * max_tokens))
        lines.append(f"  cost           about {likely:,.4f}; {most:,.4f} if every reply reached --max-tokens")
    trials = method_of(protocol).start(protocol, "", "")
    example = trials.request(next(trials.planned()).meta).prompt
    lines += ["", "The system prompt:", system] if system else []
    return "\n".join([*lines, "", "The first scenario's prompt:", example, "", "Nothing was asked or written."])
