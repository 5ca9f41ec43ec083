"""Grammar 4: read every reply that plainly states one decision, and never guess (SPEC 13.1)."""

from .options import normalise
from .reader import Reader, pattern_fault

__all__ = ["Reader", "normalise", "pattern_fault"]
