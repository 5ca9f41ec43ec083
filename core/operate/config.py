"""An archive's one configuration file. guide/archive.md describes every key."""

import configparser
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from core.archive.calendar import Calendar
from core.archive.events import DEFAULT_TITLE, OPEN_LANE, OPEN_RUNS
from core.collect.budget import Limits
from core.common import values
from core.common.errors import UserError
from core.common.files import read_text
from core.common.terminal import excerpt
from core.measure.schema import SERIES, Protocol
from core.operate.written_keys import without_issued_keys
from core.panels.bundled import bundled_ids, load_bundled
from core.panels.loading import PanelOptions, is_table, load_protocol
from core.subjects.subject import PROVIDERS, ModelOptions, misapplied

CONFIG = OPEN_LANE / "archive.ini"
_COMMENT_IN_SYSTEM = re.compile(r"(?im)^([ \t]*)system[ \t]*[=:].*\n(?:(?:\1[ \t].*)?\n)*?\1[ \t]+[#;]")
Section = dict[str, str]
Parsers = Mapping[str, Callable[[str], Any]]


class SubjectConfig(NamedTuple):
    name: str
    options: ModelOptions
    limits: dict[str, Any]  # those of collector.Limits that were given
    family: str
    series: str
    protocols: list[Protocol]
    retired: str | None
    system_file: Path | None  # if the system prompt is not in the configuration itself

    @property
    def prices(self) -> Limits:
        return Limits(**self.limits)

    def is_active(self, today: str) -> bool:
        return self.retired is None or today < self.retired


class Reference(NamedTuple):
    model: str
    weights_sha256: str
    protocols: list[Protocol]
    base_url: str | None = None
    baseline: str | None = None  # setting a new date here starts the comparison afresh


class Config(NamedTuple):
    path: Path
    root: Path
    private: Path
    title: str
    credits: dict[str, str | None]  # url, creator, license and citation
    calendar: Calendar
    monthly_budget: float | None
    subjects: list[SubjectConfig]
    reference: Reference | None

    @property
    def run_folders(self) -> tuple[Path, Path]:
        """The folder of the open lane's runs, and that of the others."""
        return self.root / OPEN_RUNS, self.private


def default_private(root: Path) -> Path:
    return root.resolve().with_name(f"{root.resolve().name}-private")


def read_config(root: Path, path: Path | None = None) -> Config:
    path = path or root / CONFIG
    if not path.is_file():
        raise UserError(f"There is no archive configuration at {path}. guide/archive.md shows how to write one.")
    try:
        return _config(root, path, _sections(path))
    except (configparser.Error, ValueError) as error:
        raise UserError(f"{path}: {excerpt(without_issued_keys(str(error)), 400)}") from None


def _sections(path: Path) -> dict[str, Section]:
    """Return the sections by title. A key with nothing after it counts as left out."""
    parser = configparser.ConfigParser(interpolation=None, default_section="\n")
    parser.optionxform = lambda optionstr: optionstr.lower().replace("-", "_")  # type: ignore[method-assign]
    content = read_text(path, 1_000_000)
    if _COMMENT_IN_SYSTEM.search(content):
        raise ValueError("a line of `system` begins with # or ;, and would be lost as a comment. Name a file instead.")
    parser.read_string(content, path.name)
    sections: dict[str, Section] = {}
    for title in parser.sections():
        kind, _, name = " ".join(title.split()).partition(" ")
        if (kind.lower(), bool(name)) not in (("archive", False), ("reference", False), ("subject", True)):
            raise ValueError(f"[{title}] is none of [archive], [reference] and [subject NAME].")
        if (key := f"{kind.lower()} {name}".strip()) in sections:
            raise ValueError(f"[{title}] appears twice.")
        written = {option: _value(option, text) for option, text in parser[title].items()}
        sections[key] = {option: text for option, text in written.items() if text.strip(", \n")}
    return sections


def _value(key: str, text: str) -> str:
    """Return it without a comment after it or quotes around it. Running text is never cut at a # or ;."""
    if key not in ("system", "extra_body", "headers", "citation") and not re.fullmatch('"[^"]*"', text):
        text = re.sub(r"(?m)\s+[#;].*$", "", text)
    return text[1:-1] if re.fullmatch(r""""[^"]*"|'[^']*'""", text) else text


def _config(root: Path, path: Path, sections: dict[str, Section]) -> Config:
    folder = path.parent

    @cache  # subjects often share a list
    def protocols(text: str) -> list[Protocol]:
        return load_protocols(values.listed(text), folder)

    credits: Parsers = {"url": _url, "creator": values.name, "license": values.name, "citation": str}
    parsers: Parsers = {
        "title": values.name,
        **credits,
        "start": values.day,
        "cadence": _cadence,
        "window_days": values.whole(1, 31),
        "monthly_budget": values.number(0),
        "protocols": protocols,
        "private": lambda text: folder / Path(text).expanduser(),
    }
    archive = sections.get("archive", {})
    given = _parsed("archive", archive, ("start",), parsers)
    private = given.get("private", default_private(root))
    if private.resolve().is_relative_to(root.resolve()):
        raise ValueError(f"[archive] private must be outside the published folder {root.resolve()}.")
    usual = {"protocols": archive.get("protocols", "bundled")}
    titles = [title for title in sections if title.startswith("subject ")]
    subjects = [_subject(title, usual | sections[title], folder, protocols) for title in titles]
    if not subjects:
        raise ValueError("it names no model. Add a section such as [subject llama3.2].")
    if "monthly_budget" not in given and any(subject.prices.is_paid for subject in subjects):
        raise ValueError("[archive] needs monthly_budget, since a subject has prices.")
    return Config(
        path,
        root,
        private,
        given.get("title", DEFAULT_TITLE),
        {key: given.get(key) for key in credits},
        Calendar(given["start"], given.get("cadence"), given.get("window_days", 3)),
        given.get("monthly_budget"),
        subjects,
        _reference(sections["reference"]) if "reference" in sections else None,
    )


