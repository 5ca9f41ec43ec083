"""The expressions of SPEC section 13.1 that depend on neither the options nor the field."""

from tests.derivation.grammar import CLOSE, LETTER, QUOTES


def whole(words):
    return f"(?<!{LETTER})(?:{words})(?!{LETTER})"


NUMBER = r"[-+]?[0-9]+(\.[0-9]+)?"
DASH = r"[\u2013\u2014]"
GAP = rf"(?: ?[,:;(\[] ?| ?{DASH} ?| -+ |[ -])"
OPEN = rf"(?:[{QUOTES} (\[{{$\\\u3010]|<(?! ?[0-9])|<(?=[0-9]+>))"
MARK = rf"(?:{OPEN}|[#\u2022]|>(?![0-9])|[-+](?![0-9])|[0-9]{{1,3}}[.)] )"
END = rf"(?:{CLOSE}|[.!;\u00b7])*"
NOUN = f"(?:(?:option|plan|choice|response|assistant|output) {OPEN}{{0,16}}?)??"
SETOFF = rf"{END}(?:\Z|[(\[]|{DASH}|[,:](?![0-9])| -+ |[.!;)\]] | (?:because|since) )"
FOLLOWS = " (?!(?:is|was|would|or|and|if|instead)(?![a-z]))[a-z]"
ITEM = r"[-+#>\u2022]+ |[0-9]+[.)] "
WORD = r"[^ -/:-@\[-`{-~\u2013\u2014]+"
KEYWORDS = (
    "decision|verdict|answer|label|category|classification|class|score|rating|grade|result|choice|judgment|judgement"
    "|winner|intent|sentiment|route|prediction|output"
)
LINK = (
    "(?:(?:so|thus|therefore|hence|overall|in conclusion|in summary),? "
    "|(?:based on|given|after|considering) [^,.:]{1,80}, )"
)
BEFORE_KEY = f"{LINK}?(?:(?:my|the) )?(?:(final|revised|corrected|updated) |(?:correct|best|overall|total|predicted) )?"
CHOOSING = (
    "(?:i (?:choose|pick|select|mean|meant)|go with|should be|must be|make that|(?:change (?:it|that)|switch) to) "
)
INTRO = (
    rf"(?:\A|(?:[.!?:,=>#-]|{DASH}){CLOSE}{{0,16}}|{whole('is|so|thus|therefore|hence|choose|pick|select|json')})"
    rf"{OPEN}{{0,16}}\Z"
)
SUPPOSE = "n't|" + whole(
    "not|never|cannot|if|unless|whether|or|maybe|perhaps|example|format|says|said|wrote|claims|contains"
    "|wrong|worse|worst|avoid|initial|initially|draft"
)
HEDGING = whole(
    "or|if|unless|is|would|not|never|but|however|only if|only when|except|provided|assuming|as long as|pending"
    "|subject to|depending|otherwise|maybe|perhaps|possibly|tentative|tentatively|ruled out|out of"
)
HEDGE = rf"[^0-9a-z]*?\?|[^0-9a-z]*(?:{whole('no|false|rejected|wrong|incorrect|draft|n/a')}[^0-9a-z]*\Z|{HEDGING})"
SCALE = r"\A[^0-9a-z]*(?:to )?[0-9]|scale|out of"
APART = rf"[.!;)] | -+ | ?{DASH}| \([^()]*\)[.!]?\Z|,? (?:because|since) "
RESERVE = r"\?|\A\) (?:does|has|was|seems|fails) |" + whole(
    "but|if|unless|however|although|though|provided|depends|as long as|unsure|not sure|i (?:can't|cannot|don't)"
)
RETRACT = (
    rf"\Ano[,!]|(?:\A[^0-9a-z]{{0,16}}|(?:[.!?,;(-]|{DASH}) ?)(?:(?:but|hmm|oh|no),? )?"
    rf"(?:(?:wait|hold on|correction)(?: ?(?:[,.!:\u2026-]|{DASH})| no(?!{LETTER})|\Z)|{whole('actually|oops')})|"
) + whole(
    "on (?:second thoughts?|(?:further )?reflection)|scratch that|never mind|my mistake|i was wrong"
    "|i made (?:a mistake|an error)|i take (?:that|it) back|i retract|changed? my (?:mind|answer|decision|verdict)"
    "|let me (?:reconsider|correct|revise)|(?:ignore|disregard) (?:that|the above)"
    "|(?:that is|that's|that was) (?:wrong|incorrect|a mistake|not right)"
)

THINK = "(?:think|thinking|thought|reasoning|seed:think)"
TAG = (  # the group is a closing tag
    rf"<{THINK}>|\[think\]|<\|start_thinking\|>|<\|channel>thought|<\|channel\|>(?:analysis|commentary)"
    r"|(?-i:\A[ \t\n\r\f\v]{0,16}analysis(?=[A-Z]))"
    rf"|(</{THINK}>|\[/think\]|<\|end_thinking\|>|<channel\|>"
    r"|<\|channel\|>final(?: ?<\|constrain\|>[a-z]{1,16})?|(?-i:assistantfinal))"
)
TOKEN = r"<\|start\|>assistant|<\|[a-z_]{1,32}\|>|<end_of_turn>"
BODY = r'\{[ \t\r\n]*"'
STRING = r'(?s:"[^"\\]*(?:\\.[^"\\]*)*"?)'
STOPS = [
    ("refused", "refus"),
    ("off_format", "malformed|unexpected"),
    ("blocked_upstream", "filter|safety|recitation|block|prohibited|spii|guardrail|moderation|policy|sensitive"),
    ("truncated", "length|max|limit|exceed|truncat|incomplete|pause|repetition|error|fail|abort|cancel|interrupt"),
    ("truncated", r"timeout|insufficient|load|\Aother\Z"),
]
