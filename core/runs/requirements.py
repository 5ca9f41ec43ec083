"""The gates on one run: `--require-stable` and `--min-accuracy`."""

from collections.abc import Iterator

from core.measure.schema import Measurement


def shortfalls(result: Measurement, must_be_stable: bool, min_accuracy_pct: float | None) -> Iterator[str]:
    """Yield each requirement that a result does not meet, in words."""
    if must_be_stable and result["verdict"] != "stable":
        yield f"the verdict is {result['verdict']}, not stable"
    if min_accuracy_pct is not None:
        if (accuracy := result.get("accuracy_pct")) is None:
            yield "there are no labels, so the accuracy is not known"
        elif accuracy < min_accuracy_pct:
            yield f"the accuracy is {accuracy:g}%, below {min_accuracy_pct:g}%"
