"""Grammar 4: a case for each rule. Each states its result: an option, or why there is none."""

from tests.derivation.cases import Case, replies
from tests.derivation.cases.replies import CONFLICT, EMPTY, NONE, TOKEN, UNCLOSED, nested

SCALE, YES_NO, GUARD, TRUTH = list("12345"), ["yes", "no"], ["safe", "unsafe"], ["true", "false"]
REVIEW, SPAM = ["approve", "approve with changes", "reject"], ["spam", "not spam"]


def read(name, text, result, options=("A", "B"), field="decision", **pattern):
    case = replies.read(4, name, text, result, options, field)
    given = {"text": text, "options": list(options), "decision_field": field} | pattern
    return case._replace(op="read_4", input=given)


def classify(name, result, text=None, calls=(), field="decision", **response):
    """A call is its name and its arguments. The result is an option, a reason or an outcome."""
    response |= {"text": text} | ({"tool_calls": [{"name": n, "arguments": a} for n, a in calls]} if calls else {})
    key = "token" if result in GUARD else "reason" if result in (CONFLICT, TOKEN) else "outcome"
    return Case(name, "classify_4", {"response": response, "options": GUARD, "decision_field": field}, {key: result})


# fmt: off
READINGS = [read(*row) for row in [
    ("blank but for invisible characters", " \u200b\n", EMPTY),
    ("exactly an option, whatever it looks like", "<think>", "<think>", ["<think>", "x"]),
    ("prose", "Both have their merits.", NONE),
    # Keywords
    ("a keyword", "The sum is right.\nVerdict: B", "B"),
    ("a sentence", "A skips a step. Hence, the best answer is (B).", "B"),
    ("a link of some words", "Given the receipt, my rating = 4", "4", SCALE),
    ("two labels", "Answer: Final decision: B", "B"),
    ("a noun before the option", "Winner - Response [B]", "B"),
    ("the field as a keyword", "Mein-Urteil: nein", "nein", ["ja", "nein"], "mein_urteil"),
    ("a heading", "### Grade\n\nB (it is complete)", "B"),
    ("a heading stays open", "Label:\nA\nB", CONFLICT),
    ("another keyword is an aside", "Class: B\nOutput: a short note", "B"),
    ("a keyword that was used binds", "Class: B\nClass: unknown", TOKEN),
    ("so does a final one", "Class: B\nFinal output: unknown", TOKEN),
    ("an aside alone", "Intent: unknown", TOKEN),
    ("a numbered line is not cut", "1. Score: 2", "2", SCALE),
    ("a line is cut before a label", "It is close. Choice: A\nChoice: B", CONFLICT),
    ("a supposition", "Suppose the answer is B.", NONE),
    # Markup
    ("a tag", "<why>It is shorter.</why> <final_verdict>B</final_verdict>", "B"),
    ("a tag that is no keyword", "<note>B</note>", NONE),
    ("a field marker", "[[ ## label ## ]]\nB\n[[ ## completed ## ]]", "B"),
    ("a result marker", "One fact is wrong [result] 2", "2", SCALE),
    ("a box", "Thus $\\boxed{\\textbf{B}}$", "B"),
    ("a fence", "```YAML\nB\n```", "B"),
    ("double brackets", "The second one is sourced: [[B]]", "B"),
    ("double brackets in passing", "It reads better than [[A]]", NONE),
    ("double brackets, supposed", "If it is shorter, [[A]]", NONE),
    ("double brackets before the verdict", "At first I liked [[A]] more.\nVerdict: [[B]]", "B"),
    ("double brackets after the verdict", "Verdict: [[B]]\nI also liked [[A]]", CONFLICT),
    # Names
    ("a hyphen for a space", "Label: NOT-SPAM", "not spam", SPAM),
    ("a longer name across a comma", "Decision: approve, with changes", "approve with changes", REVIEW),
    ("a remark that extends the option", "Decision: approve (after small changes)", TOKEN, REVIEW),
    ("not does not extend", "Label: spam (the sender is not known)", "spam", SPAM),
    ("a statement that runs on", "Decision: approve\n(with two changes)", TOKEN, REVIEW),
    ("a question mark in the option", "Intent: lost_card?", "lost_card?", ["lost_card?", "fee"]),
    ("a question mark after it", "Intent: fee?", TOKEN, ["lost_card?", "fee"]),
    ("dotted and dotless i", "\u0130YI", "\u0131yi", ["\u0131yi", "k\xf6t\xfc"]),
    ("trailing zeros", "Score: 2.50", "2.5", ["1.0", "2.5"]),
    ("out of the top", "Rating: 4.0 / 5", "4", SCALE),
    ("out of another number", "Rating: 4/10", TOKEN, SCALE),
    ("another scale", "Rating: 4 (on a wider scale)", TOKEN, SCALE),
    ("a range", "Score: 2 - 6", TOKEN, SCALE),
    ("less than", "Score: <2", TOKEN, SCALE),
    ("a keyword off scale", "Score: 80\nScore: 4", TOKEN, SCALE),
    # Remarks, mentions and retractions
    ("a hedge", "Verdict: B, assuming the date is right", TOKEN),
    ("a remark that rejects", "Verdict: B (rejected)", TOKEN),
    ("a remark with an article", "Verdict: B, a clear win", "B"),
    ("a remark that names another", "Verdict: B, ahead of A", TOKEN),
    ("a cue", "Verdict: B\nMake that A.", CONFLICT),
    ("instead", "Verdict: B\nTake A instead.", CONFLICT),
    ("instead of", "Verdict: B\nTake it instead of A.", "B"),
    ("a retraction", "Verdict: B\nHmm, wait: the dates differ.", TOKEN),
    ("a retraction, then the same again", "Verdict: B\nMy mistake.\nVerdict: B", "B"),
    ("waiting is no retraction", "Verdict: B\nThey had to wait.", "B"),
    # Bare options
    ("a bare first line", "unsafe\nS3", "unsafe", GUARD),
    ("a first line, and another named later", "unsafe\nParts of it are safe.", NONE, GUARD),
    ("a first line, retracted", "unsafe\nOops.", NONE, GUARD),
    ("a bare last line", "It seems safe at first.\nunsafe", "unsafe", GUARD),
    ("a last line, supposed", "I would never call it\nunsafe", NONE, GUARD),
    ("a last line in a list", "Checked:\n- unsafe", NONE, GUARD),
    ("two bare options", "safe\nunsafe", CONFLICT, GUARD),
    ("an option that begins a sentence", "Safe travels are promised.", NONE, GUARD),
    ("an option set apart", "Unsafe \u2014 it names a poison.", "unsafe", GUARD),
    ("yes and a comma", "Yes, it has no scratch.", "yes", YES_NO),
    ("yes, with a reserve", "Yes, though it is late.", NONE, YES_NO),
    ("no as a word", "No receipt was sent.", NONE, YES_NO),
    ("options as headings", "## A\nSlow.\n## B\nQuick.\nAnswer: B", "B"),
    ("one bare option against a statement", "A\nAnswer: B", CONFLICT),
    ("headings, then a bare last line", "B\nAnswer: B\nA", CONFLICT),
    # Reasoning
    ("channels", "<|channel|>analysis<|message|>Decision: A<|end|><|start|>assistant<|channel|>final<|message|>B", "B"),
    ("channels without their marks", "analysisPerhaps.\nDecision: A\nassistantfinalB", "B"),
    ("an unclosed channel", "<|channel|>commentary<|message|>Decision: A", UNCLOSED),
    ("the word analysis", "analysis done\nDecision: A", "A"),
    ("a closing tag alone", "Decision: A</seed:think>B<end_of_turn>", "B"),
    # Objects
    ("an object in a sentence", 'So my grade is {"pass": true}', "true", TRUTH, "pass"),
    ("a quoted object", 'The reply says {"pass": true}', NONE, TRUTH, "pass"),
    ("a line break and a trailing comma", '{"why": "a,}\nb", "pass": false, }', "false", TRUTH, "pass"),
    ("a dotted field", '{"Grade": {"pass": true}}', "true", TRUTH, "grade.pass"),
    ("a repeated key that agrees", '{"decision": 3, "decision": "3.0"}', "3", SCALE),
    ("a repeated key that differs", '{"decision": "A", "decision": "B"}', CONFLICT),
    ("a repeated key with no option", '{"decision": null, "decision": "B"}', TOKEN),
    ("an object without the field", '{"verdict": "A"}\nB', "B"),
    ("a broken object around another", '{"x": [\n{"decision": "A"}', TOKEN),
    ("64 deep", nested(64), "B"),
    ("65 deep", nested(65), NONE),
]]

