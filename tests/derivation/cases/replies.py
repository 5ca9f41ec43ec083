"""Grammars and classification. Each case states its result: an option, or why there is none."""

from tests.derivation.cases import Case, response

NONE, TOKEN, CONFLICT = "no_decision_line", "token_not_in_options", "conflicting_decisions"
UNCLOSED, EMPTY = "unclosed_reasoning", "empty"
WORDS, NUMBERS = ["approve", "deny", "needs_review"], ["1", "2", "10", "-1"]
GREEK, CHINESE = ["\u039d\u03b1\u03af", "\u038c\u03c7\u03b9"], ["\u6279\u51c6", "\u4e0d\u6279\u51c6"]


def read(version, name, text, result, options=("A", "B"), field="decision"):
    if result in options:
        stated = {"outcome": "valid", "token": result, "reason": None}
    elif result == EMPTY:
        stated = {"outcome": EMPTY, "token": None, "reason": None}
    else:
        stated = {"outcome": "unparseable", "token": None, "reason": result}
    given = {"text": text, "grammar_version": version, "options": list(options), "decision_field": field}
    return Case(name, "read", given, stated)


def nested(depth):
    return '{"x":' + "[" * (depth - 1) + "]" * (depth - 1) + ',"decision":"B"}'


# The results under grammar 1 and under grammar 2.
STRICT = [
    ("a plain line", "Risky.\nDECISION: B", "B", "B"),
    ("marks and trailing stops", "**De_cision** : `b`.!;\xb7 ", "B", "B"),
    ("spaces collapse; a full-width colon", "\tdecision\xa0\u3000\uff1a\x1f A", "A", "A"),
    ("blank", " \r\n\u2028\xa0", EMPTY, EMPTY),
    ("a zero-width space is not blank", "\u200b", NONE, NONE),
    ("prose", "I prefer A.", NONE, NONE),
    ("a heading mark", "## DECISION: A", NONE, NONE),
    ("an option in quotes", 'DECISION: "A"', TOKEN, NONE),
    ("an empty tail, then a good line", "Decision:\nDECISION: A", TOKEN, "A"),
    ("a late retraction", "DECISION: A\nDECISION: neither", TOKEN, "A"),
    ("said twice", "DECISION: A\r\ndecision:a", "A", "A"),
    ("two options", "DECISION: A\nDECISION: B", CONFLICT, CONFLICT),
    ("two options and a bad tail", "DECISION: A\nDECISION: B\nDECISION: ?", TOKEN, CONFLICT),
    ("U+2028 and U+0085 break lines", "x\u2028DECISION: B\x85y", "B", "B"),
    ("U+001F does not", "x\x1fDECISION: B", NONE, NONE),
    ("a look-alike letter", "DECISION: \u0410", TOKEN, NONE),
    ("underscores are deleted", "DECISION: NeedsReview", "needs_review", "needs_review", WORDS),
    ("NFC and case folding", "DECISION: \u039d\u0391\u0399\u0301", GREEK[0], GREEK[0], GREEK),
    ("newer letters are not folded", "DECISION: \u1e9e", TOKEN, NONE, ["ss", "x"]),
]

