"""A simulated year. Every reply and date here is synthetic."""

from tests.operate.support import PRICED

REFERENCE = "[reference]\nmodel = ruler\nbase_url = {}\nweights_sha256 = {}\nprotocols = practice__wording__v101\n"


def test_a_year_with_an_outage_a_spent_budget_a_silent_month_a_drift_and_a_new_generation(world):
    world.protocol("first", "open")
    world.protocol("second", "open")

    def configure(budget, *subjects):
        reference = REFERENCE.format(world.server.url, "0" * 64)
        world.configure("first second", reference, *subjects, keys=f"monthly_budget = {budget}")

    old, new = (world.subject(name, keys=PRICED) for name in ("old", "new"))
    codes = {}
    for month in range(1, 13):
        world.down = {"old"} if month == 3 else set()
        world.drifted = {"ruler"} if month == 8 else set()
        subjects = [old] if month < 10 else [old, new] if month == 10 else [old + "retired = 2030-11-01\n", new]
        configure(3 if month == 4 else 50, *subjects)
        if month != 6:
            codes[month] = world.cycle(f"2030-{month:02}-01").code
    assert codes == {1: 0, 2: 0, 3: 3, 4: 3, 5: 0, 7: 0, 8: 1, 9: 0, 10: 0, 11: 0, 12: 0}

    expected = {
        (f"{protocol} {model}", f"2030-{month:02}-01"): {3: "provider_outage", 6: "dormant"}.get(month, "ran")
        for protocol in ("first", "second")
        for model, months in (("old", range(1, 11)), ("new", range(10, 13)))
        for month in months
    }
    expected["second old", "2030-04-01"] = "budget_halted"
    assert world.coverage() == expected

    rows = world.rows("stability.csv")
    assert len(rows) == list(expected.values()).count("ran") == 21
    assert {row["n"] for row in rows} == {"4"}, "a short budget never makes a run smaller"
    for row in rows:
        is_drift_day = row["run_date"] == "2030-08-01"
        assert ("instrument_suspect" in row["flags"]) == is_drift_day
        assert row["on_curve"] == str(not is_drift_day)

    bridges = world.events("generation_bridge", "bridge_incomplete")
    assert [(event["record_type"], event["old_run_id"], event["new_run_id"]) for event in bridges] == [
        ("generation_bridge", *(f"2030-10-01__{name}__wording__v1__{model}__r0" for model in ("old", "new")))
        for name in ("first", "second")
    ]
    assert [(event["subject_model_id"], event["date"]) for event in world.events("series_closed")] == [
        ("old", "2030-11-01")
    ]

    page = (world.root / "index.html").read_text(encoding="utf-8")
    for shown in (
        "provider_outage",
        "budget_halted",
        "dormant",
        "instrument_suspect",
        "2030-08-01",
        "Bridges",
        "closed",
    ):
        assert shown in page
    assert world.cli("render", "--out", world.root, "--check").code == 0
    assert world.cli("audit", world.root).code == 0

    status = world.cli("status", world.root).out
    for line in (
        "Spent in 2030-12: 3.70, with a ceiling of 50.00",
        "2030-03-01  provider_outage: 2 jobs",
        "2030-06-01  dormant: 2 jobs",
        "2030-08-01  reference_fingerprint: fail",
        "2030-08-01  reference_run: fail",
    ):
        assert line in status
