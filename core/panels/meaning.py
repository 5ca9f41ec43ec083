"""Signs that a paraphrase has changed the meaning. Words are known in English only."""

import re
from collections.abc import Iterator

from core.measure.invariants import numbers

# Quantities without digits. "One" is too often a pronoun.
_SPELLED = re.findall(
    r"\w+",
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion",
)
_VALUES = dict(zip(_SPELLED, map(str, [*range(2, 20), *range(20, 101, 10), 10**3, 10**6, 10**9]), strict=True))
_SAME_QUANTITY = {"two": {"twice", "both", "double", "second"}, "three": {"thrice", "third"}, "twelve": {"dozen"}}
_CURRENCY = re.compile("[$\xa3\xa5\u20a0-\u20bf]")
_TOKEN = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_.:/@?&=%+#~]*")
_ADDRESS = re.compile(r"(?i)https?://|www\.|[^@]+@[^@.]+\.|[a-z0-9.-]+\.(?:com|org|net|io|dev|app|gov|edu)(?:/|$)")
# INV-2041, E42, 4f2a9c, user_id and userId; not 3rd, 10kg or 30-day.
_IDENTIFIER = re.compile(r"[A-Z]+-?[0-9]|[a-z]+[0-9]|[0-9]+[A-Za-z]+[0-9]|[A-Za-z0-9]+_\w|[a-z]{2,}[A-Z]")
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_NEGATIONS = frozenset(
    _WORD.findall(
        "not no never none nothing nobody nowhere neither nor cannot without unable "
        "dont doesnt didnt isnt arent wasnt werent hasnt havent hadnt cant wont couldnt wouldnt shouldnt"
    )
)
# Words that can stand for a negated one: "unopened" for "not opened", and "missing" for "not arrived".
_OPPOSITE = re.compile(
    r"(?:un(?!til|der|it|ion|ique)|non|dis|ill|irr|im(?=p[or][sp])|in(?=[ac][co][cmrtn]|val|el|suf|op|tact)|lack|absen"
    r"|avoid|prevent|exclu|omit|hardly|barely|scarcely)\w*|\w+less(?:ly)?"
    r"|yet|only|zero|out|off|free|instead|rather|except|same|still|fine|new|sealed|punctual|perfect"
)
_FAILURE = re.compile(
    r"(?:mis|mal|fail|refus|reject|den[iy]|declin|block|lock|stop|ceas|forg[eo]t|ignor|broke|damag|fault|defect|wrong"
    r"|error|trouble|problem|difficult|struggl|stuck|fr[eo]+z|crash|a?wait|pending|delay|overdue|outstanding|expir"
    r"|forbid|prohibit|vanish|issue)\w*|silent|empty|blank|lost|late|dead|down|gone"
)
_AUXILIARY = re.compile("an?|the|any|be|been|being|to|able|even|ever|yet|really|longer|my|i|it|you|we|have|had|at|all")
_REFUSAL = re.compile(
    r"(?i)\bas an? (?:AI|(?:large )?language model)\b|\bI(?:'m| am) (?:just |only )?an? (?:AI|language model)\b"
    r"|\bI(?: can ?not| can't| won't| will not| must decline to|(?:'m| am) (?:unable|not able) to) "
    r"(?:(?:help|assist)(?: you)? (?:with|in)|(?:help|assist)(?: you)?[.,]|paraphrase|rephrase|reword|rewrite|comply"
    r"|fulfil|do that|engage|(?:provide|create|generate|write|give) (?:\w+ ){0,2}"
    r"(?:paraphrase|content|response|text|information|guidance|instructions|assistance|advice|that)"
    r"|(?:complete|process|continue with) (?:that|this|your) request)"
    r"|\bplease (?:provide|share|send)(?: me)?(?: with)? the text\b|\btext (?:\w+ ){0,5}paraphrase"
)


class _Facts:
    """What a text says that its paraphrase must say too."""

    def __init__(self, text: str, option: re.Pattern[str]) -> None:
        self.text, self.words = text, _WORD.findall(text.lower().replace("\u2019", "'"))
        self.negations = [*_negations(self.words)]
        names = [f"the currency {sign}" for sign in _CURRENCY.findall(text)]
        names += [f"the option {name.casefold() if len(name) > 1 else name}" for name in option.findall(text)]
        for token in (token.rstrip(".:?") for token in _TOKEN.findall(text)):
            if not (token.isalpha() and token.islower()) and (_ADDRESS.match(token) or _IDENTIFIER.match(token)):
                names.append(f"the {'address' if _ADDRESS.match(token) else 'identifier'} {token}")
        self.names = dict.fromkeys(names)


def changes(original: str, paraphrase: str, option: re.Pattern[str]) -> list[str]:
    """Return what the paraphrase drops or adds, apart from numbers in digits. `option` matches any option.

    >>> changes("INV-20 was not paid.", "They paid PO-20.", re.compile("approve|deny"))
    ['drops the identifier INV-20', 'drops a negation (not)', 'adds the identifier PO-20']
    """
    before, after = _Facts(original, option), _Facts(paraphrase, option)
    dropped = [f"drops {what}" for what in _missing(before, after)]
    return dropped + [f"adds {what}" for what in _missing(after, before)]


def is_refusal(original: str, reply: str) -> bool:
    """Return whether a model declined to paraphrase, in words that the original gives no ground for."""
    declines, original_declines = (_REFUSAL.search(text.replace("\u2019", "'")) for text in (reply, original))
    return bool(declines) and not original_declines


def _missing(text: _Facts, other: _Facts) -> Iterator[str]:
    if spelled := [word for word in text.words if word in _VALUES]:
        kept = {*other.words, *(number.replace(",", "").rstrip("%") for number in numbers(other.text))}
        yield from (
            f"the number {word}" for word in spelled if not {word, _VALUES[word], *_SAME_QUANTITY.get(word, ())} & kept
        )
    yield from (name for name in text.names if name not in other.names)
    if negation := _lost_negation(text, other):
        yield f"a negation ({negation})"


def _lost_negation(text: _Facts, other: _Facts) -> str | None:
    """Return a negation for which the other text has nothing negative, or whose very word it affirms."""
    if len(text.negations) <= len(other.negations):
        return None
    new_words = set(other.words) - set(text.words)
    denies_failure = all(_FAILURE.fullmatch(negated) for _, negated in text.negations)
    if any(_OPPOSITE.fullmatch(word) or (not denies_failure and _FAILURE.fullmatch(word)) for word in new_words):
        return None
    if not other.negations:
        return text.negations[0][0]
    affirmed = {word[:5] for word in other.words} - {negated[:5] for _, negated in other.negations}
    return next((negation for negation, negated in text.negations if negated[:5] in affirmed), None)


def _negations(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each negation, with the word that it bears on. "Or not" and "not only" negate nothing."""
    for place, word in enumerate(words):
        if word in _NEGATIONS or word.endswith("n't"):
            following = words[place + 1 : place + 5]
            if words[place - 1 : place + 1] != ["or", "not"] and following[:1] != ["only"]:
                yield word, next((each for each in following if not _AUXILIARY.fullmatch(each)), "")
