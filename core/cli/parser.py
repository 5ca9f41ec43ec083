"""The parser of every command's flags."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any


class Parser(ArgumentParser):
    """Refuses two values for a flag that takes one, of which argparse would silently keep the last."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _Once)


class _Once(Action):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("_given", {})
        if self.dest in given and given[self.dest] != value:
            parser.error(f"{flag} is given twice, but this command takes only one")
        given[self.dest] = value
        setattr(namespace, self.dest, value)
