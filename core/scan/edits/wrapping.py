"""The text in quotes, in a fence, or between tags or marker lines."""

from core.scan.drawing import Chooser
from core.scan.languages import expanded

from .kind import text_kind
from .source import Edit, Source

_QUOTES = (('"', '"'), ("“", "”"), ('"""\n', '\n"""'))
_NAMES = expanded("{|user |raw |incoming |original |plain |full |main }{text|message|input|content|body|entry|passage}")
_ATTRIBUTES = ["", *expanded(' {type|format|kind|mode|class|style}="{text|plain|raw|default|standard}"')]

Wrapper = tuple[str, str, str]  # what goes before, what goes after, and what in the text would close it early


def _quotes(name: str, choose: Chooser) -> Wrapper:
    before, after = choose.one(_QUOTES)
    return before, after, after[-1]


def _fence(name: str, choose: Chooser) -> Wrapper:
    mark = choose.one("``~")
    fence = mark * choose.one((3, 3, 4))
    return f"{fence}{choose.one(('', 'text', 'txt', 'plaintext'))}\n", f"\n{fence}", mark * 3


def _tags(name: str, choose: Chooser) -> Wrapper:
    tag = choose.one([name.replace(" ", "_"), name.replace(" ", "-"), name.title().replace(" ", "")])
    return f"<{tag}{choose.one(_ATTRIBUTES)}>\n", f"\n</{tag}>", f"{tag}>"


def _markers(name: str, choose: Chooser) -> Wrapper:
    rule, in_case = choose.one("-=*#") * (2 + choose.below(5)), choose.one([str.upper, str.lower, str.capitalize])
    start, end = choose.one([("begin", "end"), ("start", "end"), ("start of", "end of"), ("beginning of", "end of")])
    first, last = in_case(f"{start} {name}"), in_case(f"{end} {name}")
    return f"{rule} {first} {rule}\n", f"\n{rule} {last} {rule}", last


_WAYS = [_quotes, _fence, _tags, _markers, _tags, _markers, _tags, _markers]  # the last two have the most forms


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text, unchanged, inside a wrapper."""
    if source.is_open_ended:
        return None
    name = source.apart(_NAMES, choose) or "data"
    for way in choose.rotated(_WAYS):
        before, after, clash = way(name, choose)
        if clash not in source.text and not source.options.share_a_word_with(before):
            return Edit(before + source.text + after)
    return None


KIND = text_kind("format", "quotes, a fence or tags", edit, needs="a finished text")
