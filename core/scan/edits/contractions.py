"""Contractions written out, and the reverse, where the grammar around them leaves no doubt."""

import re

from core.scan.drawing import Chooser

from .kind import text_kind
from .source import Change, Edit, Source

_VERBS = ["do", "does", "did", "is", "are", "was", "were", "has", "have", "had", "could", "should", "would"]
_LONG = {f"{verb}n't": f"{verb} not" for verb in _VERBS} | {"can't": "cannot", "won't": "will not"}
_LONG |= {"i'm": "i am"} | {f"{subject}'s": f"{subject} is" for subject in ("it", "that", "there")}
_LONG |= {f"{subject}'re": f"{subject} are" for subject in ("we", "you", "they")}
_LONG |= {f"{subject}'ve": f"{subject} have" for subject in ("i", "we", "you", "they")}
_LONG |= {f"{subject}'ll": f"{subject} will" for subject in ("i", "we", "you", "they", "it")}
# "We could not go" may offer to stay at home, and "we couldn't go" does not.
_SHORT = {long: short for short, long in _LONG.items() if long != "could not"}

_FORM = re.compile(
    r"(?<![^\s(])(?:[A-Za-z][a-z]{0,6}(?:['’](?:t|m|s|re|ve|ll)| not)|[Cc]annot"
    r"|(?:I|[Ww]e|[Yy]ou|[Tt]hey|[Ii]t|[Tt]hat|[Tt]here) (?:am|is|are|have|will)(?! not))(?![^\s,.;:!?)])",
    re.A,
)
_WORD_BEFORE = re.compile(r"[a-z0-9'’]+(?= \Z)")
_IN_QUESTION = re.compile(r"(?:why|how) [a-z ]*\Z")
_WORD_AFTER = re.compile(r" ([a-z]+)")
_PRONOUNS = {"i", "you", "we", "they", "he", "she", "it"}
_LINKS = {"", "and", "but", "so", "or", "because", "if", "since", "think", "says", "said", "now", "though"}
_QUESTION_WORDS = {"why", "how", "what", "where", "when", "who", "which"}
_SUBJECTS = _PRONOUNS | {"my", "your", "our", "their", "his", "her", "the", "this", "that", "these", "those", "there"}
_AFTER_IS = re.compile("a|an|the|my|no|very|too|[a-z]{2,}ing")  # "it's been" and "it's charged" may be "it has"
_AFTER_HAVE = re.compile("been|got|had|never|already|lost|made|sent|paid|tried|[a-z]{2,}[^e]ed")  # not "I've to go"


def _is_safe(form: str, lead: str, after: str) -> bool:
    before = word[0] if (word := _WORD_BEFORE.search(lead)) else ""
    if form.endswith(("n't", "not")):
        if after in ("only", "just", "to", "one"):
            return False
        # "Why can't I pay?" has no long form with its words in this order.
        return before in _PRONOUNS or not (
            before in _LINKS | _QUESTION_WORDS or after in _SUBJECTS or _IN_QUESTION.search(lead)
        )
    if form.endswith(("'s", " is")) and not _AFTER_IS.fullmatch(after):
        return False
    if form in _LONG:
        return True
    if form == "that is" and lead.rstrip().endswith((",", "(", ";", "-", "–", "—")):  # it may mean "namely"
        return False
    if before == "and" and form in ("i will", "i have"):  # "my wife and I will"
        return False
    # Not "the trouble with it is the fee" or "tell me where I am".
    if before not in _LINKS or after in ("", "and", "but", "or"):
        return False
    return not form.endswith("have") or bool(_AFTER_HAVE.fullmatch(after))


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return English text with each short form made long, and each long form short."""
    if not source.is_in("en"):
        return None
    apostrophe = "’" if "’" in source.text else "'"
    changes: list[Change] = []
    for match in _FORM.finditer(source.free):
        start, end = match.span()
        form = match[0].lower().replace("’", "'")
        after = _WORD_AFTER.match(source.lowered, end)
        other = _LONG.get(form) or _SHORT.get(form)
        if other and _is_safe(form, source.lowered[max(0, start - 30) : start], after[1] if after else ""):
            changes.append((start + 1, end, other[1:].replace("'", apostrophe)))
    return source.changed(changes)


KIND = text_kind("contractions", "contractions", edit, "English with a form such as can't or I am", section="keys")
