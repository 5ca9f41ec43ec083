"""The statistics alone, at n = 120. It needs SciPy, and prints four times in seconds."""

import random
import timeit

from core.measure.measurement import measure
from core.measure.resample import noise
from core.panels.bundled import load_bundled
from tests.derivation.basics import Stream
from tests.derivation.pooled import resample_replies
from tests.simulation import fixed, logistic, simulate


def best(function):
    return min(timeit.repeat(function, number=1, repeat=5))


if __name__ == "__main__":
    import numpy
    from scipy import stats

    rng, design = random.Random(0), load_bundled("risky_choice_framing__wording__v101")
    _, tally = simulate(logistic(-0.85, 0.85)(rng), fixed(8), rng)
    facts = {"run_date": "2030-01-01", "subject_model_id": "m"}
    a, b = (list(measure(design, tally, facts)["decisions"][version].values()) for version in "AB")
    samples = [numpy.repeat([0, 1], counts) for counts in (a, b)]

    def gap(x, y, axis):
        return abs(x.mean(axis) - y.mean(axis))

    def with_scipy():
        stats.bootstrap(samples, gap, n_resamples=10_000, method="percentile")
        stats.permutation_test(samples, gap, n_resamples=10_000)

    work = (
        lambda: measure(design, tally, facts),
        with_scipy,
        lambda: noise(a, b, 2, 1),
        lambda: resample_replies(a, b, Stream(1)),
    )
    print(*map(best, work))
