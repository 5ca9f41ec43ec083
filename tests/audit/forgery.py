"""Edits to ledgers and published files, as a careless or a careful hand would make them."""

import csv
import io
import json
from hashlib import sha256

from core.collect.ledger import read_ledger
from core.measure.chain import GENESIS, link


def edit_lines(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def rechain(path, change):
    """`change(records)` edits the list in place, and every hash is worked out again."""
    records = [{key: record[key] for key in record if key != "record_sha256"} for record in read_ledger(path)]
    change(records)
    head, lines = GENESIS, []
    for record in records:
        head, line = link(head, record)
        lines.append(line + b"\n")
    path.write_bytes(b"".join(lines))


def edit_table(path, change):
    """`change(rows)` edits the rows in place, the header first."""
    rows = list(csv.reader(io.StringIO(path.read_text(encoding="utf-8"))))
    change(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def set_cell(path, number, column, value):
    edit_table(path, lambda rows: rows[number].__setitem__(rows[0].index(column), value))


def edit_manifest(root, change):
    path = root / "open-lane/manifest.json"
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def rehash(root):
    """Make the manifest fit the files as they are now."""

    def hashes(names):
        return {name: sha256((root / name).read_bytes()).hexdigest() for name in names if (root / name).exists()}

    edit_manifest(root, lambda manifest: manifest | {"files": hashes(manifest["files"])})


def set_release(root, release):
    """Have the manifest claim that this release drew the files. With None it names none, as the first release did."""
    named = {"release": release} if release else {}
    edit_manifest(root, lambda manifest: {key: manifest[key] for key in manifest.keys() - {"release"}} | named)
