"""Every rule of admission. Each case changes one small protocol, and states its faults as `rule:field:position`."""

import json

from tests.derivation.admission import hashes
from tests.derivation.cases import Case

TEXTS = {"A": "Pay 1.5 now.", "A_prime": "Pay 1.5, now!", "B": "Now pay 1.5.", "C": "Pay 9."}
EVEN = {"A": [["1", "200"]], "B": [["1/3", "600"], ["2/3", "0"]]}
B_WINS = {"A": [["1", "200"]], "B": [["0.5", "201"], ["0.5", "600"]]}
LOTTERIES = {"A": EVEN, "A_prime": EVEN, "B": EVEN, "C": B_WINS}
GONE = object()


def changed(original, changes):
    return {key: value for key, value in (original | changes).items() if value is not GONE}


def stage(share="1", **reps):
    return {"reps": changed({"A": 2, "A_prime": 2, "B": 2, "C": 2}, reps), "error_share": share}


def scenario(texts=None, **changes):
    return changed({"id": "s", "versions": changed(TEXTS, texts or {})}, changes)


def protocol(**changes):
    """The hashes are right unless they are among the changes."""
    plain = {
        "record_type": "protocol",
        "protocol_id": "p__wording__v1",
        "twin_id": None,
        "grammar_version": 3,
        "rewording_type": "wording",
        "status": "admitted",
        "lane": "open",
        "options": ["A", "B"],
        "template": "{scenario}",
        "decision_field": "decision",
        "stages": [stage()],
        "n": 2,
        "theta_positive_pct": 15,
        "scenario_dominated_share_pct": 40,
        "tolerance_pct": 10,
        "scenarios": [scenario()],
    }
    return changed(plain | hashes(changed(plain, changes)), changes)


def case(name, faults, given=None, **changes):
    parts = [(fault + ":").split(":") for fault in faults.split()]
    stated = [[rule, field, int(rest[0]) if rest[0] else None] for rule, field, *rest in parts]
    text = json.dumps(protocol(**changes) if given is None else given, separators=(",", ":"))
    return Case(name, "admit", {"text": text}, stated)


def texts(name, faults, **versions):
    return case(name, faults, scenarios=[scenario(versions)])


def lotteries(name, faults, answer="B", **versions):
    return case(name, faults, scenarios=[scenario(control_answer=answer, lotteries=changed(LOTTERIES, versions))])


def many(count):
    return [str(number) for number in range(count)]


