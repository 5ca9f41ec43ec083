"""Check the rules for rewordings against their good and bad examples.

python3 -m core.plumbing.conformance selftest
"""

import argparse
from pathlib import Path
from typing import Any

from core.common.errors import CHECK_FAILED, DONE
from core.common.files import read_json
from core.common.terminal import say
from core.panels import conformance

EXAMPLES = Path(__file__).with_name("conformance_examples.json")


def selftest() -> int:
    """Judge every example, and return the exit code. A good one must have no fault, a bad one those that it lists."""
    examples, failed = read_json(EXAMPLES), 0
    for example in examples:
        scenario = example | {"versions": example}  # its texts lie beside its `structure`, if it has one
        protocol: Any = {"options": ["A", "B"], **example, "scenarios": [scenario]}
        found = [fault.message for fault in conformance.faults(protocol)]
        passed = found == example["faults"]
        say(f"[{'PASS' if passed else 'FAIL'}] {example['rewording_type']}: {example['name']}")
        if not passed:
            failed += 1
            say(f"  expected {example['faults']}\n  actual   {found}")
    say(f"{len(examples) - failed} of {len(examples)} examples are judged as expected")
    return CHECK_FAILED if failed else DONE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "python3 -m core.plumbing.conformance", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["selftest"])
    parser.parse_args()
    raise SystemExit(selftest())
