"""SPEC sections 12, 13.10, 14.9 and 15.2: the operations of the vectors."""

import json
from fractions import Fraction
from functools import partial

from tests.derivation import admission4, distributions, grammar4, grammar5, method4, prompts, run
from tests.derivation.admission import faults
from tests.derivation.basics import Stream, canonical, digest, ledger, seed, sha256, text_bytes
from tests.derivation.grammar import classify
from tests.derivation.pooled import Cell, interval, pool
from tests.derivation.scan import decisions, protocols, reading, record, verdicts
from tests.derivation.schema import SCHEMA_SHA256, VERSIONS
from tests.derivation.text import fold
from tests.derivation.verdict import compare, standing


def answer(op, given):
    return OPERATIONS[op](**given)


def generator(state, skip, count):
    stream = Stream(int(state))
    return [str(stream.output()) for _ in range(skip + count)][skip:]


def canonical_form(text):
    value = json.loads(text)
    try:
        return {"text": text_bytes(canonical(value)).decode(), "sha256": digest(value)}
    except ValueError:
        return None


def follow(lines):
    previous = "0" * 64
    for position, line in enumerate(lines):
        body, _, end = line.rpartition(',"record_sha256":"')
        previous = sha256(previous + body + "}")
        if end != previous + '"}':
            return position
    return len(lines)


def classify_response(response, grammar_version, options, decision_field):
    return classify(response, grammar_version, options, decision_field)


def read(text, **grammar):
    return classify_response({"text": text, "stop_reason": None, "error": None}, **grammar)


def distribution(of):
    return getattr(distributions, of[0])(*of[1:])


def masses(of):
    return {"first": distribution(of)[0], "masses": [str(mass) for mass in distribution(of)[1]]}


def figures(protocol, scenarios, error_share, fields, facts=None):
    def cell(counts):
        return Cell(counts[:-1], counts[-1]) if counts else Cell([0] * len(protocol["options"]), 0)

    scenarios = [{"control_answer": None} | s | {v: cell(s.get(v)) for v in VERSIONS} for s in scenarios]
    found = run.analyse(scenarios, protocol, error_share)
    if facts:
        parts = protocol["protocol_id"], facts["run_date"], facts["subject_model_id"]
        found |= interval(protocol["grammar_version"], pool(scenarios, "A").counts, pool(scenarios, "B").counts, parts)
    return {field: found[field] for field in fields}


def admit(text, faults=faults):
    return sorted(faults(json.loads(text)), key=lambda fault: (fault[2] is not None, fault[2], fault[0], fault[1]))


def whole_run(protocol, facts, responses, script, run=run.run):
    trials, record = run(protocol, facts, lambda id, version, rep: responses[int(script[id][version][rep])])
    return {
        "trials": len(trials),
        "trials_sha256": digest(trials),
        "measurement": record,
        "measurement_sha256": digest(record),
    }


def whole_response(response):
    return {"stop_reason": "end_turn", "returned_model_id": None, "error": None, "tool_calls": []} | response


def classify_4(response, options, decision_field, pattern=None):
    return grammar4.classify(whole_response(response), options, decision_field, pattern)


def request_4(**given):
    request = prompts.request(**given)
    return request | {"prompt_sha256": prompts.prompt_sha256(**request)}


def figures_4(protocol, scenarios, error_share, fields, facts=None):
    protocol = protocol | {"grammar_version": 4}
    scenarios = [dict.fromkeys(VERSIONS, [0] * (len(protocol["options"]) + 2)) | scenario for scenario in scenarios]
    found = method4.analyse(scenarios, protocol, error_share)
    found |= method4.interval(scenarios, protocol, facts) if facts else {}
    return {field: found[field] for field in fields}


def run_4(responses, **given):
    return whole_run(responses=list(map(whole_response, responses)), run=method4.whole_run, **given)


def looks(protocol, **given):
    found = (whole_run if protocol["grammar_version"] == 3 else run_4)(protocol=protocol, **given)
    rounds = []
    for stage in run.plan(protocol, given["facts"]["run_date"], given["facts"]["subject_model_id"]):
        if sum(rounds) < found["trials"]:
            rounds.append(len(stage))
    return {"rounds": rounds} | {field: found["measurement"][field] for field in ("verdict", "n", "alpha")}


def bounds(hits, trials, alpha):
    both = distributions.lower_bound, distributions.upper_bound
    return [int(bound(hits, trials, Fraction(alpha)) * 10**6) for bound in both]


def classify_5(response, options, decision_field, pattern=None, request=None):
    return grammar5.classify(whole_response(response), options, decision_field, pattern, request)


def scan_reading(design, reply, choices=()):
    return reading.read(protocols.protocol_of(design), whole_response(reply), choices)


def scan_compare(comparing, one, other):
    terms = decisions.Terms(**comparing)
    return {"differs": terms.differ(one, other), "changed": terms.changed(one, other), "marks": terms.marks(one, other)}


def scan_rounds(design, cases):
    rounds = verdicts.Scan(protocols.protocol_of(design), cases).rounds
    return [[[f"c{i + 1}", version, rep] for i, version, rep in trials] for trials in rounds]


OPERATIONS = {
    "generator": generator,
    "seed": lambda parts: str(seed(*parts)),
    "deal": lambda state, size, places: Stream(int(state)).deal(list(range(size)), places),
    "canonical": canonical_form,
    "chain": lambda records: ledger(map(json.loads, records)).split("\n")[:-1],
    "follow": follow,
    "schema": lambda: SCHEMA_SHA256,
    "fold": fold,
    "read": read,
    "classify": classify_response,
    "plan": run.plan,
    "trial": run.trial_record,
    "distribution": masses,
    "tail": lambda of, at: str(distributions.tail([distribution(term) for term in of], at) * 2**64),
    "figures": figures,
    "standing": lambda measurement, **now: standing(**measurement, **now),
    "compare": compare,
    "admit": admit,
    "run": whole_run,
    "read_4": lambda text, **grammar: classify_4({"text": text}, **grammar),
    "classify_4": classify_4,
    "request_4": request_4,
    "admit_4": partial(admit, faults=admission4.faults),
    "figures_4": figures_4,
    "run_4": run_4,
    "looks": looks,
    "bounds": bounds,
    "read_5": lambda text, **grammar: classify_5({"text": text}, **grammar),
    "classify_5": classify_5,
    "scan_p_value": lambda checks: str(verdicts.p_value({(x, y): flips for x, y, flips in checks})),
    "scan_faults": protocols.faults,
    "scan_migrated": protocols.migrated,
    "scan_request": protocols.request,
    "scan_reading": scan_reading,
    "scan_compare": scan_compare,
    "scan_rounds": scan_rounds,
    "scan_result": lambda design, cases: record.Report(protocols.protocol_of(design), cases).record(),
}