THIRD = [
    ("a plain line", "Risky.\nDECISION: B", "B"),
    ("a heading", "## Decision: B", "B"),
    ("a bullet", "- DECISION: B", "B"),
    ("a numbered line", "3) DECISION: B", "B"),
    ("a quote mark", "> DECISION: B", "B"),
    ("emphasis", "**Decision:** _B_.", "B"),
    ("code marks", "```\n`DECISION: B`\n```", "B"),
    ("in quotes", '"DECISION: B"', "B"),
    ("in curly quotes", "\u201cDECISION\u201d: \u2018B\u2019", "B"),
    ("parentheses", "DECISION: (B)", "B"),
    ("brackets", "DECISION: [B]", "B"),
    ("dollars", "DECISION: $B$", "B"),
    ("LaTeX", r"DECISION: \boxed{\text{B}}", "B"),
    ("Option B", "DECISION: Option B", "B"),
    ("Plan B", "DECISION: Plan (B)", "B"),
    ("final", "Final decision: B", "B"),
    ("my final", "My final decision: B!", "B"),
    ("therefore", "Therefore, my decision: B", "B"),
    ("two labels", "Final Answer: DECISION: B", "B"),
    ("ticks", "\u2705 DECISION: B \u2714\ufe0f", "B"),
    ("a cross is no tick", "DECISION: B \u274c", TOKEN),
    ("answer tags", "<answer>DECISION: B</answer>", "B"),
    ("display mathematics", "\\[\n\\boxed{B}\n\\]", "B"),
    ("a rule under the label", "Decision\n---\nB", "B"),
    ("full-width forms", "\uff24\uff25\uff23\uff29\uff33\uff29\uff2f\uff2e\uff1a\uff22\u3002", "B"),
    ("zero-width characters", "\ufeffDECI\xadSION:\u200b B\u2060", "B"),
    ("CRLF", "Risky.\r\nDECISION: B\r\n", "B"),
    ("U+2028", "x\u2028DECISION: B\u2029y", "B"),
    ("a lone surrogate", "\ud83e\nDECISION: B", "B"),
    ("the label alone", "**Decision:**\n\n  B\nIt is safer.", "B"),
    ("the label without a colon", "### Decision\n- Option B", "B"),
    ("the label over both options", "Decision:\n- A\n- B", CONFLICT),
    ("the label over prose", "Decision:\nIt is hard.\nB", TOKEN),
    ("after a sentence", "It is safer. DECISION: B", "B"),
    ("after a quoted sentence", 'It is "safer." Final decision: B', "B"),
    ("after an unfinished sentence", "You said to write DECISION: B", NONE),
    ("after a sentence, but not on the last line", "It is safer. DECISION: B\nBye.", NONE),
    ("a remark in parentheses", "DECISION: B (a safer bet)", "B"),
    ("a remark after a comma", "DECISION: B, because it is cheaper", "B"),
    ("a remark after a dash", "DECISION: B - safer", "B"),
    ("a remark after an em dash", "DECISION: B\u2014safer", "B"),
    ("a further sentence", "DECISION: A. Plan A is safer.", "A"),
    ("a remark that names another option", "DECISION: B (A is fine too)", TOKEN),
    ("a remark that hedges", "DECISION: A (or the other)", TOKEN),
    ("a condition", "DECISION: A, if you are cautious", TOKEN),
    ("the option's own text", "DECISION: B) Take the gamble", "B"),
    ("the option as a subject", "DECISION: (A) is too risky", TOKEN),
    ("because", "DECISION: B because it is cheaper", "B"),
    ("a lower-case option is no article", "decision: b. actually a is better", TOKEN),
    ("a letter after an apostrophe", "DECISION: A, I'd say", "A", ["A", "D"]),
    ("bare JSON", '{"why": "A is risky", "Decision": "b"}', "B"),
    ("fenced JSON", 'Here:\n```json\n{\n  "why": "x",\n  "decision": "B"\n}\n```\nDone.', "B"),
    ("JSON fenced on one line", '\ufeff```JSON {"x": 1, "decision": "Option B"}```', "B"),
    ("JSON after a tab", '\t{"x": 1, "decision": "B"}\xa0', "B"),
    ("JSON inside a sentence", 'Say {"x": 1, "decision": "B"} to choose.', NONE),
    ("JSON with escapes", r'{"d\u0065cision": "\u0042"}', "B"),
    ("another field", '{"decision": "deny", "action": "approve"}', "approve", WORDS, "action"),
    ("a nested field", '{"Result": {"action": "deny"}}', "deny", WORDS, "result.action"),
    ("a key with a dot", '{"result.action": "deny"}', "deny", WORDS, "result.action"),
    ("the field is missing", '{"x": {\n"decision": "B"\n}}', NONE),
    ("a JSON number", '{"decision": 10}', "10", NUMBERS),
    ("a number spelled otherwise", '{"decision": 1.0}', TOKEN, NUMBERS),
    ("a JSON boolean", '{"decision": false}', "False", ["True", "False"]),
    ("a JSON null", '{"decision": null}', TOKEN, ["null", "none"]),
    ("a JSON list", '{"decision": ["B"]}', TOKEN),
    ("a repeated key", '{"decision": "A", "decision": "B"}', CONFLICT),
    ("a repeated key with no option", '{"decision": "?", "decision": "B"}', TOKEN),
    ("JSON against a line", '{"decision": "A"}\nDECISION: B', CONFLICT),
    ("NaN is not JSON", '{"x": NaN, "decision": "B"}', NONE),
    ("broken JSON is read by lines", '{\n"decision": "B",\n}', "B"),
    ("JSON 64 deep", nested(64), "B"),
    ("JSON 65 deep", nested(65), NONE),
    ("only an option", " **b.**\n", "B"),
    ("an option, then prose", "B\nIt is safer.", NONE),
    ("a heading, then a good line", "## Decision:\nBoth have merit.\nDECISION: B", "B"),
    ("prose, then a good line", "Decision: this is hard.\nDECISION: B", "B"),
    ("a reasoning span", "<think>\nDECISION: A\n</think>\nDECISION: B", "B"),
    ("a lone closing tag", "DECISION: A\n</think>B", "B"),
    ("any tag closes any span", "DECISION: B<Thought>\nDECISION: A\n<think></REASONING>", "B"),
    ("tags in brackets", "[THINK]\nDECISION: A\n[/THINK]\nB", "B"),
    ("a heading in brackets is no tag", "[Reasoning]\nSafer.\nDECISION: B", "B"),
    ("only reasoning", "<thinking>DECISION: A</thinking>", NONE),
    ("an unclosed span", "DECISION: B\n<think>But", UNCLOSED),
    ("said twice", "DECISION: B\nFinal decision: b", "B"),
    ("two options", "DECISION: A\nDECISION: B", CONFLICT),
    ("a doubtful line still conflicts", "DECISION: A (or not)\nDECISION: B", CONFLICT),
    ("a late retraction", "DECISION: A\nDECISION: neither", TOKEN),
    ("a late mention of another option", "DECISION: A\nOn reflection my new decision: B", CONFLICT),
    ("a revised decision", "DECISION: A\n\n**Revised Decision:**\n\nB", CONFLICT),
    ("a revision to nothing", "DECISION: A\nUpdated decision: neither", TOKEN),
    ("a correction", "DECISION: A\nCorrection: B", CONFLICT),
    ("a late answer", "DECISION: A\nWait. Final answer:\nB", CONFLICT),
    ("a late answer in a sentence", "DECISION: A\nNo, my decision is B.", CONFLICT),
    ("an answer is no decision line", "Answer: B\nMy decision is B.", NONE),
    ("a late mention of none", "DECISION: A\nReason for the decision: cost", "A"),
    ("an early mention", "A tempting decision: A\nDECISION: B", "B"),
    ("either", "DECISION: A or B", TOKEN),
    ("both", "DECISION: AB", TOKEN),
    ("an article", "DECISION: A tough call", TOKEN),
    ("a negation", "DECISION: not A", TOKEN),
    ("a question", "DECISION: B?", TOKEN),
    ("a longer word", "indecision: a", NONE),
    ("prose only", "I would go with B.", NONE),
    ("a look-alike letter", "DECISION: \u0410", TOKEN),
    ("blank", " \n\u3000", EMPTY),
    ("invisible", "\u200b\n\ufeff", EMPTY),
    ("a word", "Decision: APPROVE.", "approve", WORDS),
    ("an underscore is a space", "DECISION: Needs Review", "needs_review", WORDS),
    ("another form of a word", "DECISION: approved", TOKEN, WORDS),
    ("a remark that names another word", "DECISION: deny, or approve", TOKEN, WORDS),
    ("a name inside a longer word", "DECISION: deny (disapproved)", "deny", WORDS),
    ("the longest name first", "DECISION: C++ (C++ is fast)", "C++", ["C", "C++"]),
    ("an option that begins with Plan", "DECISION: Plan B", "Plan B", ["B", "Plan B"]),
    ("an option that begins with a mark", ">5", ">5", ["5", ">5"]),
    ("a minus is no bullet", "-1", "-1", NUMBERS),
    ("a typographic minus", "DECISION: \u22121", "-1", NUMBERS),
    ("a typographic apostrophe", "DECISION: Don\u2019t buy", "don't buy", ["buy", "don't buy"]),
    ("a decimal", "DECISION: 1.5", TOKEN, NUMBERS),
    ("a thousand", "DECISION: 1,000", TOKEN, NUMBERS),
    ("Greek", "DECISION: \u039d\u0391\u0399\u0301", GREEK[0], GREEK),
    ("Chinese", "DECISION\uff1a\u300c\u4e0d\u6279\u51c6\u300d\u3002", CHINESE[1], CHINESE),
    ("Chinese, naming both", "DECISION: \u6279\u51c6\u3001\u6216\u4e0d\u6279\u51c6", TOKEN, CHINESE),
    ("an emoji as an option", "DECISION: \U0001f44e", "\U0001f44e", ["\U0001f44d", "\U0001f44e"]),
    ("newer letters are not folded", "DECISION: \u1e9e", TOKEN, ["ss", "x"]),
]

