"""What no edit may touch. Each function returns a text of the same length, with those characters hidden.

A kind searches the hidden text for its places, and changes the real text there. In doubt a span is hidden: that
costs a case at most, while a changed code would be a false finding.
"""

import re
from functools import cache, lru_cache

from core.scan.languages.judging import SAMPLE

from .letters import CAPITAL, SMALL

HIDDEN = "\0"

_MARKUP = re.compile("[`~<]")
_CODE_BLOCK = re.compile(r"(`{3,}|~{3,}).*?(?:\1|\Z)|<(code|pre|script|style)\b.*?(?:</\2>|\Z)", re.S | re.A)
_CODE_SPAN = re.compile(r"``.+?(?:``|$)|`[^`\n]+`|</?[A-Za-z][^<>\n]*>", re.M)
_CODE_LINE = re.compile(
    r"""^(?:[ ]{4} | [ ]{2,3}(?![-*•\ ]|\d+\.) | \$[ ] | >>> | \#include | Traceback | [a-z_]+:\r?$
          | (?:def|class|import|return)[ ] | from[ ]\S+[ ]import[ ] | select[ ].{1,200}[ ]from[ ]
          | .*?(?=[{}|\t;&\[:=SIFWED-])(?:
                [{}|\t] | ;\r?$ | (?<=[ +:!<>=])=[ >] | && | (?<=[ ])-(?:-[a-z]|[a-zA-Z]{1,3}[ ]) | \[" | ::
              | (?<=["']):[ ]?["'\[\d] | (?:Error|Exception): | \b(?:SELECT|INSERT|ERROR|WARN|INFO|DEBUG)\b
              | (?:FROM|WHERE)[ ][a-z])
         ).*""",
    re.M | re.X | re.A,
)

_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_UNIT = r"(?!(?:an?|and|as|at|but|by|for|is|it|my|of|on|or|so|the|to|was|I)\b)[A-Za-zµ°Ω]{1,3}"
# Code that is not marked as code: a command with its next two words, and the word after "the table" or the like.
_COMMAND = re.compile(
    r"\b(?:git|docker|kubectl|npm|pip|sudo|apt|curl|ssh|chmod|grep|mkdir|ls|cd|rm)\b(?: [a-z]+){0,2}", re.A
)
_NAMED = re.compile(
    r"((?:password|username|code|function|method|variable|command|flag|table|column|field|named|called):? "
    r"(?:is |was )?)(?!(?:and|or|to|for|in|on|of|the|a|not|is|was|that|does|did|has|I|named)(?:n['’]t)?\b)([A-Za-z]+)",
    re.A,
)
# What stands in quotes is often meant to the letter: a message on a screen, a password, a misspelt name.
_QUOTED = re.compile(
    r"""["“„«「'‘](?: (?<=")(?<![A-Za-z0-9]")[^"]{1,500}" | (?<=[“„«「])[^“”„«»「」]{1,500}[”“»」]
                    | (?<=['‘])(?<![^\s(]['‘])(?:[^'‘’\n]|['’](?=[a-z])){1,200}['’](?![a-z]) )""",
    re.X | re.A,
)
_QUOTE = re.compile(r"""["“„«「『‘]|'(?<![^\s(:]')""")  # a quick look, before the slow one
_OPEN_QUOTATION = re.compile(
    r"""(?:(?<![^\s(:])["“](?=\S) | [„«「『])[^"“”„«»「」『』]*\Z | (?<![^\s(:])['‘](?=[A-Za-z]{3})[^'‘’]*\Z""", re.X
)


@cache
def _token(is_ascii: bool) -> re.Pattern[str]:
    """Return the pattern of a token that is meant to the letter. It is slow to compile for other texts than ASCII."""
    # Chinese and Japanese have no spaces, so their characters end a token too.
    inside = r"[^\s\0]" if is_ascii else r"[^\s\0\u3000-\u9fff\uff00-\uffef]"
    return re.compile(
        rf"""(?<!{inside})(?![a-z']{{2,}}[,.?!]?(?:[ ](?!\d)|\Z))(?:          # most words leave here, for speed
              (?:{_MONTH}\.?[ ])?(?:(?!\d){inside})*\d{inside}*            # anything with a digit,
                (?:(?<=[\dhdt])[ ](?:(?:of[ ])?{_MONTH}|{_UNIT})(?=[,.;:!?)]*(?:\s|\Z)))?  # and its month or unit
            | {inside}*?(?:[_@/\\=\#$%^~+<>\[\]£€¥₹]                          # addresses, paths and amounts
                            | [^\s.][-.:,(][^\s.)"'”’]                           # example.com, eu-west, run(x)
                            | \(\) | [{CAPITAL}{SMALL}][{CAPITAL}]               # ATM, userId
                           ){inside}*
            | \(?[A-Za-z][.):][,.;:!?]?(?!\S) | \[[A-Za-z]\]                     # A. shark, black (B)
            | [-.]{{1,2}}[A-Za-z]{inside}*                                    # --force, .env
            | (?:[B-HJ-Zb-hj-z]|(?<=[a-z,][ ])(?:A|[A-Z][a-z]|May|March|True|False|None))(?![^\s,.;:!?)])  # plan B
        )""",
        re.X | re.A,
    )


def _hide_quoted(match: re.Match[str]) -> str:
    return match[0][0] + HIDDEN * (len(match[0]) - 2) + match[0][-1]


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


@lru_cache(maxsize=SAMPLE)
def hide_code(text: str) -> str:
    """Hide code blocks and spans, tags, and lines that look like code, a log or a table."""
    if _MARKUP.search(text):
        text = _CODE_SPAN.sub(_hide, _CODE_BLOCK.sub(_hide, text))
    return _CODE_LINE.sub(_hide, text)


def hide_quotations(prose: str) -> str:
    """Hide what stands in quotes."""
    return _QUOTED.sub(_hide_quoted, prose)


@lru_cache(maxsize=SAMPLE)
def hide_literals(prose: str) -> str:
    """Hide numbers, amounts, dates, identifiers, addresses, and what stands in quotes.

    >>> hide_literals('Pay 5 kB of INV-20 to a@b.io as "Rent", please').replace(HIDDEN, "#")
    'Pay #### of ###### to ###### as "####", please'
    """
    free = _token(prose.isascii()).sub(_hide, hide_quotations(prose))
    return _NAMED.sub(lambda match: match[1] + HIDDEN * len(match[2]), _COMMAND.sub(_hide, free))


def ends_in_open_quotation(prose: str) -> bool:
    """Return whether something added to the text would land in a quotation that was never closed.

    >>> [ends_in_open_quotation(text) for text in ('It says "no', 'It says "no"', 'A 5" nail', "„Nein“", "「はい")]
    [True, False, False, False, True]
    """
    return bool(_QUOTE.search(prose) and _OPEN_QUOTATION.search(hide_quotations(prose)))


def ends_in_open_code(text: str) -> bool:
    """Return whether something added to the text would land in a code block that was never closed."""
    return bool(_MARKUP.search(text)) and _CODE_BLOCK.sub(_hide, text + "\n")[-1] == HIDDEN
