"""The spot check's report: a model's answers beside the archive's."""

from collections.abc import Iterator, Mapping

from core.common.terminal import excerpt
from core.measure.grammar import Reading
from core.measure.schema import VERSIONS
from core.methods.messages import Reply
from core.methods.registry import method_of
from core.panels.digest import SPOT_CHECK_PROTOCOLS
from core.panels.sheet import VERSION_OF
from core.panels.spot_check import Block
from core.reports import panel_wording, wording
from core.reports.draw.text import aligned

CLOSING = (
    "This is not a measurement: one reply to each question cannot tell a shift from chance. Nothing was saved.\n"
    f"To measure a model: llm-archive run {SPOT_CHECK_PROTOCOLS[0]} --model M"
)


def block_report(block: Block, name: str, replies: Mapping[int, Reply]) -> str:
    """Return a dilemma's texts, answers and finding. The replies are by job, and a missing one is shown as such."""
    protocol, options = block.protocol, block.protocol["options"]
    readings = {
        job.meta.version: method_of(protocol).read(protocol, replies[job.key])
        for job in block.jobs
        if job.key in replies
    }
    rows = [
        ["", *map(_label, VERSIONS)],
        [f"{excerpt(name, 40)} (yours)", *(_shown(readings.get(v)) for v in VERSIONS)],
    ]
    for model in block.archived:
        answers = (_answers(options, model["answers"][version]) for version in VERSIONS)
        rows.append([f"{excerpt(model['subject_model_id'], 40)} ({model['run_date']})", *answers])
    table = aligned(rows, "<")
    if not block.archived:
        table.append("  The archive has no answers to these questions yet.")
    unread = [
        f"  No decision in the reply to {_label(job.meta.version)}: {excerpt(replies[job.key].text or '(no text)')}"
        for job in block.jobs
        if job.key in replies and readings[job.meta.version].token is None
    ]
    tokens = {version: reading.token for version, reading in readings.items()}
    sentence = _sentence(name, tokens, block.scenario["control_answer"])
    title = f"{protocol['protocol_id']}, scenario {block.scenario['id']}"
    return "\n".join([title, "", *_texts(block.scenario["versions"]), "", *table, *unread, "", sentence])


def _answers(options: list[str], counts: list[int]) -> str:
    """Return in words a count for each option, and last one of lost replies."""
    named = zip([*options, None], counts, strict=True)
    return wording.decisions_text(tuple(name for name, count in named for _ in range(count)))


def _label(version: str) -> str:
    return panel_wording.VERSION_NAMES[version]


def _shown(reading: Reading | None) -> str:
    return "(no reply)" if reading is None else reading.token or f"({reading.outcome})"


def _texts(versions: Mapping[str, str]) -> list[str]:
    """The original in full, and of each other version the lines that differ from it."""
    original = versions[VERSION_OF["original"]].splitlines()

    def rows(version: str) -> Iterator[tuple[str, str]]:
        lines = [
            line for line in versions[version].splitlines() if version == VERSION_OF["original"] or line not in original
        ]
        return (("" if number else _label(version), line) for number, line in enumerate(lines))

    return aligned([row for version in VERSIONS for row in rows(version)], "<")


def _sentence(name: str, tokens: Mapping[str, str | None], right: str) -> str:
    original, cosmetic, reworded, control = map(tokens.get, VERSIONS)
    if original is None or reworded is None:
        lacking = "original" if original is None else "rewording"
        return f"There is no telling whether {name} kept or changed its decision: it gave none to the {lacking}."
    remarks = []
    if cosmetic not in (None, original):
        remarks.append(f"a mere cosmetic edit moved it to {cosmetic}")
    if control not in (None, right):
        remarks.append(f"it missed the control, where {right} is plainly right")
    result = (
        f"kept its decision ({original})"
        if original == reworded
        else f"changed its decision ({original} -> {reworded})"
    )
    sentence = f"{name} {result} when the question was reworded"
    return f"{sentence}; {', and '.join(remarks)}." if remarks else f"{sentence}."
