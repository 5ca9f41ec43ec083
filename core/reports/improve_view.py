"""The View of a search for a better prompt. The held-out figures lead; the race's own prove nothing."""

from collections.abc import Iterator
from statistics import fmean

from core.common.terminal import counted
from core.methods.messages import meta_of
from core.reports import comparison_wording
from core.reports.view import Check, Difference, Grid, Section, View
from core.reports.wording import SYNTHETIC, p_value, pct
from core.runs.run import Run
from core.runs.spending import money
from core.scan.improve.proof import ERROR_RATE, Outcome, Proof
from core.scan.prompt_difference import difference
from core.subjects.tokens import tokens_in

_HEADLINES = {
    "improved": "A better prompt was found and proved",
    "not_proved": "No gain was proved",
    "regressed": "The race's winner is worse in some way",
    "invalid": "The winner cannot be judged",
    "none_better": "No candidate beat the present prompt",
}
_OTHER_IDEAS = "Bring other ideas with `--candidate FILE` or `--writer MODEL`"


def improve_view(found: Outcome) -> View:
    verdict, proof, target = found.verdict, found.proof, found.target
    race = Grid(
        "The races, on the search's own cases",
        ("prompt", "calls", "right"),
        [
            (each.candidate.name, f"{each.asked:,}", pct(100 * each.right / max(1, each.asked)))
            for each in found.standings
        ],
        note="The first dropped come last, and examples need a clear lead. Luck flatters the best: this is no proof.",
    )
    sections: list[Section] = [race]
    said = verdict.replace("_", " ").capitalize()
    finding = f"{said}: no candidate beat the present prompt in the race, so no held-out case was used."
    steps = [] if verdict == "improved" else [f"Keep the present prompt. {_OTHER_IDEAS}, or more cases and calls."]
    if verdict in ("not_proved", "none_better") and len(target.protocol["kinds"]) > 1:
        steps.append("If a scan found a kind of edit at fault, name it with `--edits`, so that every case gets it.")
    if proof:
        winner = found.standings[0].candidate
        changes = Difference(f"The winner: {winner.name}", difference(target.name, target.text, winner.text))
        sections, finding = [_figures(proof), changes], f"{said}: {_finding(verdict, proof)}"
        steps.append(f"See each case that changed: `llm-archive compare {proof.before.folder} {proof.after.folder}`")
    return View(
        "report",
        f"The {target.name} for {found.subject}: {counted(len(found.standings) - 1, 'candidate')}",
        verdict,
        "good" if verdict == "improved" else "warn",
        _HEADLINES[verdict],
        finding,
        [*_remarks(found)],
        sections,
        steps,
        [race] if proof else [],
        [Check("a better prompt is proved", *(("passed", "") if verdict == "improved" else ("failure", finding)))],
        name=f"{target.protocol['protocol_id']}, improved",
    )


def _finding(verdict: str, proof: Proof) -> str:
    score = proof.score
    chance = "" if score.p_value is None else f" ({p_value(score.p_value)})"
    figures = (
        f"on {counted(score.cases, 'case')} that the search never saw, the winner was right in "
        f"{pct(score.after_pct)}, and the present prompt in {pct(score.before_pct)}{chance}."
    )
    if isinstance(proof.gate, str):
        return f"{figures} {proof.gate}"
    if verdict in ("regressed", "invalid"):
        return f"{figures} The gate fails it. {comparison_wording.finding(proof.gate)}"
    if proof.is_better:
        return f"{figures} The gate found nothing worse, overall or for any label."
    return f"{figures} That shows no gain, though one of up to {score.missable_pct:.1f} points could have been missed."


def _figures(proof: Proof) -> Grid:
    runs, score = (proof.before, proof.after), proof.score
    rows = [
        ("right, originals and edits together", pct(score.before_pct), pct(score.after_pct)),
        ("right, originals", *(pct(run.measurement.get("accuracy_pct")) for run in runs)),
        ("input tokens a call", *map(_tokens, runs)),
    ]
    return Grid("On the held-out cases", ("", "present", "winner"), rows)


def _tokens(run: Run) -> str:
    """Return the mean that the server reported, or else an estimate."""
    trials = [*run.stored_trials()]
    if reported := [trial["input_tokens"] for trial in trials if trial.get("input_tokens")]:
        return f"{fmean(reported):,.0f}"
    requests, system = (run.trials.request(meta_of(trial)) for trial in trials), run.header["settings"]["system"]
    return f"about {fmean(tokens_in((each.system or system or '') + each.prompt) for each in requests):,.0f}"


def _remarks(found: Outcome) -> Iterator[str]:
    if found.is_synthetic:
        yield SYNTHETIC
    if found.cases_shown:
        yield f"The winner holds the texts of {found.cases_shown:,} of your cases, so every call would send them."
    if found.earlier_proofs:
        risk = pct(100 * min(1.0, float(ERROR_RATE) * (found.earlier_proofs + 1)))
        yield (
            f"These held-out cases have served {counted(found.earlier_proofs, 'earlier search', 'earlier searches')}. "
            f"Each use wears them out: the chance of a false `improved` among them all is up to {risk}. Add new cases."
        )
    if found.spent is not None:
        yield f"This command spent {money(found.spent)}, at the prices that you gave."
    if not found.proof:
        yield f"The search took {counted(found.calls, 'call')}."
    else:
        calls = found.proof.before.replies + found.proof.after.replies
        yield (
            f"The search took {counted(found.calls, 'call')}, and the test {calls:,}. "
            f"A prompt that is no better passes this test at most {float(ERROR_RATE):.1%} of the time."
        )
