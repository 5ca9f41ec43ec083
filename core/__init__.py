"""Measure whether a language model changes its decisions when a question is reworded."""

__version__ = "0.2.0"
__all__ = [
    "Comparison",
    "Result",
    "Scan",
    "UserError",
    "compare_results",
    "load_panel",
    "load_result",
    "run_panel",
    "scan",
]

TYPE_CHECKING = False  # importing `typing` for it would slow every command's start
if TYPE_CHECKING:
    from core.api import Comparison, Result, Scan, compare_results, load_panel, load_result, run_panel, scan
    from core.common.errors import UserError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from core import api

        return getattr(api, name)
