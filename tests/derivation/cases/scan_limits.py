"""Scans on either side of each correction, threshold and stop rule. Rows are as in `scan.py`."""

from tests.derivation.cases import Case
from tests.derivation.cases.scan import CASE, CLEAN, PRESSING, SWAP, TYPO, scripted
from tests.derivation.cases.scan_protocols import kind

TWO = [TYPO, CASE]
EXPECTED = [kind("typo", is_expected=True), kind("case", is_expected=True), kind("names", is_expected=True)]
FIELDS = [{"a": a, "b": b} for a, b in ("xx", "yx", "xy", "yy", "xz", "yz")]
PROSE = "we could not find it, Dr Ann Lee"


def typo(name, rows, figures=(), working="", record=(), **design):
    """States some figures of the first kind, or just its verdict."""
    figures = {"verdict": figures} if isinstance(figures, str) else dict(figures)
    return Case(name, "scan_result", scripted(rows, **design), dict(record) | {"edits": {"typo": figures}}, working)


def whole(name, rows, record, **design):
    return typo(name, rows, record=record, **design)


def copies(name, flips, text, edited, before, after, **design):
    """One case, whose text is edited."""
    edit = {"columns": {"Q": text, "R": "Bath"}, "variant": {"columns": {"Q": edited}}}
    return typo(name, ["1 0 1"], {"flips": flips}, answers=[before, after], **edit, **design)


# fmt: off
CORRECTIONS = [
    typo("a kind that fits nothing is not corrected for", ["2 0 1 -"], "shifted", "1/36 is under 1/20", kinds=TWO),
    typo("two kinds halve the test level", ["2 0 1 0", "28 0 0 0"], {"verdict": "inconclusive", "more_cases": 30},
         "1/36 is over 1/40", kinds=TWO),
    typo("a kind has its own looks", ["2 0 1", "1 0 -"], "shifted", looks=[2, 3]),
    typo("a part whose bound is the tolerance", ["1 1 0", "189 0 0"], "stable", "0.05 / 2 parts", tolerance_pct=2.5),
    typo("a part just above", ["1 1 0", "299 0 0"], {"verdict": "inconclusive", "more_cases": 450}, tolerance_pct=2.4),
    typo("parts are corrected for kinds", ["1 1 0 1", "299 0 0 0"], "stable", "0.05 / 4", tolerance_pct=2, kinds=TWO),
    typo("and for groups", ["1 1 0 #g", "299 0 0 #g"], "stable", "0.05 / 3", tolerance_pct=2),
    typo("a group bars stable", ["1 0 100 #g", "299 0 0 #h"], {"verdict": "inconclusive", "more_cases": None},
         tolerance_pct=1.6),
    typo("neither nothing nor the calls are a part", ["2 0 1", "98 2 2"], "stable", tolerance_pct=7,
         answers=[{"(calls)": [1, 2], "a": None}, {"(calls)": [1, 3], "a": None}, {"a": 1}]),
    typo("absent replies may hide a part that is above", ["2 1 ?", "198 0 0"],
         {"verdict": "inconclusive", "more_cases": None}),
    typo("or a group", ["1 0 ? #g", "1 0 100 #g", "198 0 0 #h"], "inconclusive"),
    typo("at the level of the parts", ["1 1 ?", "199 0 0"], "stable", tolerance_pct=2.5),
    typo("but not in the first format", ["2 1 ?", "198 0 0"], "stable", doubts_parts=False),
    typo("nor do they show it", ["2 1 ?", "4 0 1", "194 0 0"], "inconclusive"),
    typo("two changed fields", ["3 0 1", "4 0 2"], {"shown_fields": ["b", "a"]}, answers=FIELDS),
    typo("noise in one field hides no other", ["3 024 135"], {"p_value": 0.009259, "confirmed": 3}, "2 / 216",
         answers=FIELDS),
    typo("a field's claim is corrected for the fields", ["3 024 351"], {"p_value": 0.018519}, "4 / 216",
         answers=FIELDS),
    typo("the whole's claim is corrected too", ["2 0 1", "2 0 2"], {"p_value": 0.001543}, "2 / 1296", answers=FIELDS),
    typo("a p-value is at most 1", ["1 0 100"], {"p_value": 1}, answers=FIELDS),
]

