"""Grammar 5: grammar 4, with fewer misread replies and fewer lost ones (SPEC 15.1)."""

from .reader import Reader

__all__ = ["Reader"]
