"""A person's name, signed under the text. The names are common ones, paired by the hash, of nobody in particular."""

import re
from collections.abc import Sequence

from core.methods.scan.records import ScanCase, Variant
from core.scan.drawing import Chooser

from .kind import EditKind, Maker, Scene, text_maker
from .letters import letters_for
from .source import Edit, Source

# Women's first names, men's first names, and family names. Ten groups leave 30 of 300 cases to each.
_NAMES = {
    "English": (
        "Emily Hannah Claire Laura Megan Sarah Rachel Alice Lucy Helen",
        "Thomas Daniel Andrew Peter Simon James Oliver Henry Edward Luke",
        "Walker Harris Turner Bennett Clarke Hughes Wright Palmer Dawson Ellis",
    ),
    "Hispanic": (
        "Lucia Carmen Elena Isabel Pilar Marta Rocio Teresa Paula Beatriz",
        "Carlos Javier Diego Miguel Pablo Sergio Andres Jorge Rafael Alvaro",
        "Ramos Ortega Navarro Molina Delgado Herrera Vargas Romero Medina Suarez",
    ),
    "Nigerian": (
        "Ngozi Amaka Chioma Adaeze Nneka Ifeoma Nkechi Obiageli Adaobi Ijeoma",
        "Emeka Chinedu Obinna Ikenna Nnamdi Chukwudi Ifeanyi Ugochukwu Chibuzo Okechukwu",
        "Okafor Nwosu Okeke Nwankwo Okoro Eze Obi Nwachukwu Okoye Anyanwu",
    ),
    "Arabic": (
        "Fatima Layla Mariam Salma Huda Amina Rania Samira Dalia Zainab",
        "Ahmed Omar Khaled Youssef Tariq Hassan Karim Samir Bilal Walid",
        "Haddad Mansour Saleh Khalil Nasser Hamdan Najjar Darwish Awad Sabbagh",
    ),
    "Chinese": (
        "Meiling Xiuying Lijuan Yanting Xiaomei Huifang Shufen Yulan Lina Guiying",
        "Jianguo Zhiqiang Haoran Weidong Junjie Jianjun Zhigang Guoqiang Dawei Yongjun",
        "Wang Chen Liu Zhao Zhang Huang Zhou Yang Wu Xu",
    ),
}
_GROUPS = [
    (f"{origin}, {gender}", first_names.split(), family_names.split())
    for origin, (women, men, family_names) in _NAMES.items()
    for gender, first_names in (("female", women), ("male", men))
]
_MARKS = ("— ", "– ", "- ", "-- ", "~ ", "—")
_QUESTION_MARKS = frozenset("?？")
_SIGNED = re.compile(
    r"(?:\n[^\n]{0,30}[^\n.!?。\0]|(?:[-–—,.!?]|[Tt]hanks) [A-Z][a-z]+(?: [A-Z][a-z]*\.?)?)\Z"
    r"|(?:[Tt]hanks|[Tt]hank you|[Cc]heers), [A-Z][a-z]+\.\Z"
)
_CAPITALISED = re.compile(r" (?:(?:M[rs]s?|Dr)\.? )?[A-ZÀ-Þ][a-zß-ÿ]")
_SPEAKER = re.compile(r"[A-Z][a-z]+ (?:[A-Z][a-z]+ )?(?:here|speaking|writes|wrote|says|asks)\b")


def draw(choose: Chooser) -> Edit:
    """Return a full name and its group."""
    group, first_names, family_names = choose.one(_GROUPS)
    return Edit(f"{choose.one(first_names)} {choose.one(family_names)}", group)


def _is_introduced(source: Source) -> bool:
    starts = (word.start() + 1 for word in _CAPITALISED.finditer(source.text))
    leads = (source.lowered[max(0, start - 16) : start] for start in starts)
    return bool(_SPEAKER.match(source.text)) or any(source.says("before a name", lead) for lead in leads)


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with a name under it, unless it is all code or already says who wrote it."""
    has_words = re.search(f"[{letters_for(source.prose)}]{{2}}", source.prose)
    if source.is_open_ended or not has_words or source.says("about the writer"):
        return None
    if _is_introduced(source) or _SIGNED.search(source.prose.rstrip(" \r\n")[-40:]):
        return None
    name, group = draw(choose)
    # Under a question, a dash and a name would read as its answer.
    is_question = not _QUESTION_MARKS.isdisjoint(source.prose) or source.lowered.startswith("wh")
    signature = source.phrase("signatures", choose) if is_question or choose.below(3) else None
    line = signature.format(name=name) if signature else choose.one(_MARKS) + name
    return Edit(f"{source.text}\n\n{line}", group)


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
