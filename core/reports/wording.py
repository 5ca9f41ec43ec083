"""The words and figures that every report spells alike, whatever its method."""

from collections import Counter
from functools import lru_cache

from core.common.terminal import between_characters
from core.reports.view import Notes, Outcome, Tone

NO_DECISION = "(no decision)"
EDIT_NAMES = {"reworded": "rewording", "cosmetic": "cosmetic edit"}  # of a panel's kinds of edit
TONES: dict[str | None, Tone] = {
    "stable": "good",
    "shifted": "bad",
    "invalid": "bad",
    "noisy": "warn",
    "inconclusive": "warn",
    "too_few": "plain",
    None: "plain",
}
# As with --require-stable, only `stable` passes.
OUTCOMES: dict[str | None, Outcome] = {
    "stable": "passed",
    "shifted": "failure",
    "invalid": "error",
    "noisy": "failure",
    "inconclusive": "failure",
    "too_few": "skipped",
    None: "skipped",
}
LOSSES = {
    "unparseable": "no decision could be read",
    "refused": "the model refused",
    "blocked_upstream": "the provider blocked the content",
    "truncated": "cut off by the output limit",
    "empty": "blank",
    "off_format": "not text",
}
ABSENT = "the request was never answered"
SYNTHETIC = "These replies are synthetic: they come from the fake client, not from a model."
INVALID_FIGURES = Notes("", ["The result is invalid, so small figures below do not show that the model is stable."])


def pct(value: float | None) -> str:
    """Return a percentage to one decimal, but never so that a small one reads as none, or a large one as all."""
    if value is None:
        return "n/a"
    return "<0.1%" if 0 < value < 0.05 else ">99.9%" if 99.95 <= value < 100 else f"{value:.1f}%"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


@lru_cache(maxsize=4096)
def decisions_text(decisions: tuple[str | None, ...], absent: int = 0) -> str:
    """Return decisions as counts, with that of the requests that were never answered.

    >>> decisions_text(("lost", None, "lost"))
    'lost x2, (no decision) x1'
    """
    counts = Counter(decisions)
    if absent:
        counts["(absent)"] = absent
    return ", ".join(f"{NO_DECISION if decision is None else decision} x{count}" for decision, count in counts.items())


def loss_meaning(outcome: str) -> str:
    return LOSSES.get(outcome, ABSENT)


def without_middle(text: str, most: int, notice: str) -> str:
    """Return so many characters from the two ends of a text. The `notice` between them has {} for the rest's number.

    >>> without_middle("abcdefg", 4, "[{} more]").splitlines()
    ['ab', '[3 more]', 'fg']
    """
    if len(text) <= most:
        return text
    start, end = between_characters(text, most // 2), between_characters(text, len(text) - most // 2)
    return "\n".join([text[:start], notice.format(f"{end - start:,}"), text[end:]])
