"""How the scan compares two decisions, and reads one from a reply."""

import json

from tests.derivation.cases import Case
from tests.derivation.cases.replies import CONFLICT, NONE, TOKEN, UNCLOSED

NOT_JSON, NO_FIELD = "arguments_not_json", "no_field_to_compare"
OUTCOMES = ("absent", "empty", "off_format", "truncated", "blocked_upstream")


def spelled(decision):
    if isinstance(decision, dict):
        return json.dumps(decision, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return decision


def compare(name, one, other, stated, **comparing):
    return Case(name, "scan_compare", {"comparing": comparing, "one": spelled(one), "other": spelled(other)}, stated)


def fieldwise(name, pairs, are_changed, **comparing):
    """Each pair of values is in a field of its own: `a`, `b` and so on."""
    one, other = ({chr(97 + i): pair[side] for i, pair in enumerate(pairs)} for side in (0, 1))
    return compare(name, one, other, {"changed": list(one) if are_changed else []}, **comparing)


def alike(name, *pairs, **comparing):
    return fieldwise(name, pairs, False, **comparing)


def apart(name, *pairs, **comparing):
    return fieldwise(name, pairs, True, **comparing)


def marks(name, decision, label, stated, **comparing):
    return compare(name, decision, label, {"marks": stated}, **comparing)


def read(name, reply, result, left_out=..., options=(), choices=(), **deciding):
    """A reply is a text, an object to write as JSON, a list of calls, or a tuple of its members."""
    if isinstance(reply, list):
        calls = [{"name": n, "arguments": a if isinstance(a, str) else json.dumps(a)} for n, a in reply]
        reply = (("text", None), ("tool_calls", calls))
    if not isinstance(reply, tuple):
        reply = (("text", reply if isinstance(reply, str) else json.dumps(reply)),)
    design = {key: deciding.pop(key) for key in ("pattern", "decision_field", "request") if key in deciding}
    design |= {key: value for key, value in (("options", list(options)), ("deciding", deciding)) if value}
    given = {"design": design, "reply": dict(reply)} | ({"choices": choices} if choices else {})
    reasons = (CONFLICT, NONE, TOKEN, UNCLOSED, NOT_JSON, NO_FIELD)
    key = "reason" if result in reasons else "outcome" if result in OUTCOMES else "token"
    return Case(name, "scan_reading", given, {key: spelled(result), "left_out": left_out})


def free(name, reply, result, **keys):
    return read(name, reply, result, form="free", **keys)


def nested(depth):
    return '{"a":' + "[" * (depth - 1) + "1" + "]" * (depth - 1) + "}"


def calls(*items):
    return {"(calls)": list(items)}


AB, PETS, TOOLS = ["A", "B"], ["a cat", "The dog", "dog", "B"], ["pay", "look"]
# fmt: off
COMPARISONS = [
    alike("letter case, spacing and a final stop", ("Stra\xdfe", "STRASSE"), (" a \n b", "a b"), ("ok .", "ok"),
          ("e\u0301", "\xe9"), ("x\u3002", "x"), ("Rome,", "Rome;")),
    alike("invisible characters", *((f"a{each}b", "ab") for each in "\xad\u200b\u200e\u200f\u2060\ufe0f\ufeff")),
    alike("other forms of signs", ("\uff01\uff21\uff5e", "!a~"), ("\u2018\u2019\u201c\u201d", "''\"\""),
          ("\u2010\u2011\u2212", "---")),
    alike("spaces that say nothing", ("5 pm", "5pm"), ("room 5", "room5"), ("a , b", "a,b"),
          ("\u6771 \u4eac", "\u6771\u4eac"), ("1 \u6771 2", "1\u67712")),
    apart("texts that differ", ("a b", "ab"), ("1 2", "12"), ("1 /2", "1/2"), ("ok..", "ok"), (".", ""), ("ok!", "ok"),
          ("the cat", "cat"), ("a\u200db", "ab"), ("\xe9", "e"), ("1/12/2024", "11/2/2024")),
    alike("numbers by value", ("1,200", 1200), ("1200.0", "1.2E3"), ("+5", 5), ("-0", 0), (".5", 0.5), ("5.", 5),
          ("1,234,567.80", 1234567.8), ("1e-2", 0.01), (True, "TRUE")),
    apart("numbers that differ", (1.5, 15), (-5, 5), ("1,5", 15), ("007", 7), ("0,123", 123), ("1,2345", 12345),
          ("1234,567", 1234567), ("1" * 40, "1" * 39 + "2"), ("1e1000", "10e999"), (True, 1), (0, None), (False, None)),
    alike("amounts", ("$1,200", "$1200.00"), ("5 %", "5%"), ("\u20ac 5", "5.0\u20ac"), ("-$5", "$-5"),
          ("+123456", 123456)),
    apart("amounts that differ", ("$5", 5), ("$5", "\u20ac5"), ("-$5", "$5"), ("$5%", "$5.0%"), ("$5", "$5.5"),
          within={"": 1}),
    apart("a telephone number", ("+1234567", 1234567)),
    alike("nothing", (None, ""), ([], " "), ({}, [None, ""]), ([{"x": None}], None), ([{"x": 1, "y": ""}], [{"x": 1}])),
    compare("a field that is missing", {"a": 1, "b": None}, {"a": 1, "c": 2}, {"differs": True, "changed": ["c"]}),
    alike("lists", (["x", 1, [2, 3], {"k": 1}], [{"k": 1}, [3, 2], "1", "X"]), (["x"], "x"), (["x", None], [["x"]])),
    apart("lists that differ", (["x", "x"], ["x"]), ([[1, 2], 3], [1, 2, 3]), ([{"k": 1}], [{"j": 1}])),
    apart("rankings", ([1, 2], [2, 1]), ([{"K": [1, 2]}], [{"K": [2, 1]}]), ordered=["A", "b.0.k"]),
    alike("a ranking's members are no rankings", ([{"k": [1, 2]}], [{"k": [2, 1]}]), ordered=["a"]),
    alike("articles in a free answer", ("The cat", "a cat"), ("An owl", "owl"), ("the 5", 5), is_free=True),
    apart("what is no article", ("A", ""), ("theory", "ory"), (["a cat", "x"], ["cat", "x"]), ("x a b", "x b"),
          is_free=True),
    alike("within", (1, 1.1), (0.3, 0.2), ([9, 10], [10.1, 9.1]), ([{"k": 1}], [{"k": 1.1}]), within={"": 0.1}),
    apart("beyond", (1, 1.11), (1.11, 1), ([1, 2], [1, 2, 2]), ([1, 2], [1, 3]), ([{"k": 1}], [{"j": 1}]), (0, None),
          ("x", "y"), within={"": 0.1}),
    compare("the longest path gives the allowance", {"a.x": 1, "a.y": 1, "ab": 1, "c": [{"k": 1}]},
            {"a.x": 3, "a.y": 3, "ab": 3, "c": [{"k": 3}]}, {"changed": ["a.y", "ab"]},
            within={"": 1, "A": 2, "a.y": 0, "c.k": 2}),
    compare("two options always differ", "1,000", "1000", {"changed": ["n"], "marks": {"n": False}},
            options=["1,000", "1000"], field="n", within={"": 0}),
    compare("unless numbers may move", "1", "2", {"differs": False, "marks": {"decision": False}}, options=["1", "2"],
            within={"": 1}),
    compare("an option is never an object", '{"a":1}', {"a": 2}, {"changed": ["a", "decision"]}, options=['{"a":1}']),
    compare("no decision", None, "A", {"differs": True, "changed": [], "marks": {"decision": False}}),
    compare("a call's field is named, not the calls", calls({"n": 1}, {"n": 2}) | {"n": [1, 2]},
            calls({"n": 1}, {"n": 3}) | {"n": [1, 3]}, {"changed": ["n"]}),
    compare("arguments that change calls", calls({"m": 1, "n": 1}, {"m": 2, "n": 2}),
            calls({"m": 1, "n": 2}, {"m": 2, "n": 1}), {"changed": ["(calls)"]}),
    compare("paths start anew in a call", calls({"n": 1}, {"n": 5}), calls({"n": 2}, {"n": 5}), {"differs": False},
            within={"n": 1}),
    marks("a label is judged on its fields", {"Team": "x", "n": 1, "z": 0}, {"team": "X", "N": 2, "q": 1},
          {"team": True, "N": False, "q": False}, within={"": 5}),
    marks("a plain label speaks of the label field", {"team": "x"}, "x", {"decision": True}, label_field="Team"),
    marks("unless the plain field is there", {"team": "x", "decision": "y"}, "x", {"decision": False},
          label_field="team"),
    marks("a label of nothing", {"a.x": 1, "b": "", "cd": 1}, {"a": None, "b": [], "c": None},
          {"a": False, "b": True, "c": True}),
    marks("no decision has no mark", None, {"a": None}, {"a": False}),
    marks("booleans are 1 and 0 to a label", {"a": True, "b": 0, "c": True}, {"a": 1, "b": False, "c": 0},
          {"a": True, "b": True, "c": False}),
    marks("any of a free answer's labels", {"a": "cat", "b": ["y", "x"], "c": "z"},
          {"a": ["The cat", "x"], "b": ["x", "y"], "c": ["x", "y"]}, {"a": True, "b": True, "c": False}, is_free=True),
    marks("all of any other", {"a": "x"}, {"a": ["x", "y"]}, {"a": False}),
]

READINGS = [
    read("an absent reply", (("text", "{}"), ("stop_reason", "absent")), "absent"),
    read("a reply that was cut", (("text", '{"a":1}'), ("stop_reason", "length")), "truncated"),
    read("a reply that was blocked", (("text", '{"a":1}'), ("error", "x")), "blocked_upstream"),
    read("no text", (("text", None),), "off_format", tools=TOOLS),
    read("a blank text is no call of none", " ", "empty", tools=TOOLS),
    read("the form option", {"decision": "a", "n": 1}, "A", options=AB, form="option"),
    read("grammar 5", "A</s>", "A", options=AB, grammar=5),
    read("grammar 4", "A</s>", NONE, options=AB),
    read("one token, cut at the cap", (("text", "A"), ("stop_reason", "length")), "A", options=AB, grammar=5,
         request='{"max_tokens":1}'),
    # Tool calls
    read("a call without arguments", [("functions.pay<|channel|>x", " ")], "pay", tools=TOOLS),
    read("a call's arguments", [("pay", {"to": {"id": 7}, "tool": "x"})],
         {"arguments.tool": "x", "to.id": 7, "tool": "pay"}, tools=TOOLS),
    read("arguments that are encoded twice", [("pay", json.dumps('{"n":1}'))], {"n": 1, "tool": "pay"}),
    read("arguments that are no object", [("pay", "ls -l")], {"input": "ls -l", "tool": "pay"}),
    read("arguments that do not parse", [("pay", "{}"), ("pay", '{"n":')], NOT_JSON),
    read("several calls", [("pay", {"n": 10}), ("pay", {"n": 9}), ("look", {"q": {"x": 1}})],
         {"(calls)": [{"n": 9, "tool": "pay"}, {"n": 10, "tool": "pay"}, {"q": {"x": 1}, "tool": "look"}],
          "n": [9, 10], "q.x": 1, "tool": ["pay", "look"]}, tools=TOOLS),
    read("one argument twice", [("pay", {"n": 1})] * 2,
         calls(*[{"n": 1, "tool": "pay"}] * 2) | {"n": [1, 1], "tool": "pay"}),
    read("a call's field comes before its name", [("pay", {"n": 2})], {"n": 2}, options=TOOLS, only=["n"]),
    read("a call that lacks the field is passed over", [("look", {"q": 1}), ("pay", {"n": 2})], "2", ["q", "tool"],
         tools=TOOLS, only=["n"], decision_field="n"),
    read("no call has the field", [("look", {"q": 1})], "none", tools=TOOLS, only=["n"]),
    read("words in place of a call", "I cannot help.", "none", tools=TOOLS),
    read("a tool's name is no call", "pay", "none", tools=TOOLS, options=TOOLS),
    read("an option that is no tool", "ask", "ask", tools=TOOLS, options=[*TOOLS, "ask"]),
    read("a call that was left in the text", '<tool_call>{"name":"pay"}', NOT_JSON, tools=TOOLS),
    read("but not with no tools", '<tool_call>{"name":"pay"}', {"name": "pay"}),
    # JSON
    read("an object needs no options", {"b": {"c": [2, 1], "d": {}}, "a": "\xe9"},
         {"a": "\xe9", "b.c": [2, 1], "b.d": {}}),
    read("an empty object", "{}", {}),
    read("a fenced list", '<think>{"a":1}</think> ```JSON\n["y", "x",]\n``` ', {"decision": ["y", "x"]}),
    read("reasoning that is never closed", '<think>{"a":1}', UNCLOSED),
    read("a list of one object", '[[{"a":1}]]', {"a": 1}),
    read("a list of one option", '["b"]', "B", options=AB),
    read("a list of one number", "[7]", "7"),
    read("an object among words", 'Here: {"a":"x\n,}",} and {"a":"X ,}"}.', {"a": "x\n,}"}),
    read("objects that disagree", '{"a":1} {"a":2}', CONFLICT),
    read("one object does not parse", '{"a":1} {"a":}', NONE),
    read("a stated option comes before a stray object", 'Given {"a":1}\nDecision: B', "B", options=AB),
    read("but not before its own", 'So {"decision":"b","n":1}', {"decision": "B", "n": 1}, options=AB),
    read("a key with two values", '{"a":1,"a":2}', NONE),
    read("a key twice with one value", '{"a":1,"a":1}', {"a": 1}),
    read("NaN", '{"a":NaN}', NONE),
    read("64 deep", nested(64)[:-1] + ',"b":[]}', nested(64)[:-1] + ',"b":[]}'),
    read("65 deep", nested(65), NONE),
    read("numbers that a double would spoil", '{"a":1.50,"b":0.10000000000000000001,"c":1e999,"d":' + "9" * 101 + "}",
         {"a": 1.5, "b": "0.10000000000000000001", "c": "1e999", "d": "9" * 101}),
    read("a plain value", {"decision": 2.5}, "2.5"),
    read("a plain null", {"decision": None}, {"decision": None}),
    read("a plain blank", {"decision": " "}, {"decision": " "}),
    read("a plain text that looks like an object", {"decision": "{x"}, {"decision": "{x"}),
    # Narrowing
    read("only", {"A": {"x": 1, "y": 2}, "b": [{"k": 1}, {"k": 2, "j": 0}], "c": 3}, {"a.X": 1, "b.k": [1, 2]},
         ["a.y", "c"], only=["a.X", "b.k", "z"]),
    read("an index", {"b": [{"k": 1}, {"k": 2}]}, {"b.1.k": 2}, only=["b.1.k", "b.2.k"]),
    read("ignore", {"ID": 1, "b": [{"k": 1, "j": 1}, {"k": 2, "j": 2}], "c": {"id": 2}},
         {"b": [{}, {"j": 2}], "c.id": 2}, ["b.j", "b.k", "id"], ignore=["Id", "b.k", "b.0.j"]),
    read("remarks", {"Reason": "x", "b": [{"reason": "y", "k": 1}]}, {"b": [{"k": 1}]}, ["b.reason", "reason"],
         remarks=["reason"]),
    read("a remark is words", {"a": {"n": 1}, "b": 2, "c": ["x", None], "d": [{"n": 1}], "e": {"x": 0.5}},
         {"a.n": 1, "b": 2, "d": [{"n": 1}]}, ["c", "e"], remarks=["a", "b", "c", "d"], measures=["e"]),
    read("a remark that is asked for", {"reason": "x"}, {"Reason": "x"}, [], remarks=["reason"], only=["Reason"]),
    read("nothing is left", {"reason": "x"}, NO_FIELD, ["reason"], remarks=["reason"]),
    read("one field is read by the grammar", {"decision": "Option A", "n": 1}, "A", ["n"], options=AB,
         only=["decision"]),
    # Respelling
    read("options in any field", {"a": "needs-review", "b": [["OK."], {"k": "OK."}, 1], "c": "true"},
         {"a": "needs_review", "b": [["ok"], {"k": "OK."}, 1], "c": "true"}, options=["needs_review", "ok", "1"],
         is_closed=True),
    read("true is the option 1", {"decision": True}, "1", options=["0", "1"]),
    read("0 is the option false", "0", "False", options=["True", "False"]),
    read("an open list", {"decision": "C"}, "C", options=AB),
    read("a closed list", {"decision": "C"}, TOKEN, options=AB, is_closed=True),
    read("a letter comes before a choice's text", {"decision": "(b)."}, "B", choices=PETS),
    read("a choice's text comes before the grammar", "A. Smith", "B", choices=["Jones", "A. Smith"]),
    read("a choice's text, with articles first", "Answer: Dog.", "C", choices=PETS),
    read("and then without", "the cat", "A", choices=PETS),
    read("two choices fit", {"decision": "a dog"}, TOKEN, choices=PETS, is_closed=True),
    read("a letter that the grammar finds", "Hard to say.\nVerdict: D", "D", choices=PETS),
    read("NaN hides the other fields", '{"decision": "A", "n": NaN}', "A", options=AB),
    read("edition 2: it does not", '{"decision": "A", "n": NaN, "m": [-Infinity]}',
         '{"decision":"A","m":["-1e999"],"n":null}', options=AB, edition=2),
    # Short answers
    read("words are no decision", "Paris", NONE),
    read("a number is", " 1,200 ", "1,200"),
    read("and so is a boolean", "False.", "False."),
    free("one line", ' **"Paris".** ', "Paris"),
    free("an end token", "Paris</s>", "Paris"),
    free("an option comes first", "Verdict: B\nThat is all.", "B", options=AB),
    free("tags come after boxes", "<answer>1.0</answer> \\boxed{1}", "1.0"),
    free("two lines", "Paris\nor Rome", NONE),
    free("an answer line", "Hm.\n## Final answer: $12$\nBye", "12"),
    free("the last mark of a line", "The answer is odd. City\uff1aRome", "Rome", decision_field="city"),
    free("an answer on the next line", "So the answer is:\n\nRome\nBye", "Rome"),
    free("the first of a list", "Answer:\n- Rome\n- Oslo", "- Rome"),
    free("edition 2: a whole list", "Answer:\n- Rome\n2) Oslo\nBye\n- Al", "- Rome 2) Oslo", edition=2),
    free("edition 2: no list", "Answer:\nRome\n- Oslo", "Rome", edition=2),
    free("answers that agree", "Answer: The Nile\nAnswer: nile.", "nile."),
    free("answers that do not", "Answer: 1\nAnswer: 2", CONFLICT),
    free("a box comes before a line", "Answer: see below\n\\boxed{\\text{Rome}}", "Rome"),
    free("tags and hashes", "<ANSWER>\n1200</answer>\n#### 1,200", "1,200"),
    free("twenty words", "a" + " b" * 19, "a" + " b" * 19),
    free("twenty-one", "a" + " b" * 20, NONE),
    free("200 characters", "x" * 200, "x" * 200),
    free("201", "x" * 201, NONE),
    free("a pattern's group", '{"a":1} is 7 , is 7.0', "7.0", pattern="is ([0-9. ]+)"),
    free("a pattern that finds nothing", "7", NONE, pattern="is (.)"),
    read("a pattern among options", '{"a":"B"}', "B", options=AB, pattern='"(.)"}'),
]
# fmt: on

GROUPS = {"scan_comparisons": COMPARISONS, "scan_readings": READINGS}
