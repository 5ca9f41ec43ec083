"""Fewer vectors, for tests of what lies around them. Other tests replay them all."""

import json

from core.instrument import vectors


def write_one_of_each_operation(folder):
    """Write every group into a folder, with only the first vector of each of its operations."""
    for group, whole in vectors.load().items():
        firsts = {vector.op: vector._asdict() for vector in reversed(whole)}
        (folder / f"{group}.json").write_text(json.dumps([*firsts.values()]))
