"""Model-written replies, and what grammar 5 must read in each, beyond grammar 4's cases. None is no decision."""

from .grammar_4_cases import kind

LETTERS = "A,B,C,D,E,F,G,H,I,J"

# fmt: off
CASES = [
    *kind("a numbered step", LETTERS, {
        "D": [
            "a) First find the mass.\nThe answer is (D).", "I. It holds.\nII. It fails.\nThe answer is (D).",
            "d) Paris", "D) Paris is the capital.",
        ],
        "I": ["I. Paris"],
        None: [
            "a) First find the mass. It is 2 kg.", "I. The first claim holds.\nII. The second does not.",
            "A) Paris.\nThe answer is (D).",
        ],
    }),
    *kind("small letters", "a,b", {"a": ["a) It is cheaper."]}),
    *kind("a formula", LETTERS, {
        "C": ["The answer is C (20 ways).", "The answer is (C)(20 ways)."],
        None: ["The answer is C(6, 3) = 20.", "$\\boxed{d(x) + d(y)}$ = 1"],
    }),
    *kind("an unread claim", LETTERS, {
        "B": [
            "If the answer is A, the sum is off.\nThe answer is (B).", "The answer is (B).\nThe answer is based on it.",
            "Verdict: B\nThe answer is not complete.", "It says that the answer is (A).\nVerdict: B",
        ],
        None: [
            "Rounding, the answer is (A).\nThe answer is (B).", "The answer is (B).\nThe answer is none of the above.",
            "The answer is (B).\nThe answer is probably C.", "Answer:\nB\nOn the whole the answer is 42.",
        ],
    }),
    *kind("a sign or a bullet", "-1,0,1", {"1": ["+ 1"], "0": ["- 0"], "-1": ["- -1"], None: ["- 1", "Score:\n- 1"]}),
    *kind("a conclusion", LETTERS, {
        "B": [
            "Final Answer: The answer is (B).", "Only one fits, so the correct answer is (B).",
            "The sum is $x = 4$ The answer is (B).", "Therefore, among A through D, the answer is B.",
            "It is not even, so the answer is B.",
        ],
        None: [
            "If it is even, so is its square, so the answer is B.", "Therefore, if x is odd, the answer is B.",
            "Student: The answer is (B).", "He said it is even, so the answer is B.", "For odd x, the answer is B.",
            "It is even, so the answer is B?", "It is even, so the answer is B or C.", "Answer: A, so the answer is B.",
            "Verdict: A, so the answer is weak and B wins.",
        ],
    }),
    *kind("the prompt's lead-in", "Yes,No", {
        "No": ["So the answer (Yes or No) is No.", "It is late. So the answer (Yes or No) is: No"],
        None: ["So the answer (Yes or No) is", "The answer (Yes) is No."],
    }),
    *kind("an article or a pronoun", LETTERS, {
        "B": ["The answer is (B). A tax lowers demand.", "The answer is B because I checked.", "Answer: B. I'm sure."],
        None: ["Answer: B. A could be right.", "Answer: B. I fits too.", "Answer: B, then A by far.", "Answer: B, I"],
    }),
    *kind("an end token", LETTERS, {"B": ["The answer is (B).<EOS_TOKEN>", "B</s>"], None: ["<s>B</s>"]}),
    *kind("a tie", "A>B,A=B,B>A", {
        "A=B": ["My final verdict is: Tie [[A=B]]"], "A>B": ["Assistant A is slightly better [[A>B]]"],
        None: ["It is not a tie [[A=B]]"],
    }),
    *kind("a rating", "1,2,3,4,5,6,7,8,9,10", {
        "9": ["It is clear, earning a rating of [[9]].", "1. The score is 9."],
        None: ["It does not earn a rating of [[9]].", "A rating of [[9]] would be too high."],
    }),
    *kind("another language", LETTERS, {
        "C": ["Antwort: C", "Réponse : C", "答案\uff1aC", "**Antwort:** C) Berlin", "Respuesta:\nC"],
        None: ["Antwort: C, wenn es regnet", "Antwort: C\nAntwort: keine", "Antwort: C\nAnswer: B"],
    }),
    *kind("a ground", "approve,deny", {
        "deny": ["deny (not eligible)", "Decision: deny (not covered by the policy)"],
        None: ["approve (not eligible)", "deny (not chosen)", "deny (not sure)", "deny (not)"],
    }),
]
# fmt: on
