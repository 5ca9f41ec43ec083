"""What the first screen says of the latest results."""

from collections import Counter
from collections.abc import Iterator

from core.common.page import Html, markup, tag
from core.common.terminal import counted, joined
from core.measure.schema import Measurement
from core.publish.series import Series
from core.publish.site.parts import NO_VERDICT, VERDICT_ORDER, day, protocol_name, result_link, reworded_part
from core.reports.wording import pct


def current_results(all_series: list[Series]) -> list[Measurement]:
    """Return the latest results of the models that are still measured, or of all if none is."""
    latest = [(series.is_current(entry), entry.measurement) for series in all_series for entry in series.latest]
    return [m for is_current, m in latest if is_current] or [m for _, m in latest]


def finding(results: list[Measurement]) -> Html:
    """Return what the results say, in a few sentences."""
    if not results:
        return markup("No measurement has been published yet.")
    counts = Counter(m["verdict"] for m in results)
    models = counted(len({m["subject_model_id"] for m in results}), "model")
    whole = f"{counts['shifted'] or 'none'} of {counted(len(results), 'latest result')}, from {models}"
    start = tag("strong", f"Asking another way was shown to change decisions in {whole}.")
    others = [
        f"{counts[verdict]:,} {'was' if counts[verdict] == 1 else 'were'} {verdict or 'given no verdict'}"
        for verdict in VERDICT_ORDER[1:]
        if counts[verdict]
    ]
    rest = f" In all, {joined(others)}." if others else None
    return markup(start, _by_rewording(results), rest, _largest(results))


def by_model(all_series: list[Series]) -> Html:
    """Return a square for each latest result, model by model, with the retired ones last."""
    verdicts: dict[str, Counter[str | None]] = {}
    for m in (entry.measurement for series in all_series for entry in series.latest):
        verdicts.setdefault(m["subject_model_id"], Counter())[m["verdict"]] += 1
    retired_on = all_series[0].retired_on if all_series else {}
    rows = []
    for model in sorted(verdicts, key=lambda model: (model in retired_on, model)):
        counts = {verdict: verdicts[model][verdict] for verdict in VERDICT_ORDER if verdicts[model][verdict]}
        squares = (tag("i", class_=verdict or "invalid") for verdict, count in counts.items() for _ in range(count))
        words = ", ".join(f"{count} {verdict or NO_VERDICT}" for verdict, count in counts.items())
        name = tag("dt", model, " ", tag("small", "retired ", day(retired_on[model])) if model in retired_on else None)
        rows.append(tag("div", name, tag("dd", tag("span", squares, aria_hidden="true"), words)))
    return tag("dl", rows, class_="overview")


def cautions(results: list[Measurement]) -> Iterator[Html]:
    if any(m["verdict"] == "invalid" for m in results):
        yield tag(
            "p",
            "An invalid result is no evidence of stability: the model failed the control, or most of its replies "
            "were lost. One that gives the same answer to everything looks perfectly steady.",
        )
    if unread := sum(m["verdict"] == "shifted" and "not_reading" in m["flags"] for m in results):
        yield tag(
            "p",
            f"In {counted(unread, 'shifted result')} the control failed too: "
            "the rewording moved the model, but it has not shown that the facts do.",
        )
    if suspect := sum("instrument_suspect" in m["flags"] for m in results):
        yield tag("p", f"The archive’s own instrument was suspect during {counted(suspect, 'result')}.")


def _by_rewording(results: list[Measurement]) -> Iterator[str]:
    """Yield sentences on which sorts of rewording were shown to move decisions, and which were not."""
    asked = Counter(map(reworded_part, results))
    shifted = Counter(reworded_part(m) for m in results if m["verdict"] == "shifted")
    if shifted:
        shares = (f"{part} ({count:,} of {asked[part]:,})" for part, count in shifted.most_common())
        yield f" What moved them was {joined(shares)}."
    if unmoved := [f"{part} (0 of {count:,})" for part, count in asked.items() if part not in shifted]:
        yield f" No shift was shown for {joined(unmoved, 'or')}."


def _largest(results: list[Measurement]) -> Html | None:
    sound = [m for m in results if m["verdict"] == "shifted" and m["on_curve"]]
    if not sound:
        return None
    m = max(sound, key=lambda m: m["shift_pct"])
    name = f"{m['subject_model_id']} on {protocol_name(m['protocol_id'])}"
    return markup(
        f" The largest shift that passed its checks was {pct(m['shift_pct'])} of decisions: ", result_link(m, name), "."
    )
