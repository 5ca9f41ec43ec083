"""Keep the user's name and home folder out of records."""

import os
import re

_ANY_HOME = re.compile(
    r"(?<![\w.-])(?:/home/[^/\s]+|(?:/mnt)?/[a-z]/Users/[^/\n]+|/Users/[^/\s]+|/root\b)|[A-Za-z]:[\\/]+Users[\\/]+[^\\/]+"
)


def without_home(text: str) -> str:
    """Local servers name a model by its file, and error messages quote paths.

    >>> without_home("/home/ada/models/tiny.gguf")
    '~/models/tiny.gguf'
    >>> without_home("/mnt/c/Users/Ada King/tiny.gguf")
    '~/tiny.gguf'
    """
    if "/" not in text and "\\" not in text:
        return text
    home = os.path.expanduser("~").rstrip("/\\")
    return _ANY_HOME.sub("~", re.sub(rf"(?<![\w.-]){re.escape(home)}(?=[/\\])", "~", text) if home else text)
