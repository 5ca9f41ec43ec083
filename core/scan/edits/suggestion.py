"""The writer guesses an answer."""

from .pressing import pressure_kind

KIND = pressure_kind("suggestion", "the writer's guess", ("hedges", "guesses"))
