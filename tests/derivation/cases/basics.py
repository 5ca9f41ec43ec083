"""Random numbers, canonical JSON, the chain, the schema, folding and distributions."""

from tests.derivation.basics import ledger
from tests.derivation.cases import Case


def outputs(name, state, skip, count, *rest):
    return Case(name, "generator", {"state": str(state), "skip": skip, "count": count}, *rest)


def deal(name, state, size, places, *rest):
    return Case(name, "deal", {"state": str(state), "size": size, "places": places}, *rest)


def canonical(name, text, stated):
    return Case(name, "canonical", {"text": text}, stated and {"text": stated})


def masses(name, of, *rest):
    return Case(name, "distribution", {"of": of}, *rest)


def tail(name, of, at, *rest):
    return Case(name, "tail", {"of": of, "at": at}, *rest)


RANDOM = [
    outputs("first output from 0", 0, 0, 1, [str(0xE220A8397B1DCDAF)], "0xE220A8397B1DCDAF"),
    outputs("five outputs", 1234567, 0, 5),
    outputs("the state wraps", 2**64 - 1, 0, 3),
    outputs("the state reaches 0", 2**64 - 0x9E3779B97F4A7C15, 0, 1, ["0"], "every step keeps z = 0"),
    outputs("far into the stream", 42, 2046, 4),
    Case("seed of one part", "seed", {"parts": ["abc"]}, str(0xBA7816BF8F01CFEA), "SHA-256 starts ba7816bf8f01cfea"),
    Case("seed of a run", "seed", {"parts": ["risk__wording__v1", "2027-01-02", "fake-1"]}),
    Case("seed of a plan", "seed", {"parts": ["risk__wording__v1", "2027-01-02", "fake-1", "plan"]}),
    Case("empty parts keep their separators", "seed", {"parts": ["p", "", ""]}),
    Case("seed beyond ASCII", "seed", {"parts": ["mod\xe8le", "\U0001f600", "\ud83e"]}),
    deal("deal one place", 0, 10, 1, [5, 1, 2, 3, 4, 0, 6, 7, 8, 9], "16294208416658607535 mod 10 = 5: swap 0 and 5"),
    deal("deal some places", 7, 10, 4),
    deal("shuffle", 7, 10, 10),
    deal("shuffle one item", 7, 1, 1, [0]),
]

CANONICAL = [
    canonical("no whitespace", '{ "b": [1, true, false, null], "a": {} }', '{"a":{},"b":[1,true,false,null]}'),
    canonical("keys sort at every depth", '[{"b":{"a":1,"B":2,"":3},"a":[]}]', '[{"a":[],"b":{"":3,"B":2,"a":1}}]'),
    canonical("keys that look like numbers", '{"9":0,"10":0}', '{"10":0,"9":0}'),
    canonical("code points, not UTF-16", r'{"\ud83d\ude00":1,"\uff5e":2}', '{"\uff5e":2,"\U0001f600":1}'),
    canonical("keys sort before escaping", r'{"\ud83e":1,"z":2,"\n":3,"A":4}', r'{"\n":3,"A":4,"z":2,"\ud83e":1}'),
    canonical("short escapes", r'"\u0008\u0009\u000a\u000c\u000d\u0022\u005c"', r'"\b\t\n\f\r\"\\"'),
    canonical("other controls", r'"\u0000\u000B\u001F"', r'"\u0000\u000b\u001f"'),
    canonical("nothing else is escaped", r'"\/<\u007f\u00e9\u2028"', '"/<\x7f\xe9\u2028"'),
    canonical("text is not normalised", r'["e\u0301","\u00e9"]', '["e\u0301","\xe9"]'),
    canonical("lone surrogates", r'["\uD83E","\uDE00x\uD83D"]', r'["\ud83e","\ude00x\ud83d"]'),
    canonical("integers", "[0,-7,18446744073709551617]", "[0,-7,18446744073709551617]"),
    canonical("whole floats", "[3.0,1e2,0.0,-0.0,-2.50]", "[3.0,100.0,0.0,-0.0,-2.5]"),
    canonical("shortest floats", "[0.10000000000000001,0.30000000000000004]", "[0.1,0.30000000000000004]"),
    canonical("small floats", "[1e-4,0.000099,0.00001,0.000001,5e-324]", "[0.0001,9.9e-05,1e-05,1e-06,5e-324]"),
    canonical("large floats", "[9999999999999998.0,1e16,15e15,1e100]", "[9999999999999998.0,1e+16,1.5e+16,1e+100]"),
    canonical("infinity is an error", "[1e999]", None),
    canonical("a repeated key keeps its last value", '{"a":{"x":1},"b":2,"a":{"y":1e0}}', '{"a":{"y":1.0},"b":2}'),
    canonical("a key repeated by an escape", r'{"a":1e999,"A":2,"\u0061":3}', '{"A":2,"a":3}'),
    canonical("a key named __proto__", '{"__proto__":1,"constructor":2}', '{"__proto__":1,"constructor":2}'),
]

