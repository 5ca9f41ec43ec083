"""Measure whether a language model changes its decisions when a question is reworded."""

__version__ = "0.1.0"
