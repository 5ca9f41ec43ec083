"""`improve` beside GEPA, on the subjects, candidates and budget of `tests.scan.improve_simulation`.

GEPA returns the prompt that did best on its validation cases. It claims no significance, so a new prompt from it is no
false claim: the rows show what a user gets who takes that prompt for a better one.
"""

import subprocess
import sys
from itertools import cycle
from types import SimpleNamespace

from tests.benchmark.harness import ROOT, row
from tests.run import environment
from tests.scan.improve_simulation import CALLS, CANDIDATES, CASES, MODELS, best_candidate, marker, simulated

RUNS = 100
SUBJECTS = {"random": "ignores its prompt, and is right in 80% at random", "gain": "gains 15 points from one of 12"}


def optimisers(_):
    python = environment("gepa", sys.executable, ["requirements-gepa.txt"])
    for name, subject in SUBJECTS.items():
        printed = subprocess.check_output([python, "-m", "tests.benchmark.optimisers", name], cwd=ROOT)
        ours = [simulated(MODELS[name], seed) for seed in range(RUNS)]
        new, best = sum(verdict == "improved" for verdict, _, _ in ours), sum(is_best for _, is_best, _ in ours)
        peers_new, peers_best = map(int, printed.split())
        figure = f"a new prompt in {new} of {RUNS} runs; GEPA, which claims no significance, in {peers_new}"
        if MODELS[name].gain:
            figure = f"that one, proved, in {best} of {RUNS} runs; GEPA in {peers_best}"
            figure += f", and another new prompt in {peers_new - peers_best}"
        row(f"`improve`, with a subject that {subject}", figure)


def by_gepa(model, seed):
    """Return the number of the prompt that GEPA chooses. It is offered the candidates in turn, and again."""
    import gepa

    is_right, offers = marker(model, seed), cycle(range(1, CANDIDATES + 1))

    def evaluate(batch, candidate, capture_traces=False):
        scores = [float(is_right(int(candidate["prompt"]), case)) for case in batch]
        return gepa.EvaluationBatch(outputs=scores, scores=scores, trajectories=scores if capture_traces else None)

    adapter = SimpleNamespace(
        evaluate=evaluate,
        make_reflective_dataset=lambda candidate, batch, parts: {"prompt": [{"Feedback": "Some were wrong."}]},
        propose_new_texts=lambda candidate, feedback, parts: {"prompt": str(next(offers))},
    )
    validated = CALLS // (CANDIDATES + 3)  # so that it has the calls to validate every candidate
    found = gepa.optimize(
        {"prompt": "0"},
        trainset=list(range(validated, CASES)),
        valset=list(range(validated)),
        adapter=adapter,
        max_metric_calls=CALLS,
        logger=SimpleNamespace(log=lambda message: None),
        seed=seed,
    )
    return int(found.best_candidate["prompt"])


if __name__ == "__main__":
    chosen = [by_gepa(MODELS[sys.argv[1]], seed) for seed in range(RUNS)]
    print(sum(map(bool, chosen)), sum(number == best_candidate(seed) for seed, number in enumerate(chosen)))
