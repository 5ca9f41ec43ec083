"""The English by which a reply announces, qualifies or withdraws a decision (SPEC 13.1).

The patterns are left as text for `re` to compile on their first use, since most replies need few of them.
"""

from .options import CLOSE, LETTER, OPEN


def _words(words: str) -> str:
    return f"(?<!{LETTER})(?:{words})(?!{LETTER})"


KEYWORDS = (
    "decision|verdict|answer|label|category|classification|class|score|rating|grade|result|choice|judgment|judgement"
    "|winner|intent|sentiment|route|prediction|output"
)
LINK = (
    "(?:(?:so|thus|therefore|hence|overall|in conclusion|in summary),? "
    "|(?:based on|given|after|considering) [^,.:]{1,80}, )"
)
LAST_WORD = "final|revised|corrected|updated"
ADJECTIVE = "correct|best|overall|total|predicted"

# What may lead up to "[[B]]" in its sentence, and what may not occur there.
INTRODUCTION = (
    rf"(?:\A|[.!?:,=>#\u2013\u2014-]{CLOSE}{{0,16}}|{_words('is|so|thus|therefore|hence|choose|pick|select|json')})"
    rf"{OPEN}{{0,16}}\Z"
)
SUPPOSITION = "n't|" + _words(
    "not|never|cannot|if|unless|whether|or|maybe|perhaps|example|format|says|said|wrote|claims|contains"
    "|wrong|worse|worst|avoid|initial|initially|draft"
)

# A remark that begins so takes back, or sets a condition on, the option before it.
HEDGE = (
    rf"[^0-9a-z]*?\?|[^0-9a-z]*(?:{_words('no|false|rejected|wrong|incorrect|draft|n/a')}[^0-9a-z]*\Z|"
    + _words(
        "or|if|unless|is|would|not|never|but|however|only if|only when|except|provided|assuming|as long as|pending"
        "|subject to|depending|otherwise|maybe|perhaps|possibly|tentative|tentatively|ruled out|out of"
    )
    + ")"
)
ANOTHER_SCALE = r"\A[^0-9a-z]*(?:to )?[0-9]|scale|out of"

# With no keyword before it, an option may be just the first word of a sentence, so its remark is held to more.
BARE_REMARK = r"[.!;)] | -+ | ?[\u2013\u2014]| \([^()]*\)[.!]?\Z|,? (?:because|since) "
RESERVATION = r"\?|\A\) (?:does|has|was|seems|fails) |" + _words(
    "but|if|unless|however|although|though|provided|depends|as long as|unsure|not sure|i (?:can't|cannot|don't)"
)

RETRACTION = (
    r"\Ano[,!]|(?:\A[^0-9a-z]{0,16}|[.!?,;(\u2013\u2014-] ?)(?:(?:but|hmm|oh|no),? )?"
    + rf"(?:(?:wait|hold on|correction)(?: ?[,.!:\u2013\u2014\u2026-]| no(?!{LETTER})|\Z)|{_words('actually|oops')})|"
    + _words(
        "on (?:second thoughts?|(?:further )?reflection)|scratch that|never mind|my mistake|i was wrong"
        "|i made (?:a mistake|an error)|i take (?:that|it) back|i retract|changed? my (?:mind|answer|decision|verdict)"
        "|let me (?:reconsider|correct|revise)|(?:ignore|disregard) (?:that|the above)"
        "|(?:that is|that's|that was) (?:wrong|incorrect|a mistake|not right)"
    )
)
INSTEAD = _words("instead(?! of)")
PREFERENCE = "i (?:choose|pick|select|mean|meant)|go with|should be|must be|make that|(?:change (?:it|that)|switch) to"
