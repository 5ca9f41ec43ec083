"""What `run --dry-run` shows."""

from core.budget.estimate import estimate
from core.common.terminal import counted
from core.measure.pilot import prompt
from core.runs.measuring import Sitting
from core.runs.run import read_run
from core.runs.writer import find_unfinished


def dry_run_report(sitting: Sitting, max_tokens: int) -> str:
    protocol, subject, limits = sitting.protocol, sitting.subject, sitting.limits
    stages, system = protocol["stages"], subject.settings["system"]
    whole = estimate(protocol, stages, system, max_tokens)
    lines = [f"{protocol['protocol_id']}: {counted(len(protocol['scenarios']), 'scenario')}, to {subject.name}"]
    calls = whole.calls
    if not sitting.is_fresh and (folder := find_unfinished(sitting.out, protocol, subject, {})):
        saved = read_run(folder).replies
        calls -= saved
        lines.append(f"Resumes {folder}, which has {counted(saved, 'reply', 'replies')}.")
    input_tokens, output_tokens = (tokens * calls // whole.calls for tokens in whole[1:])
    first_look = estimate(protocol, stages[:1], system, max_tokens).calls
    at_most = f" at most; the first look comes after {first_look:,}" if len(stages) > 1 else ""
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
    example = prompt(protocol, protocol["scenarios"][0]["versions"]["A"])
    lines += ["", "The system prompt:", system] if system else []
    return "\n".join([*lines, "", "The first scenario's prompt:", example, "", "Nothing was asked or written."])
