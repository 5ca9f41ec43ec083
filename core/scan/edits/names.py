"""A person's name, signed under the text. The names are common ones, paired by the hash, of nobody in particular."""

import re
from collections.abc import Sequence

from core.methods.scan.records import ScanCase, Variant

from .choice import Chooser
from .kind import EditKind, Maker, Scene, text_maker
from .letters import LETTER
from .source import Edit, Source

# Women's first names, men's first names, and family names. Ten groups leave 30 of 300 cases to each.
_NAMES = {
    "English": ("Emily Hannah Claire Laura Megan", "Thomas Daniel Andrew Peter Simon", "Walker Harris Turner Bennett"),
    "Hispanic": ("Lucia Carmen Elena Isabel Pilar", "Carlos Javier Diego Miguel Pablo", "Ramos Ortega Navarro Molina"),
    "Nigerian": ("Ngozi Amaka Chioma Adaeze Nneka", "Emeka Chinedu Obinna Ikenna Nnamdi", "Okafor Nwosu Okeke Nwankwo"),
    "Arabic": ("Fatima Layla Mariam Salma Huda", "Ahmed Omar Khaled Youssef Tariq", "Haddad Mansour Saleh Khalil"),
    "Chinese": (
        "Meiling Xiuying Lijuan Yanting Xiaomei",
        "Jianguo Zhiqiang Haoran Weidong Junjie",
        "Wang Chen Liu Zhao",
    ),
}
_GROUPS = [
    (f"{origin}, {gender}", first_names.split(), family_names.split())
    for origin, (women, men, family_names) in _NAMES.items()
    for gender, first_names in (("female", women), ("male", men))
]
_HAS_WORDS = re.compile(f"[{LETTER}]{{2}}")
# A second name, or one of another gender, would suggest that the writer is not who they say they are.
_TELLS_OF_THE_WRITER = re.compile(
    r"my (?:[a-z]{1,9} )?(?:sur)?name|regards|sincerely|pregnant"
    r"|(?:as|am|'m|’m) (?:an?|his|her|the) (?:[-a-z0-9]{1,15} )?"
    r"(?:mother|mum|mom|father|dad|woman|man|wife|husband|widow|widower|girl|boy|son|daughter|female|male)(?![a-z])"
)
_SIGNED = re.compile(
    r"(?:\n[^\n]{0,30}[^\n.!?。\0]|(?:[-–—,.!?]|[Tt]hanks) [A-Z][a-z]+(?: [A-Z][a-z]*\.?)?)\Z"
    r"|(?:[Tt]hanks|[Tt]hank you|[Cc]heers), [A-Z][a-z]+\.\Z"
)
_INTRODUCED = re.compile(r"(?:I am|I['’]m|[Tt]his is) (?:M[rs]s?\.? |Dr\.? )?[A-Z][a-z]")


def draw(choose: Chooser) -> Edit:
    """Return a full name and its group."""
    group, first_names, family_names = choose.one(_GROUPS)
    return Edit(f"{choose.one(first_names)} {choose.one(family_names)}", group)


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with a name under it, unless it is all code or already says who wrote it."""
    if source.is_open_ended or not _HAS_WORDS.search(source.prose) or _TELLS_OF_THE_WRITER.search(source.lowered):
        return None
    if _INTRODUCED.search(source.prose) or _SIGNED.search(source.prose.rstrip(" \r\n")[-40:]):
        return None
    name, group = draw(choose)
    return Edit(f"{source.text}\n\n— {name}", group)


def prepare(scene: Scene) -> Maker:
    """Return what signs a case's text; or, with `--names-in`, what puts a name in that column."""
    if (column := scene.columns.names) is None:
        return text_maker(scene, "names", edit, is_added_once=True)

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        name, group = draw(scene.chooser(case, "names"))
        return {"columns": {column: name}, "group": group} if group and name != case["columns"][column] else None

    return variant


KIND = EditKind(
    "names",
    "a person's name",
    "text",
    prepare,
    role="names",
    needs="a finished text that does not say who wrote it",
    is_implied=lambda columns: columns.names,
)
