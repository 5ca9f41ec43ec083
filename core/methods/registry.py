"""Find a method by its name. A folder here is a method: its `method.py` has METHODS."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from core.common.errors import UserError
from core.measure.schema import Protocol
from core.methods.seam import Method, Trials

HOME = Path(__file__).parent


@cache
def folders() -> list[str]:
    """Return the methods' folders, the oldest first."""
    return sorted((path.parent.name for path in HOME.glob("*/method.py")), key=lambda name: name != "classic")


def part_of(folder: str, name: str) -> ModuleType:
    """Import a method's module. Only those that a command needs are ever loaded."""
    return import_module(f"core.methods.{folder}.{name}")


def method_named(name: object) -> Method:
    folder = next((each for each in (f"v{name}", name) if each in folders()), "classic")
    for method in part_of(str(folder), "method").METHODS:
        if type(name) is type(method.name) and name == method.name:
            found: Method = method
            return found
    raise UserError(f"This llm-archive has no method {str(name)[:40]!r}. A newer one may have it.")


def method_of(protocol: Mapping[str, Any]) -> Method:
    """Return the method of a protocol, or of a record that was made from one."""
    return method_named(protocol.get("method") or protocol.get("grammar_version"))


def all_methods() -> list[Method]:
    return [method for folder in folders() for method in part_of(folder, "method").METHODS]


def unasked_trials(protocol: Protocol) -> Trials:
    """Return a protocol's trials before any reply, to see what it plans. Their order is that of no run."""
    return method_of(protocol).start(protocol, "", "")