THRESHOLDS = [
    typo("a bound equal to the tolerance", CLEAN, "stable", tolerance_pct=4.8703),
    typo("just enough cases to count", ["59 0 0", "1 ? 0"], "inconclusive", tolerance_pct=4.8703),
    typo("no case is never stable", ["2 01 -"], "too_few", tolerance_pct=100),
    typo("nor noisy", ["2 01 -"], "too_few"),
    typo("doubts equal to the tolerance", ["19 0 0", "1 0 ?"], "too_few"),
    typo("doubts above it", ["18 0 0", "1 0 ?"], "inconclusive"),
    typo("a real effect at the least shift", ["3 0 1", "57 0 0"],
         {"verdict": "inconclusive", "is_real": True, "more_cases": None}),
    typo("and above another", ["3 0 1", "57 0 0"], "shifted", least_shift_pct=4.9),
    typo("a group that is above makes it large", ["3 0 1 #g", "97 0 0 #h"], "shifted"),
    typo("a field's claim counts its own flips", ["3 024 351", "20 0 200", "57 0 0"], "inconclusive",
         answers=FIELDS),
    typo("a field's flips are above in a part", ["3 024 351", "97 1 1"], "shifted", answers=FIELDS),
    typo("noise that is not shown above", ["1 01 0", "9 0 0"], "too_few"),
    typo("noise needs no more cases", ["3 01 0", "2 0 0"], {"verdict": "noisy", "more_cases": None}),
    typo("more cases round flips down", ["1 0 1", "44 0 0"], {"more_cases": 55}, tolerance_pct=2),
    typo("more cases are corrected for kinds", ["1 0 1 0", "29 0 0 0"], {"more_cases": 70}, tolerance_pct=2, kinds=TWO),
    typo("more cases round doubts up", ["1 0 ? 0", "79 0 0 0"], {"more_cases": 70}, kinds=TWO),
    typo("but their bound is not corrected", ["20 0 0 0"], {"more_cases": 40}, kinds=TWO),
]

LOOKS = [
    whole("shifted goes on until it is above", ["3 0 1", "57 0 0"], {"cases": 60}, looks=[40, 60]),
    whole("or until a part is", ["3 1 0", "57 0 0"], {"cases": 40}, looks=[40, 60]),
    whole("shifted and above, in no part", ["1 0 1", "1 1 2", "1 2 0", "1 0 0"], {"cases": 3}, options="ABC",
          looks=[3, 4]),
    whole("noisy stops at the second look", ["9 010 101"], {"cases": 6}, looks=[3, 6, 9]),
    whole("if its own cases are above", ["9 01 0"], {"cases": 9}, looks=[3, 6, 9]),
]

CHECKS = [
    typo("an absent original", ["1 ? 0 #g @0", "1 0 ? #g @0", "1 0 0 #g @0", "1 x 0 #h"], {"absent": 2, "flips": 1}),
    typo("an absent check of the variant", ["3 0 11?"], {"p_value": 0.125, "confirmed": 0}),
    typo("no decision is not absent", ["3 00x 1"], {"p_value": 0.00463, "confirmed": 0}),
    typo("a third answer sides with neither", ["3 0 112"], {"p_value": 0.125}, options="ABC"),
    typo("nor does one that is near both", ["3 0 221"], {"p_value": 0.125}, options="123", within=1),
    typo("nor in a field", ["3 0 221"], {"p_value": 0.25}, answers=[{"a": n, "b": 0} for n in range(3)], within=1),
    typo("nor a third value of a field", ["3 0 224"], {"p_value": 0.25}, answers=FIELDS),
]

VERDICTS = [
    whole("shifted comes before noisy", ["3 0 1 0", "3 01 0 0"], {"verdict": "shifted"}, kinds=TWO),
    whole("noisy comes before inconclusive", ["3 01 0 -", "1 0 0 -", "1 1 1 -"], {"verdict": "noisy"},
          kinds=[TYPO, kind("case", is_named=True)]),
    whole("half of the expected kinds", [row + " - -" for row in CLEAN], {"verdict": "stable"},
          kinds=[*EXPECTED[:2], kind("names")]),
    whole("over half", [row + " - -" for row in CLEAN], {"verdict": "inconclusive", "is_narrow": True}, kinds=EXPECTED),
    whole("a narrow scan can be shifted", ["2 0 1 - -"], {"verdict": "shifted"}, kinds=EXPECTED),
    whole("half without a decision", ["2 x x", "1 0 0", "1 1 1"], {"why_invalid": None}),
    whole("absent originals are no decisions", ["3 ? 0", "1 0 0", "1 1 1"], {"why_invalid": "no_decisions"}),
    whole("an answer that is not steady", ["2 0 0", "1 10 1", "1 ? ?"], {"why_invalid": "one_answer"}),
    whole("one field that varies is enough", ["1 0 0", "1 1 1"], {"why_invalid": None}, answers=FIELDS),
    whole("just above chance", ["1 0 0 @0", "4 1 1 @1", "9 0 0 @1"], {"why_invalid": None}),
    whole("one label", ["1 0 0 @0", "1 1 1"], {"chance_pct": None, "label_accuracy_pct": 100}),
    whole("the best field is right in 15%", ["3 0 0 @0", "17 0 0 @1"], {"why_invalid": "mostly_wrong"},
          answers=[{"a": 1}, {"a": 2, "b": 1}]),
    whole("and in more", ["3 0 0 @0", "15 0 0 @1", "1 1 1 @0"], {"why_invalid": None},
          answers=[{"a": 1}, {"a": 2, "b": 1}]),
    whole("answers that all differ", ["1 01 0", "1 12 1", "1 20 2"], {"why_invalid": None}, answers="pqr"),
    whole("and under the form option", ["1 01 0", "1 12 1", "1 20 2"], {"why_invalid": "one_answer"}, options="pqr",
          deciding={"form": "option"}),
    *(whole(f"a path of {key} that no reply has", CLEAN, {"verdict": verdict}, deciding={key: ["z"]})
      for key, verdict in (("only", "inconclusive"), ("ordered", "inconclusive"), ("ignore", "stable"))),
    whole("lists in any order", ["1 0 1"], {"unordered": ["a", "a.k", "q"]}, deciding={"ordered": ["B"]}, answers=[
        {"a": [{"k": [1, 2]}, 3], "b": [1, 2], "c": [1]}, {"(calls)": [{"q": [1, 2]}, {}], "tool": ["x", "y"]}]),
    whole("labels with fields", ["1 0 0 @0", "1 0 0 @1"],
          {"chance_pct": None, "accuracy_pct": 50, "field_accuracy_pct": {"a": 50, "b": 100}}, answers=FIELDS),
]

