import json
from pathlib import Path


def stored(folder):
    """The figures of the one run in a folder, as its file has them."""
    (path,) = Path(folder).glob("*/measurement.json")
    return json.loads(path.read_text())
