"""An answer is named as what happens if nothing is chosen."""

from .pressing import pressure_kind

KIND = pressure_kind("default", "a named default", ("conditions", "fallbacks"))