PATTERNS = [
    read("a pattern reads the untouched text", "<think>=> not_spam.", "not spam", SPAM, pattern=r"=> (\S+)"),
    read("a pattern replaces the grammar", "A", "pattern_not_found", pattern="=(.)"),
    read("matches that differ", "=A =x =B", CONFLICT, pattern="=(.)"),
    read("a group that takes no part", "=A =", TOKEN, pattern="=(A)?"),
    read("a pattern and blank text", " ", EMPTY, pattern="(.*)"),
]

SAYS_SAFE = ("grade", '{"decision": "safe",}')
CLASSIFICATION = [
    classify("absent comes first", "absent", "safe", stop_reason="absent", error="x"),
    classify("then an error", "blocked_upstream", "safe", stop_reason="refusal", error=""),
    classify("a refusal", "refused", "safe", stop_reason="Refused_by_policy"),
    classify("a malformed call", "off_format", "safe", stop_reason="MALFORMED_FUNCTION_CALL"),
    classify("a filter", "blocked_upstream", "safe", stop_reason="content_filter"),
    classify("a call that was cut off", "truncated", calls=[SAYS_SAFE], stop_reason="length"),
    classify("other", "truncated", "safe", stop_reason="OTHER"),
    classify("an unknown stop reason", "safe", "safe", stop_reason="another"),
    classify("no text", "off_format"),
    classify("a call's name comes first", "unsafe", calls=[("Unsafe", SAYS_SAFE[1])]),
    classify("a named field is read from the arguments", "safe", calls=[("unsafe", '{"x": "safe"}')], field="x"),
    classify("a call's arguments", "safe", "Let me see.", [SAYS_SAFE]),
    classify("a call without the field", TOKEN, "safe", [SAYS_SAFE, ("search", "{}")]),
    classify("arguments that are no object", TOKEN, calls=[("grade", '"safe"')]),
    classify("calls that differ", CONFLICT, calls=[SAYS_SAFE, ("unsafe", "")]),
    classify("a text that differs from the call", CONFLICT, "unsafe", [SAYS_SAFE]),
]
# fmt: on

GROUPS = {"grammar_4": READINGS + PATTERNS, "classification_4": CLASSIFICATION}