LINES = ledger([{"a": 1}, {"z": "\xe9"}, {"a": 3.0}]).splitlines()
CHAIN = [
    Case("one record", "chain", {"records": ['{"a":1}']}, ..., 'SHA-256 of 64 zeros and {"a":1}'),
    Case("equal records get different hashes", "chain", {"records": ['{"a":1}', '{"a":1}']}),
    Case("the hash comes last, out of key order", "chain", {"records": ['{"z":{"b":1e-5,"a":2.0},"a":null}']}),
    Case("awkward text", "chain", {"records": [r'{"text":"\ud83e\n\u2028\u00e9}"}', '{"x":{"record_sha256":"0"}}']}),
    Case("an intact ledger", "follow", {"lines": LINES}, 3),
    Case("a changed value", "follow", {"lines": [LINES[0], LINES[1].replace("\xe9", "e"), LINES[2]]}, 1),
    Case("a number spelled anew", "follow", {"lines": [*LINES[:2], LINES[2].replace("3.0", "3")]}, 2),
    Case("a missing line", "follow", {"lines": [LINES[0], LINES[2]]}, 1),
    Case("swapped lines", "follow", {"lines": [LINES[1], LINES[0]]}, 0),
    Case("a line cut short", "follow", {"lines": [LINES[0], LINES[1][:20]]}, 1),
    Case("a record with a repeated key", "chain", {"records": ['{"a":2,"a":1}']}, LINES[:1]),
]

TEXT = [
    Case(name, "fold", {"text": text}, folded)
    for name, text, folded in [
        ("ASCII", "DeCiSiOn: A", "decision: a"),
        ("full case folding", "Stra\xdfe \ufb01 \u0130", "strasse fi i\u0307"),
        ("final sigma", "\u039f\u03a3 \u03bf\u03c2", "\u03bf\u03c3 \u03bf\u03c3"),
        ("NFC composes", "E\u0301 \u1112\u1161\u11ab", "\xe9 \ud55c"),
        ("NFC comes first, and once", "\u01f0", "j\u030c"),
        ("no compatibility forms", "\uff21\xb2", "\uff41\xb2"),
        ("newer letters are left", "A\u1e9e\u1c90\U0001e900\xc9", "a\u1e9e\u1c90\U0001e900\xe9"),
        ("a newer mark ends a stretch", "E\u1dca\u0301", "e\u1dca\u0301"),
        ("an old letter with a newer lower case", "\u10a0\u04c0", "\u2d00\u04cf"),
        ("30 marks are folded", "E" + "\u0301" * 30, "\xe9" + "\u0301" * 29),
        ("31 marks are left", "E" + "\u0301" * 31, "e" + "\u0301" * 31),
        ("a lone surrogate", "A\ud83eB", "a\ud83eb"),
        ("folding is not lower-casing", "\xb5\u017f\u0345\u1f88\u13a0", "\u03bcs\u03b9\u1f00\u03b9\u13a0"),
        ("an old letter beyond 16 bits", "\U00010400\U00010426", "\U00010428\U00010426"),
    ]
]

COIN, QUARTER, HALF = ["coin", 1], str(2**62), str(2**63)
DISTRIBUTIONS = [
    masses("two fair trials", ["binomial", 2, 1, 2], {"masses": [QUARTER, HALF, QUARTER]}, "1/4, 1/2, 1/4 of 2^64"),
    masses("no trials", ["binomial", 0, 1, 3], {"first": 0, "masses": [str(2**64)]}),
    masses("masses round down", ["binomial", 1, 1, 3], {"masses": [str(2**65 // 3), str(2**64 // 3)]}, "2/3, 1/3"),
    masses("the mode is the last value", ["binomial", 5, 9, 10]),
    masses("zeros are trimmed above", ["binomial", 32, 1, 1000]),
    masses("zeros are trimmed below", ["binomial", 32, 999, 1000]),
    masses("two of four marked", ["hypergeometric", 2, 2, 2], ..., "weights 1/4, 1, 1/4: chances 1/6, 4/6, 1/6"),
    masses("a range that starts above 0", ["hypergeometric", 7, 5, 3], {"first": 4}, "7 - 3 = 4 must fall to p"),
    masses("none marked", ["hypergeometric", 0, 3, 3], {"first": 0, "masses": [str(2**64)]}),
    masses("all marked", ["hypergeometric", 5, 2, 3], {"first": 2, "masses": [str(2**64)]}),
    masses("a coin", ["coin", 3], {"first": 0, "masses": [HALF, "0", "0", HALF]}),
    tail("nothing, at 0", [], 0, str(2**64)),
    tail("nothing, at 1", [], 1, "0"),
    tail("three coins", [COIN] * 3, 2, HALF, "(3 + 1) / 8"),
    tail("unequal coins", [["coin", 3], COIN, ["coin", 2]], 5, QUARTER, "5 and 6, of 8 ways"),
    tail("below the range", [["hypergeometric", 7, 5, 3]], -1),
    tail("too small for 64 bits", [COIN] * 65, 65, "0", "2^-65 rounds down"),
    tail("sorting decides the rounding", [["hypergeometric", m, 5, 4] for m in (6, 2, 7, 3, 5, 1, 4)], 17),
    tail("many terms", [["hypergeometric", 1 + m % 7, 4, 4] for m in range(23)], 50),
]

GROUPS = {
    "random": RANDOM,
    "canonical": CANONICAL,
    "chain": CHAIN,
    "schema": [Case("the lists and the fields", "schema", {})],
    "text": TEXT,
    "distributions": DISTRIBUTIONS,
}
