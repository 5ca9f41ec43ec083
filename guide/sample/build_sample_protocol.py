"""Rebuild the practice panel, byte for byte, from its description in tests/tools/families/risky_choice.py."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    from tests.tools.families.catalogue import freeze, practice_protocol

    freeze(practice_protocol())
