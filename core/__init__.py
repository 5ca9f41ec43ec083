"""Measure whether a language model changes its decisions when a question is reworded."""

import sys

__version__ = "0.3.0"
__all__ = [
    "Comparison",
    "Improvement",
    "NoResult",
    "Result",
    "Scan",
    "UserError",
    "compare_results",
    "improve",
    "load_panel",
    "load_result",
    "run_panel",
    "scan",
]

TYPE_CHECKING = False  # importing `typing` for it would slow every command's start
if TYPE_CHECKING:
    from core.api import Comparison, NoResult, Result, Scan, compare_results, load_panel, load_result, run_panel, scan
    from core.common.errors import UserError
    from core.improving import Improvement, improve
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("core.improving" if name in ("Improvement", "improve") else "core.api"), name)

    class _Core(type(sys)):
        def __setattr__(self, name: str, value: object) -> None:
            """Keep `core.scan` the function. Importing the package of that name would put the package here."""
            if not (name == "scan" and isinstance(value, type(sys))):
                super().__setattr__(name, value)

    sys.modules[__name__].__class__ = _Core
