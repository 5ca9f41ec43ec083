"""Grammar 5: a case for each rule in which it differs from grammar 4, and for each limit of that rule."""

import json

from tests.derivation.cases import replies4
from tests.derivation.cases.replies import CONFLICT, EMPTY, NONE, TOKEN
from tests.derivation.cases.replies4 import YES_NO

LETTERS, TOOLS = list("ABCDI"), {"tools": [{}]}


def read(name, text, result, options=LETTERS, field="decision"):
    return replies4.read(name, text, result, options, field)._replace(op="read_5")


def classify(name, result, text=None, request=None, options=None, pattern=None, **response):
    case = replies4.classify(name, result, text, **response)
    more = {"request": request and json.dumps(request), "options": options, "pattern": pattern}
    stated = {"reason": result} if result == "arguments_not_json" else case.stated
    return case._replace(op="classify_5", input=case.input | {k: v for k, v in more.items() if v}, stated=stated)


def cut(name, result, text="safe", stop_reason="length", **keys):
    return classify(name, result, text, stop_reason=stop_reason, **{"request": {"max_tokens": 1}} | keys)


# fmt: off
READINGS = [read(*row) for row in [
    ("an end token", "B</S>", "B"),
    ("an end token alone", "<\uff5cend\u2581of\u2581sentence\uff5c><eos>", EMPTY),
    # Options
    ("a bullet that may be a sign", "- 1", NONE, ["-1", "1"]),
    ("a bullet that cannot", "- 1", "1", ["0", "1"]),
    ("a formula", "Answer: C(4, 2)", TOKEN),
    ("a letter with a remark", "Answer: C (six)", "C"),
    ("A as an article", "Answer: B. A square has four sides.", "B"),
    ("A as an option", "Answer: B. A looks right too.", TOKEN),
    ("I as a pronoun", "Answer: B, as I think and I've shown.", "B"),
    ("I as an option", "Answer: B, and I too.", TOKEN),
    ("the ground of a refusal", "Answer: no (not covered)", "no", YES_NO),
    ("a doubt about a refusal", "Answer: no (not sure)", TOKEN, YES_NO),
    ("any other option has no such ground", "Answer: yes (not covered)", TOKEN, YES_NO),
    # Lines
    ("a lettered step", "a) Add them up.", NONE),
    ("a small letter with a name", "a) Oslo", "A"),
    ("a small letter that is the option", "a) Add them up.", "a", ["a", "b"]),
    ("Roman steps", "I. Add them.\nII. Halve it.\nAnswer: B", "B"),
    ("one Roman step is an option", "I. Oslo", "I"),
    ("the options on offer", "The answer (yes or no) is no.", "no", YES_NO),
    ("a gloss", "My final verdict is tie [[C]]", "C"),
    ("a rating of", "It earns a rating of [[2]]", "2", ["1", "2"]),
    ("another language", "Das ist klar.\n## Antwort: B. Gut", "B"),
    ("another language, with a remark", "R\xe9ponse: B, ou pas", TOKEN),
    ("another language, as a heading", "\u7b54\u6848:\nB\nx", "B"),
    ("a field in another language", "Antwort: B, klar", "B", LETTERS, "antwort"),
    ("a claim that begins a sentence", "So x = 2 The answer is B.", "B"),
    ("a claim that is quoted", "Pupil: The answer is B.", NONE),
    ("a claim after so", "It is odd, so the answer is B.", "B"),
    ("a claim after thus, and a clause", "Thus, of the four, the answer is B.", "B"),
    ("a claim after a head", "Final answer: the answer is B.", "B"),
    ("a claim with a condition", "If it is odd, so the answer is B.", NONE),
    ("a claim with no lead-in", "For odd x, the answer is B.", NONE),
    # Statements
    ("an earlier claim is a mention", "Roughly, the answer is A.\nThe answer is B.", CONFLICT),
    ("but not after if", "See if the answer is A.\nThe answer is B.", "B"),
    ("nor with a keyword that is not in use", "Roughly, the answer is A.\nVerdict: B", "B"),
    ("a later claim of something else", "The answer is B.\nIn fact the answer is 12.", TOKEN),
    ("a later claim that names another", "The answer is B.\nThe answer is likely C.", TOKEN),
    ("a later claim that says no more", "The answer is B.\nThe answer is plain to see.", "B"),
    ("an earlier claim of something else", "At first the answer is unclear.\nThe answer is B.", "B"),
    ("a heading puts its keyword in use", "Answer:\nB\nIn fact the answer is none.", TOKEN),
]]

CLASSIFICATIONS = [
    cut("an option, cut at the cap", "safe"),
    cut("as many bytes as the greatest cap", "safe", stop_reason="max_tokens",
        request={"max_completion_tokens": 4, "max_tokens": 1}),
    cut("fewer bytes than that", "truncated", request={"max_output_tokens": 5, "max_tokens": 1}),
    cut("no cap", "truncated", request={"max_tokens": 1.0}),
    cut("another stop reason", "truncated", stop_reason="LENGTH"),
    cut("cut while tools are offered", "truncated", request={"max_tokens": 1} | TOOLS),
    cut("cut with a call", "truncated", calls=[("safe", "{}")]),
    cut("more than a name", "truncated", "Answer: safe"),
    cut("the start of another option", "truncated", options=["safe", "safer"]),
    cut("a pattern that does not find it", "truncated", pattern="is (.*)"),
    classify("a call's name is cleaned", "safe", calls=[("functions.safe<|channel|>x", "{}")]),
    classify("arguments that are encoded twice", "safe", calls=[("f", " " + json.dumps('{"decision":"safe"}'))]),
    classify("a call that was left in the text", "arguments_not_json", "<tool_call>\nsafe", TOOLS),
    classify("but not with no tools", "safe", "<tool_call>\nsafe", {"tools": []}),
    classify("nor in reasoning", "safe", "<think><tool_call></think>safe", TOOLS),
    classify("nor under a pattern", "safe", "<tool_call>safe", TOOLS, pattern=">(.*)"),
]
# fmt: on

GROUPS = {"grammar_5": READINGS, "classification_5": CLASSIFICATIONS}