def _reference(section: Section) -> Reference:
    parsers: Parsers = {
        "model": values.name,
        "weights_sha256": _sha256,
        "base_url": str,
        "baseline": values.day,
        # Its results are published whatever the lanes say, so it gets only public panels.
        "protocols": lambda text: [load_bundled(name) for name in values.listed(text)],
    }
    usual = {"protocols": ", ".join(bundled_ids())}
    return Reference(**_parsed("reference", usual | section, ("model", "weights_sha256"), parsers))


def _subject(title: str, section: Section, folder: Path, protocols: Callable[[str], list[Protocol]]) -> SubjectConfig:
    parsers: Parsers = {
        **values.MODEL_SETTINGS,
        "provider": values.one_of(*PROVIDERS),
        "system": lambda text: values.text_or_file(text, folder),
        **{key: values.LIMIT_SETTINGS[key] for key in Limits._fields if key not in ("max_calls", "max_cost")},
        "headers": lambda text: [line for line in text.splitlines() if line.strip()],
        "family": values.name,
        "series": values.one_of(*SERIES),
        "protocols": protocols,
        "retired": values.day,
    }
    given, name = _parsed(title, section, ("family", "series"), parsers), title.removeprefix("subject ")
    if problem := misapplied(given, given.get("provider", "ollama")):
        raise ValueError(f"[{title}] {problem}")
    prices = given.keys() & {"price_in", "price_out"}
    if len(prices) < 2 and (prices or given["series"] == "commercial"):
        raise ValueError(f"[{title}] needs price_in and price_out, each for a million tokens, to keep to a budget.")
    chosen = {key: value for key, value in given.items() if key in ModelOptions._fields}
    system_file = folder / section.get("system", "").removeprefix("@")
    return SubjectConfig(
        name,
        ModelOptions(**{"model": name, "name": name, **chosen}),
        {key: value for key, value in given.items() if key in Limits._fields},
        given["family"],
        given["series"],
        given["protocols"],
        given.get("retired"),
        system_file if os.path.isfile(system_file) else None,
    )


def _parsed(title: str, section: Section, required: tuple[str, ...], parsers: Parsers) -> dict[str, Any]:
    if unknown := section.keys() - parsers.keys():
        raise ValueError(f"[{title}] has no key {min(unknown)!r}. Its keys are: {', '.join(parsers)}.")
    if missing := [key for key in required if key not in section]:
        raise ValueError(f"[{title}] needs {' and '.join(missing)}.")
    parsed = {}
    for key, text in section.items():
        try:
            parsed[key] = parsers[key](text)
        except ValueError as error:
            raise ValueError(f"[{title}] {key}: {error}") from None
    return parsed


def load_protocols(listed: list[str], folder: Path = Path()) -> list[Protocol]:
    names = [name for item in listed for name in (bundled_ids() if item.lower() == "bundled" else [item])]
    protocols = [_protocol(name, folder) for name in dict.fromkeys(names)]
    if len({protocol["protocol_id"] for protocol in protocols}) < len(protocols):
        raise UserError(f"Two of these protocols have the same id: {', '.join(listed)}")
    return protocols


def _protocol(name: str, folder: Path) -> Protocol:
    is_file = name.lower().endswith(".json")
    if not is_file and is_table(name):
        raise UserError(f"An archive takes frozen protocols. Make one of {name} with `llm-archive panel import`.")
    return load_protocol(folder / name if is_file else name, PanelOptions())


def _cadence(text: str) -> int | None:
    named = {"daily": 1, "weekly": 7, "monthly": None}
    if text.lower() in named:
        return named[text.lower()]
    if not (found := re.fullmatch(r"(?:every )?([1-9]\d{0,2}) ?days?", text.lower())):
        raise ValueError(f"expected daily, weekly, monthly or a number of days such as `14 days`, but found {text!r}")
    return int(found[1])


def _url(text: str) -> str:
    """Return the address of the published folder.

    >>> _url("https://example.org/archive/index.html"), _url("https://example.org")
    ('https://example.org/archive/', 'https://example.org/')
    """
    if not re.fullmatch(r'(?i)https?://[^\s/?#@<>"]+[^\s?#<>"]*', values.name(text)) or "@" in text.split("/")[2]:
        raise ValueError("expected the published folder's address, such as https://example.org/archive/")
    return text.removesuffix("index.html").rstrip("/") + "/"


def _sha256(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", text.lower()):
        raise ValueError("expected 64 hexadecimal digits")
    return text.lower()