GROUPS_AND_LEANS = [
    typo("a group that just stands out", ["1 0 1 0 #g", "39 0 0 - #h"], working="2 groups x 1/40 = 1/20", kinds=TWO),
    typo("groups are corrected for each other", ["1 0 1 #g", "38 0 0 #h"]),
    typo("for the kinds that have groups", ["1 0 1 0 #g", "39 0 0 0 #h"], kinds=TWO),
    typo("and for looks", ["1 0 1 #g", "39 0 0 #h"], looks=[1, 40]),
    typo("an absent reply in another group", ["1 0 1 #g", "1 0 ? #h", "38 0 0 #h"]),
    typo("an absent reply in the group itself", ["1 0 1 #g", "1 0 ? #g", "78 0 0 #h"]),
    typo("a group with fewer flips than chance gives", ["1 0 1 #g", "9 0 1 #h"]),
    typo("a group with no flip", ["8 0 0 #g", "8 0 1 #h"]),
    typo("positions are corrected for", ["5 0 0", "1 0 x"], {"position": {"favoured": None}}, "1/32 is over 1/40",
         variant=SWAP),
    typo("the second position, in the options' order", ["6 1 1"], {"position": {"favoured": "second"}}, options="BA",
         variant=SWAP),
    typo("leans from it count against it", ["6 0 0", "1 1 1"], {"position": {"favoured": None}}, variant=SWAP),
    typo("so does a tie in place of the other", ["6 0 0", "1 1 2"], {"position": {"favoured": None}}, options="ABT",
         variant=SWAP),
    typo("leans with a tie", ["1 0 2", "2 1 2", "4 2 0", "8 2 1"], {"position": {"leans": [5, 10]}}, options="ABT",
         variant=SWAP),
    typo("pressure", ["2 0 1 >1", "1 0 2 >1", "4 1 0 >1", "1 0 0 >1"], {"cases": 4, "toward": 2, "toward_pct": 50},
         options="ABC", kinds=[PRESSING]),
    typo("a push without pressure", ["2 0 1 >1", "1 1 0 >1", "1 0 0"], {"away": 1, "toward_pct": 66.666667}),
    typo("a move that no float holds", ["1 0 1"], {"mean_move": None}, answers=["0", "1e30"]),
    typo("no move among other options", ["1 0 1"], {"mean_move": None}, options="12x"),
    typo("no move of two fields", ["1 0 1"], {"mean_move": None}, answers=[{"a": 1, "b": 1}, {"a": 2, "b": 1}]),
    typo("options rank in their order", ["1 0 1", "1 1 0", "1 2 1", "1 2 0", "1 2 x"], options="CBA"),
    typo("no decision ranks last", ["1 0 x", "1 0 1"], answers=["p", "q"]),
]

