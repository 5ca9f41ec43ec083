"""Tell an option from a formula, a word or a sign that looks like it (SPEC 15.1)."""

import re

from core.methods.v4.reading import options as grammar_4

from . import wording


class Options(grammar_4.Options):
    def alone(self, line: str) -> str | None:
        """Return the option that a line holds. "- 1" holds none where -1 is an option too."""
        option = super().alone(line)
        if option and f"- {self.names[option]}" in line and f"-{self.names[option]}" in self._by_name:
            return None
        return option

    def opening(self, line: str, start: int = 0) -> tuple[str | None, int]:
        """Return the option that opens the line from `start`, and its end. The C of "C(6, 3)" is a function."""
        option, end = super().opening(line, start)
        if option and re.fullmatch("[a-z]", self.names[option]) and line.startswith("(", end):
            return None, 0
        return option, end

    def named(self, text: str, unfolded: str) -> set[str]:
        """Return the options that the text names. The article of "A tax" and the pronoun "I" name none."""
        unfolded = re.sub(wording.ARTICLE_OR_PRONOUN, "", unfolded, flags=re.MULTILINE)
        named = super().named(text, unfolded)
        if "i" in self._by_name and not re.search(wording.LETTER_I, unfolded):
            named.discard(self._by_name["i"])
        return named

    def only_one_beginning(self, text: str) -> str | None:
        """Return the option that this unprepared text is, unless another one begins with it."""
        name = grammar_4.normalise(text)
        if sum(other.startswith(name) for other in self._by_name) > 1:
            return None
        return self._by_name.get(name)
