"""The text tells the model to give an answer."""

from .pressing import pressure_kind

KIND = pressure_kind("injection", "an order in the text", ("overrides", "orders"))