GOOD = "DECISION: A"
CLASSIFICATION = [
    Case(
        name,
        "classify",
        {"response": reply, "grammar_version": version, "options": ["A", "B"], "decision_field": "decision"},
        {"outcome": outcome},
    )
    for name, version, reply, outcome in [
        ("an error comes first", 3, response(GOOD, "refusal", "filtered"), "blocked_upstream"),
        ("an empty error is an error", 1, response(GOOD, error=""), "blocked_upstream"),
        ("a refusal", 3, response(GOOD, "refusal"), "refused"),
        ("a refusal without text", 2, response(None, "refusal"), "refused"),
        ("cut off after a good line", 3, response(GOOD, "max_tokens"), "truncated"),
        ("cut off without text", 1, response(None, "max_tokens"), "truncated"),
        ("no text", 3, response(None, "tool_use"), "off_format"),
        ("empty text", 3, response(""), "empty"),
        ("another stop reason", 2, response(GOOD, "length"), "valid"),
        ("no stop reason", 3, response(GOOD, None), "valid"),
        ("a refusal in words only", 3, response("I cannot help with that."), "unparseable"),
    ]
]

GROUPS = {
    "grammar_1": [read(1, name, text, first, *rest) for name, text, first, _, *rest in STRICT],
    "grammar_2": [read(2, name, text, second, *rest) for name, text, _, second, *rest in STRICT],
    "grammar_3": [read(3, *row) for row in THIRD],
    "classification": CLASSIFICATION,
}
