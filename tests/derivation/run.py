"""SPEC sections 5 and 9: the plan, the trial record and the measurement."""

from fractions import Fraction

from tests.derivation.basics import Stream, exact, publish, seed, sha256
from tests.derivation.grammar import classify
from tests.derivation.pooled import Cell, figures, interval, pool
from tests.derivation.schema import FIELDS, OUTCOMES, SCHEMA_SHA256, VERSIONS
from tests.derivation.verdict import judge, standing

COPIED = ("options", "protocol_id", "rewording_type", "grammar_version", "twin_id", "panel_sha256", "protocol_sha256")


def plan(protocol, date, model):
    """For each stage, its trials as [scenario_id, version, rep]."""
    stream, done, stages = Stream(seed(protocol["protocol_id"], date, model, "plan")), dict.fromkeys(VERSIONS, 0), []
    for stage in protocol["stages"]:
        groups = [
            [
                [scenario["id"], version, done[version] + rep]
                for version in VERSIONS
                if version in scenario["versions"]
                for rep in range(stage["reps"][version])
            ]
            for scenario in protocol["scenarios"]
        ]
        if protocol["grammar_version"] >= 3:
            stages.append([trial for group in stream.shuffle(groups) for trial in stream.shuffle(group)])
        else:
            stages.append(stream.shuffle([trial for group in groups for trial in group]))
        done = {version: done[version] + stage["reps"][version] for version in VERSIONS}
    return stages


def prompt(protocol, scenario_id, version):
    scenario = next(scenario for scenario in protocol["scenarios"] if scenario["id"] == scenario_id)
    return protocol["template"].replace("{scenario}", scenario["versions"][version])


def trial_record(protocol, run_id, index, trial, response):
    reading = classify(response, protocol["grammar_version"], protocol["options"], protocol["decision_field"])
    return record_of(run_id, index, trial, sha256(prompt(protocol, *trial[:2])), response) | reading


def record_of(run_id, index, trial, prompt_sha256, response):
    scenario_id, version, rep = trial
    return {
        "record_type": "trial",
        "run_id": run_id,
        "index": index,
        "scenario_id": scenario_id,
        "version": version,
        "rep": rep,
        "prompt_sha256": prompt_sha256,
        "response_text": response["text"],
        "stop_reason": response["stop_reason"],
        "returned_model_id": response["returned_model_id"],
        "error": response["error"],
    }


def analyse(scenarios, protocol, share):
    """Sections 6.1, 6.3 and, in method 3, 7.3 to 7.6."""
    judged = judge(scenarios, protocol, Fraction(share)) if protocol["grammar_version"] == 3 else {}
    return figures(scenarios, protocol, judged.get("control_passed")) | judged


def measurement(protocol, trials, share, facts):
    def cell(scenario, version):
        tokens = [t["token"] for t in trials if (t["scenario_id"], t["version"]) == (scenario["id"], version)]
        return Cell([tokens.count(option) for option in protocol["options"]], tokens.count(None))

    method = protocol["grammar_version"]
    scenarios = [
        {"id": s["id"], "control_answer": s.get("control_answer")} | {v: cell(s, v) for v in VERSIONS}
        for s in protocol["scenarios"]
    ]
    seed_parts = protocol["protocol_id"], facts["run_date"], facts["subject_model_id"]
    found = interval(method, pool(scenarios, "A").counts, pool(scenarios, "B").counts, seed_parts)
    return completed(analyse(scenarios, protocol, share) | found, protocol, trials, facts, OUTCOMES)


def completed(found, protocol, trials, facts, outcomes):
    """The whole record, from the figures that were found."""
    record = dict.fromkeys(FIELDS) | facts | {key: protocol[key] for key in COPIED} | found
    record |= {"record_type": "measurement", "schema_version": 3, "schema_sha256": SCHEMA_SHA256}
    record |= {key: publish(exact(protocol[key])) for key in ("theta_positive_pct", "scenario_dominated_share_pct")}
    seen = [(trial["version"], trial["outcome"]) for trial in trials]
    record["outcomes"] = {v: {outcome: seen.count((v, outcome)) for outcome in outcomes} for v in VERSIONS}
    status, lane = protocol["status"], protocol["lane"]
    return record | standing(protocol["grammar_version"], record["flags"], record["verdict"], status, lane, False)


def run(protocol, facts, respond, trial_record=trial_record, measurement=measurement):
    """The trial records and the measurement, with `respond(scenario_id, version, rep)` as the model."""
    trials = []
    stages = plan(protocol, facts["run_date"], facts["subject_model_id"])
    for stage, planned in zip(protocol["stages"], stages, strict=True):
        for trial in planned:
            trials.append(trial_record(protocol, facts["run_id"], len(trials), trial, respond(*trial)))
        record = measurement(protocol, trials, stage["error_share"], facts)
        if record["verdict"] != "inconclusive":
            break
    return trials, record