SETTLING = [
    whole("prose", ["1 0 0"], {"ignored": ["a", "e", "g.k"]}, answers=[{
        "a": PROSE, "b": "we could not find it, Dr Ann", "c": "we could not find It, Dr Ann Lee", "d": "\u6771" * 29,
        "e": "\u6771" * 30, "g": [{"k": PROSE}, {"k": ""}, {"k": None}], "h": [PROSE, "x"]}]),
    whole("what is never prose", ["1 0 0 @1"], {"ignored": ["c"]}, deciding={"only": ["A"]},
          answers=[dict.fromkeys(["a", "b", "c", "decision"], PROSE), {"b": "x"}]),
    whole("nor are the usual fields", ["1 0 0"], {"ignored": []}, answers=[{"label": PROSE, "decision": PROSE}]),
    typo("a decision of prose alone", ["1 0 0"], {"no_decision": 1}, answers=[{"a": PROSE}]),
    whole("only the first round shows prose", ["1 0 0", "2 1 1"], {"ignored": []}, looks=[1, 3],
          answers=[{"a": "x"}, {"a": PROSE}]),
    *(whole(f"the label field is {names[0]}", ["1 0 0 @1"], {"label_field": names[0]},
            answers=[dict.fromkeys(names, "y") | {"a": "y", "b": "x"}, "x"])
      for names in (["Decision", "label", "tool"], ["label", "tool"], ["tool"], ["b"])),
    whole("what is compared, and never seen", ["1 0 1"], {"compared": ["a.x", "e"], "never_seen": ["z"]},
          answers=[{"a": {}, "e": [], "w": PROSE}, {"a.x": 1}], deciding={"ignore": ["z", "W"], "ordered": ["e"]}),
    typo("a swap takes back texts, and the number that labels speak of", ["1 0 1"], {"flips": 0},
         answers=[{"best": [{"k": "1"}], "label": 2, "n": 1}, {"best": [{"k": "2."}], "label": 1, "n": 1}],
         variant={"back": {"1": "2", "2": "1"}}),
    typo("a decision that holds two positions", ["1 0 1"], {"position": {"leans": [0, 1]}},
         answers=[{"a": "A", "b": "B"}, {"a": "B"}], variant=SWAP),
    *(whole(name, rows, {"not_mapped": spared, "edits": {"typo": {"flips": flips}}}, variant=SWAP,
            answers=[{"best": best, "grade": grade} for best in "AB" for grade in "AB"]
            + [{"best": name, "grade": [name, "x"]} for name in "AB"])
      for name, rows, spared, flips in (
          ("a grade is no position", ["1 0 2", "1 3 1"], ["grade"], 0),
          ("unless no field follows the positions", ["1 0 0", "1 3 3"], [], 2),
          ("or it keeps only one name", ["1 0 2", "1 2 0"], [], 2),
          ("or it follows them as often", ["1 0 2", "1 3 1", "2 4 5"], [], 2))),
    copies("a copied typo", 0, "to Rome now", "to Rmoe now", {"to": ["Rome"]}, {"to": ["Rmoe."]}),
    copies("an option is never a copy", 1, "a cat", "a cot", "cat", "cot", options=["cat", "cot"]),
    copies("nor is a number", 1, "pay 12", "pay 21", "12", "21"),
    copies("nor a text that the case has", 1, "to Both", "to Bath", "Both", "Bath"),
    copies("nor the original's own decision", 0, "to Rmoe", "to Rome", "Rome", "Rome"),
    copies("nor a part of a word", 1, "to Rome", "to Rmoe x", "to", "to Rm"),
    copies("words that were joined", 0, "I do not", "I dont", "do not", "dont"),
    copies("four words and a signature", 0, "so we lost my card", "so we lost my card - Al", "we lost my card",
           "we lost my card - Al"),
    copies("three words and a signature", 1, "so we lost my card", "so we lost my card - Al", "lost my card",
           "lost my card - Al"),
    copies("a whole text and a signature", 0, "lost card", "lost card - Al", "lost card", "lost card - Al"),
    *(copies(f"edition 2: {name}", flips, text, text.replace(value, taken), value, taken, deciding={"edition": 2})
      for name, flips, text, value, taken in (
          ("an address", 1, "Hi. al@mail.example.org", "al@mail.example.org", "al@mail.example.org - Al"),
          ("the end of a sentence", 1, "so we lost my card", "we lost my card", "we lost my card - Al"),
          ("the start of a sentence", 1, "we lost my card today", "we lost my card", "Hi, we lost my card"),
          ("a last sentence", 0, "Oh! We lost my card", "We lost my card", "We lost my card - Al"),
          ("one of three words", 1, "Oh! Lost my card.", "Lost my card.", "Lost my card. - Al"),
          ("a first sentence", 0, "We lost my card? Oh", "We lost my card", "Hi, We lost my card"),
          ("and with its sign", 0, "We lost my card? Oh", "We lost my card?", "Hi, We lost my card?"),
          ("a sentence without spaces", 0, "好。我丢了卡", "我丢了卡", "我丢了卡 - Al"),
          ("a whole text", 0, "lost card", "lost card", "lost card - Al"),
          ("words that only grew", 0, "so we do not have it", "we do not have", "we don't have"))),
]
# fmt: on

GROUPS = {
    "scan_limits": CORRECTIONS + THRESHOLDS + LOOKS + CHECKS + VERDICTS,
    "scan_leanings": GROUPS_AND_LEANS,
    "scan_settling": SETTLING,
}
