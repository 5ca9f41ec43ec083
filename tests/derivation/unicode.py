"""Write core/testdata/unicode.json, the tables of SPEC 4.1: `python3 -m tests.derivation.unicode`."""

import json
from itertools import groupby
from pathlib import Path
from unicodedata import ucd_3_2_0

FILE = Path(__file__).parents[2] / "core" / "testdata" / "unicode.json"
CATEGORIES = {"unassigned": "Cn", "marks": "M", "punctuation": "P"}


def file_text():
    tables, first = {name: [] for name in [*CATEGORIES, "case_folding"]}, 0
    for category, group in groupby(map(chr, range(0x110000)), ucd_3_2_0.category):
        run = "".join(group)
        for ranges in (tables[name] for name, prefix in CATEGORIES.items() if category.startswith(prefix)):
            start = ranges.pop()[0] if ranges and ranges[-1][1] == first - 1 else first
            ranges.append([start, first + len(run) - 1])
        if category != "Cn" and run.casefold() != run:
            tables["case_folding"] += [[ord(c), *map(ord, c.casefold())] for c in run if c.casefold() != c]
        first += len(run)
    lines = [f'"{name}":{json.dumps(table, separators=(",", ":"))}' for name, table in tables.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    FILE.write_bytes(file_text().encode())
