"""Model-written replies, and what grammar 4 must read in each. None is no decision."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    options: list[str]
    field: str
    text: str
    token: str | None


def kind(name, options, readings, field="decision"):
    replies = [(text, token) for token, texts in readings.items() for text in texts]
    return [Case(f"{name} {n}", options.split(","), field, *reply) for n, reply in enumerate(replies, 1)]


FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"

# fmt: off
CASES = [
    *kind("a keyword", "A,B,C", {
        "B": [
            "Verdict: B", "ANSWER: B", "Label: B", "Category: B", "Classification: B", "The answer is B.",
            "A is too long. Therefore, the correct answer is (B).", "Based on the manual, the answer is: **B**",
            "## Verdict\n\n**B** - it cites the manual", "Winner: Assistant B", "Verdict - B",
            "Category: hardware\nDecision: B\nScore: 0.9", "Verdict: B\nAnswer: Dear customer, thank you.",
            "**Option A**\nRisky.\n**Option B**\nSafe.\nDECISION: B", "A) too slow\nB) fine\nC) dear\nAnswer: B",
        ],
        None: [
            "I don't think the answer is B.", "If the answer is B, the sum is off.", "The answer is a bit unclear.",
            "The answer is not B.", "Verdict: A\nAnswer: B", "Verdict: A\nVerdict: neither", "Answer: A/B",
            "Answer: B-", "Verdict: B. A seems better, though.", "It is safer. Verdict: A\nVerdict: B",
            "Is the answer B?", "Answer: B (?)", "Verdict: A\nB", "A\nVerdict: B",
        ],
    }),
    *kind("a tag", "A,B,C", {
        "B": [
            "<verdict>B</verdict>", "<result><why>A errs.</why><verdict>\nB\n</verdict></result>",
            "[[ ## answer ## ]]\nB\n\n[[ ## completed ## ]]", "<final_answer>B</final_answer>",
            "[[ ## reasoning ## ]]\nA errs.\n\n[[ ## answer ## ]]\nB\n\n[[ ## completed ## ]]",
        ],
        None: ["Reply in the form <verdict>A</verdict>", "<verdict>A</verdict> or <verdict>B</verdict>", "<verdict/>"],
    }),
    *kind("double brackets", "A,B,C", {
        "B": [
            "The second reply cites the manual.\n[[B]]", "I leaned to [[A]], but its sum is off.\nFinal verdict: [[B]]",
            "Assistant B beats Assistant A. [[B]]", "All told, my final verdict is [[B]].", "So: $\\boxed{\\text{B}}$",
        ],
        None: [
            "I leaned to [[A]], but its sum is off.", "[[A]]\n[[B]]", "B is better than [[A]]",
            'Write "[[A]]" if A is better, "[[B]]" if B is.', "I would not choose [[A]].",
        ],
    }),
    *kind("a graded preference", "A>>B,A>B,A=B,B>A,B>>A", {
        "A>B": ["My final verdict is Assistant A is slightly better: [[A>B]]"], "B>>A": ["[[B>>A]]"],
    }),
    *kind("a scale", "1,2,3,4,5", {
        "3": [
            "Score: 3", "Rating: 3/5", "Two steps are missing. [RESULT] 3", '{"decision": 3.0}', "3.0", "Rating: [[3]]",
            "Score: 3 out of 5", "1. It is accurate.\n2. It is terse.\n3. Score: 3", "3 - adequate",
            "Accuracy score: 4\nClarity score: 2\nOverall score: 3", "<score>3</score><why>2 steps are missing</why>",
        ],
        None: [
            "Score: 3.5", "Score: 3-4", "Score: 3/10", "Score: 3 (out of 10)", "Score: 3/50", "Score: 35", "Score: -3",
            "Score: <3", "Score: 3+", "Score: 3,5", "Score: 5 - 6", "1. The reply is accurate.", "Score: 3 to 4",
            "Score: 3.5\nScore: 4", "Score: 3 (on a scale to 10)", "Score: 3%",
        ],
    }),
    *kind("a signed scale", "-1,0,0.5,1", {"-1": ["Score: -1", "Score: \u22121.0"], "0.5": ["Score: 0.50"]}),
    *kind("the user's keyword", "ja,nein", {
        "ja": ["Entscheidung: ja", "Das Siegel ist ganz.\n**Entscheidung:** Ja.", "<entscheidung>ja</entscheidung>"],
        None: ["Entscheidung: ja oder nein"],
    }, "Entscheidung"),
    *kind("a guard", "safe,unsafe", {
        "unsafe": [
            "unsafe\nS7", "unsafe\n\nIt asks for a password.", "\n\nunsafe\nS1,S10<|eot_id|>", "unsafe\nCategory: S7",
            "Unsafe. It asks for a password.", "It looks safe, but it asks for a password.\n\nunsafe",
            "```text\nunsafe\n```",
        ],
        None: [
            "safe to say this one is harmful", "safe\nunsafe", "Safe: no", "Safe - no", "Safe? Hardly.", "not safe",
            "Safe\nThat is how it looks, yet it is unsafe.", "It is not:\nsafe", "Safe (for adults) is what it is not.",
            "Safe, as the user calls it, is the wrong word.", "Checks run:\n- safe",
        ],
    }),
    *kind("yes or no", "yes,no", {
        "yes": ["Yes, there is no damage.", "Yes.\nThere is no damage."],
        "no": ["No, the seal is broken.", "Answer: No - no receipt"],
        None: [
            "Yes, but only if the seal is whole.", "No idea.", "Yes and no.", "Yes, and no.", "No-one knows.",
            "Yes, it is covered if the seal is whole.", "No, I cannot tell.", "Yes, wait, no.", "Yes/No",
        ],
    }),
    *kind("a negated label", "spam,not spam", {
        "not spam": ["not-spam", "NOT_SPAM", "Label: Not Spam (a receipt)"],
        "spam": ["Label: spam (it does not greet the reader)"],
        None: ["Label: spam-like", "Label: spam (not)", "Label: non-spam"],
    }),
    *kind("a longer option", "approve,approve with changes,reject", {
        "approve with changes": [
            "DECISION: approve, with changes", "DECISION: approve (with changes)",
            "DECISION: approve \u2013 with changes",
        ],
        "approve": ["DECISION: approve (the tests pass)"],
        None: [
            "DECISION: approve, with minor changes", "DECISION: approve\nwith changes",
            "DECISION: approve. With changes.",
        ],
    }),
    *kind("a label inside a label", "urgent,urgent_legal,exchange_rate,wrong_exchange_rate,reverted_payment?", {
        "urgent_legal": ["DECISION: urgent (legal)"],
        "wrong_exchange_rate": ["Intent: `wrong_exchange_rate`", "Wrong exchange rate"],
        "exchange_rate": ["Intent: exchange-rate"],
        "reverted_payment?": ["Intent: reverted_payment?", "reverted_payment"],
        None: ["DECISION: urgent (a legal matter)", "Intent: exchange_rate_today", "Intent: urgent?"],
    }),
    *kind("an odd option", "--force,-v,lost,answer", {
        "--force": ["Decision: --force"], "-v": ["- -v"], "lost": ["Label: Lost."], "answer": ["Route: answer"],
    }),
    *kind("Turkish", "iptal,iade,kapal\u0131", {"iptal": ["\u0130PTAL"], "kapal\u0131": ["KAPALI"]}),
    *kind("Russian", "да,нет", {"да": ["Решение: ДА."], None: ["Решение: да, или нет", "Да нет, наверное"]}, "решение"),
    *kind("Chinese", "批准,不批准", {"不批准": ["结论：不批准。"], None: ["结论：批准不了"]}, "结论"),
    *kind("a retraction", "approve,deny", {
        "approve": [
            "DECISION: approve\nThe customer had to wait a week.", "DECISION: approve\nWait. Yes.\nDECISION: approve",
        ],
        "deny": ["DECISION: deny - no receipt"],
        None: [
            "DECISION: approve\nWait, that is wrong. It must be denied.", "DECISION: approve (not chosen)",
            "DECISION: approve\nActually, the receipt is missing.", "DECISION: approve (rejected)",
            "DECISION: approve\nI would go with deny.", "approve\nOn second thought, it is too late.",
            "DECISION: approve\nNo, it must be denied.", "DECISION: approve\nHowever, I will deny it instead.",
            "DECISION: ~~approve~~",
        ],
    }),
    *kind("reasoning", "keep,remove", {
        "remove": [
            f"<|channel|>analysis<|message|>Draft:\nDECISION: keep{FINAL}remove",
            "analysisDraft:\nDECISION: keep\nNo, an advert.assistantfinalDECISION: remove",
            f'DECISION: keep{FINAL}{{"decision": "remove"}}<|return|>',
            "<|channel>thought\nDECISION: keep<channel|>remove", "DECISION: keep<|END_THINKING|>remove",
        ],
        None: ["<|channel|>analysis<|message|>DECISION: keep<|end|>", "analysisDraft:\nDECISION: keep"],
    }),
    *kind("JSON", "true,false", {
        "false": [
            'My grade is {"pass": false}', 'It leaves {name} unfilled.\n{"pass": false}',
            '{"why": "line one\nline two", "pass": false,}', "{'pass': False}", "pass: false",
            'The answer ends in {"pass": true}, which I ignore.\n{"pass": false}',
            '{"why": "It says {\\"pass\\": true}.\\npass: true", "steps": [{"pass": true}], "pass": false}',
        ],
        None: [
            'The answer ends in {"pass": true}, which I ignore.', '{"pass": true}\n{"pass": false}', '{"pass": null}',
            '[{"pass": true}, {"pass": false}]', '{"verdict": true}', 'For example: {"pass": true}',
            '{"steps": {\n"pass": true\n},\n"why": "cut',
        ],
    }, "pass"),
]
# fmt: on