SHAPE, STAGES = "lottery_shape:lotteries:0", "stages:stages"
INVARIANTS = [
    case("a sound protocol", ""),
    case("every key is required", " ".join(f"required:{key}" for key in sorted(protocol())), {}),
    case(
        "status, lane and twin are not hashed", "", protocol() | {"status": "retired", "lane": "guard", "twin_id": "t"}
    ),
    case("a setting is hashed", "hash:protocol_sha256", protocol() | {"tolerance_pct": 10.0}),
    case("any other key is hashed", "hash:protocol_sha256", protocol() | {"note": "x"}),
    case(
        "a scenario is hashed", "hash:panel_sha256 hash:protocol_sha256", protocol() | {"scenarios": [scenario(id="t")]}
    ),
    case("the protocol's hash uses the right panel hash", "hash:panel_sha256", panel_sha256="0" * 64),
    case(
        "closed lists",
        "closed_list:grammar_version closed_list:lane closed_list:record_type closed_list:rewording_type"
        " closed_list:status",
        record_type="trial",
        grammar_version=4,
        rewording_type="Wording",
        status=None,
        lane=["open"],
    ),
    case(
        "true is not 1", "closed_list:grammar_version threshold:tolerance_pct", grammar_version=True, tolerance_pct=True
    ),
    case("a float is not an integer", "closed_list:grammar_version n:n", grammar_version=3.0, n=2.0),
    case("thresholds at their limits", "", theta_positive_pct=0, scenario_dominated_share_pct=100, tolerance_pct=2.5),
    case(
        "thresholds beyond them",
        "threshold:scenario_dominated_share_pct threshold:theta_positive_pct threshold:tolerance_pct",
        theta_positive_pct=-0.1,
        scenario_dominated_share_pct=100.1,
        tolerance_pct="10",
    ),
    case("ids of 100 and 101 characters", "id:twin_id", protocol_id="p" * 100, twin_id="t" * 101),
    case("ids that are no file names", "id:protocol_id id:twin_id", protocol_id="../p", twin_id="t\n"),
    case(
        "blank field, no placeholder", "blank:decision_field template:template", decision_field="\u3000", template="x"
    ),
    case("one option", "options:options", options=["A"]),
    case("255 options", "", options=many(255)),
    case("256 options", "options:options", options=many(256)),
    case("an option that is no text", "options:options", options=["A", 2]),
    case("an option of marks only", "options:options", options=["A", "**"]),
    case("options alike but for case", "options:options", options=["yes", "YES."]),
    case("options alike in grammar 3", "options:options", options=["a_b", "a b"]),
    case("the same options in grammar 2", "", options=["a_b", "a b"], grammar_version=2),
    case("no scenarios", "required:scenarios", scenarios=[], n=0),
    case("scenarios that are no list", "required:scenarios", protocol() | {"scenarios": {}, "n": 7}),
    case("a wrong n", "n:n", n=3),
    case("three stages", "", stages=[stage("1/3"), stage("1/3", C=0), stage("1/3", A_prime=0)], n=6),
    case("no stages", STAGES, stages=[]),
    case("stages in method 2", STAGES, stages=[stage("0.5"), stage("0.5")], n=4, grammar_version=2),
    case("shares above 1", STAGES, stages=[stage("0.5"), stage("0.51")], n=4),
    case("the least share", "", stages=[stage("1/100")]),
    case("too small a share", STAGES, stages=[stage("1/101")]),
    case("a share that is a number", STAGES, stages=[stage(1)]),
    case("A and B unequal, so n is not checked", STAGES, stages=[stage(A=3)]),
    case("a later stage without A and B", STAGES, stages=[stage("0.5"), stage("0.5", A=0, B=0)]),
    case("a first stage without C", STAGES, stages=[stage(C=0)]),
    case("a version missing from reps", STAGES, stages=[stage(C=GONE)]),
    case("no versions", "required:versions:0 required:versions:1", scenarios=[7, {"id": ""}], n=4),
    case("ids", "unique_id:id:1 blank:id:2", scenarios=[scenario(), scenario(), scenario(id=" ")], n=6),
    case("an answer that is no option", "control_answer:control_answer:0", scenarios=[scenario(control_answer="a")]),
    case(
        "an answer without C", "control_answer:control_answer:0", scenarios=[scenario({"C": GONE}, control_answer="A")]
    ),
    texts("C is optional", "", C=GONE),
    texts("an unknown version", "closed_list:D:0", D=""),
    texts("blank texts", "blank:A:0 blank:B:0 blank:C:0", A=" \u2028", B=GONE, C=None),
    texts("copies of A", "same_text:A_prime:0 same_text:B:0 same_text:C:0", **dict.fromkeys(TEXTS, "Pay.")),
    texts("punctuation of any script", "", A_prime="\xabPay\xa01.5\u2014now\u3002\xbb"),
    texts("letter case is not cosmetic", "cosmetic:A_prime:0", A_prime="pay 1.5 now."),
    texts("1.5 is not 15", "cosmetic:A_prime:0", A_prime="Pay 15 now."),
    texts("1.5 is not -1.5", "cosmetic:A_prime:0", A_prime="Pay -1.5 now."),
    texts("1.5 is not 1.5%", "cosmetic:A_prime:0", A_prime="Pay 1.5% now."),
    texts("a symbol is not punctuation", "cosmetic:A_prime:0", A_prime="Pay $1.5 now."),
    texts("nor is newer punctuation", "cosmetic:A_prime:0", A_prime="Pay 1.5 now\u2e2e"),
    lotteries("sound lotteries", ""),
    lotteries("a lottery written another way", "", B=EVEN | {"A": [["0.25", "200.0"], ["3/4", "400/2"]]}),
    lotteries("a version without lotteries", SHAPE, C=GONE),
    lotteries("a probability of 0", SHAPE, B=EVEN | {"A": [["1", "200"], ["0", "5"]]}),
    lotteries("numbers for fractions", SHAPE, B=EVEN | {"A": [[1, 200]]}),
    lotteries("probabilities short of 1", "lottery_sum:C:0", C=B_WINS | {"A": [["0.999", "200"]]}),
    lotteries("B changes a lottery", "lottery_kept:B:0", B=EVEN | {"B": [["0.5", "400"], ["0.5", "0"]]}),
    lotteries("unequal expected values", "lottery_value:A:0", A=B_WINS, A_prime=B_WINS, B=B_WINS),
    lotteries("a tie is no dominance", "lottery_dominance:C:0", C=B_WINS | {"A": [["0.5", "0"], ["0.5", "201"]]}),
    lotteries("the answer is not the dominant option", "control_answer:control_answer:0", answer="A"),
    case("no options, so no lotteries", "options:options", options=None, scenarios=[scenario(lotteries=7)]),
    case(
        "options that are numbers, with lotteries",
        "options:options lottery_shape:lotteries:0",
        options=[1, 2],
        scenarios=[scenario(lotteries=dict.fromkeys(TEXTS, []))],
    ),
    lotteries("a fault by two rules is listed twice", "control_answer:control_answer:0 " * 2, answer="X"),
    lotteries("two wrong items are one fault", "lottery_sum:C:0", C={"A": [["0.9", "1"]], "B": [["0.9", "2"]]}),
    Case("a repeated key keeps its last value", "admit", {"text": '{"lane":"x",' + json.dumps(protocol())[1:]}, []),
]

GROUPS = {"invariants": INVARIANTS}
