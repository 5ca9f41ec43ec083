"""The leads in the report of a subject that has no prompt."""

import re

from core import scan

ROWS = [{"id": f"c{n}", "text": f"Where is my parcel number {n} now?", "label": "ab"[n % 2]} for n in range(60)]
PLAIN = {row["text"] for row in ROWS}


def report(tmp_path, wrong, unsure):
    """Return the report of a router that gets some cases wrong, and changes its mind on others under any edit."""

    def route(text):
        number = int(re.search(r"(?i)\b(\d+)\s+now", text)[1])
        return "ab"[(number + (number in wrong) + (number in unsure and text not in PLAIN)) % 2]

    return str(scan(ROWS, route, out=tmp_path))


def test_flips_that_fall_on_errors_are_a_lead(tmp_path):
    said = report(tmp_path, wrong=range(10), unsure=range(2, 14))
    assert "the 20.0% of cases that a footer, a wrapper or a name flips would catch 80.0% of the errors" in said
    assert "The rest are right in 95.8%, not 83.3%." in said


def test_a_wrong_answer_that_no_edit_moves_is_a_label_to_check(tmp_path):
    said = report(tmp_path, wrong=range(10), unsure=range(2, 14)).partition("Labels to check")[2]
    assert sorted(re.findall(r"^  (c\d+) ", said, re.M)) == ["c0", "c1"]


def test_flips_that_fall_elsewhere_give_no_lead(tmp_path):
    said = report(tmp_path, wrong=range(10), unsure=range(20, 32))
    assert "Flips mark errors" not in said
    assert "Labels to check" not in said
