"""Keep the user's name and home folder out of records."""

import os
import re

_ANY_HOME = re.compile(r"(?<![\w.-])(?:/home/[^/\s]+|/Users/[^/\s]+|/root\b)|[A-Za-z]:[\\/]+Users[\\/]+[^\\/]+")


def without_home(text: str) -> str:
    """Local servers name a model by its file, and error messages quote paths.

    >>> without_home("/home/ada/models/tiny.gguf")
    '~/models/tiny.gguf'
    """
    if "/" not in text and "\\" not in text:
        return text
    home = os.path.expanduser("~").rstrip("/\\")
    return _ANY_HOME.sub("~", re.sub(rf"(?<![\w.-]){re.escape(home)}(?=[/\\])", "~", text) if home else text)
