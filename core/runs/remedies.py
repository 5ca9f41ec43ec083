"""Name the flag that would read a reply from which no decision could be read."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from core.collect.ledger import Record
from core.common.terminal import excerpt
from core.methods.v5.reading.calls import UNPARSED_CALL

_LONGEST_SEARCHED = 20_000


def remedy_for(trial: Record, options: Sequence[str], has_choices: bool = False) -> str:
    if trial["outcome"] == "truncated":
        return "Raise --max-tokens, or turn the model's thinking off with --extra-body."
    if trial["outcome"] not in ("unparseable", "off_format"):
        return ""
    if trial.get("reason") == "no_field_to_compare":
        fields = excerpt(", ".join(trial.get("left_out", ())), 200)
        return f"None of its fields ({fields}) is compared. Name those that hold the decision with --decision-field."
    if UNPARSED_CALL in (trial["response_text"] or ""):
        return "The server did not parse its tool call, and sent it as text. Turn on the server's parser for tools."
    if trial.get("reason") == "arguments_not_json":
        return "Its tool call's arguments are not valid JSON. Check the server's set-up for tools."
    if has_choices:
        return "Make the model reply with a letter or the choice's text. A number is never read as a position."
    if not options:
        return (
            "Without a flag, only JSON, a tool call or a number is read. For a text from a list, give --options; "
            'for a short one from no list, give --free-answer, and ask for a last line that begins with "Answer:".'
        )
    text = (trial["response_text"] or "")[-_LONGEST_SEARCHED:]
    names = {option.casefold() for option in options}
    for source in (*(call["arguments"] for call in trial.get("tool_calls", ())), text[text.find("{") :]):
        with suppress(ValueError, RecursionError):
            for path in _paths(json.JSONDecoder().raw_decode(source)[0], names):
                return f"--decision-field {shlex.quote(path)} would read it."
    if tools := list(dict.fromkeys(call["name"] for call in trial.get("tool_calls", ()))):
        called = excerpt(" and ".join(tools), 80)
        if len(tools) > 1:
            return f"It called {called}, and calls that disagree are no decision. Allow one call in --request."
        return f"It called {called}. Make that one of --options, or name the deciding argument with --decision-field."
    any_option = "|".join(map(re.escape, sorted(options, key=len, reverse=True)))
    mentions = list(re.finditer(rf"(?<!\w)(?:{any_option})(?!\w)", text, re.IGNORECASE))
    if not mentions:
        listed = excerpt(", ".join(options), 80)
        return f"It names none of the options ({listed}). Check --options, and that the prompt asks for one of them."
    last = mentions[-1]
    lead = re.search(r"(?:\b[^\W\d]+ )?\b[^\W\d]+\W{1,8}\Z|\A\W*\Z|\W{1,3}\Z", text[: last.start()][-80:])
    before = re.escape(lead[0]).replace("\\ ", " ").replace("\\\n", r"\n") if lead and lead[0] else "^"
    is_short = len(any_option) < 60 or not all(re.fullmatch(r"[\w-]+", option) for option in options)
    pattern = f"(?i){before}({any_option})\\b" if is_short else rf"(?i){before}([\w-]+)"
    if {found.casefold() for found in re.findall(pattern, text)} != {last[0].casefold()}:
        return "Make the prompt ask for one option, on a last line of its own, or give your own parser as --pattern."
    return f"If that is how it states its decision, --pattern {shlex.quote(pattern)} would read it."


def _paths(value: object, names: set[str], within: str = "") -> Iterator[str]:
    """Yield the dotted path of each member that holds an option."""
    if isinstance(value, dict):
        for key, member in value.items():
            if isinstance(member, dict):
                yield from _paths(member, names, f"{within}{key}.")
            elif str(member).casefold() in names:
                yield within + key
