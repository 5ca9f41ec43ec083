"""A synthetic archive of three years and four models, with all that can befall one."""

from datetime import date

from core.archive.entry import enter
from tests.publish.archives import RISKY, ROUTING, event, log_of, make_run, protocol, status

TWIN = "support_routing__wording__v102"
CREDITS = {
    "url": "https://example.org/archive/",
    "creator": "A synthetic lab",
    "license": "https://example.org/terms",
    "citation": "A synthetic lab (2031). Three synthetic years.",
}
# In months from the start. All are multiples of three, so that a quarterly archive has them too.
GAPS = {6: "provider_outage", 12: "dormant"}
RENAMED, SUSPECT, BRIDGE, RETIRED, REGRESSED = 9, 15, 18, 27, 33
LIVES = {"alpha-1": (0, BRIDGE), "alpha-2": (BRIDGE, 35), "beta-1": (0, RETIRED - 1), "gamma-1": (3, 35)}


def day_of(month, day=6):
    return date(2031 + month // 12, month % 12 + 1, day).isoformat()


def simulate_years(root, private, every=1):
    public = protocol(twin_id=TWIN)
    panels = [public, protocol(protocol_id=TWIN, twin_id=ROUTING, lane="guard"), protocol(RISKY)]
    with log_of(root) as log:
        log.append(event("archive", title="Three synthetic years", reference_model="reference-1", **CREDITS))
        for panel in panels:
            log.append(status(panel))
        for month in range(0, 36, every):
            for news in _events(month):
                log.append(news)
            for panel in panels:
                _measure(log, private, panel, month)


def _events(month):
    day = day_of(month)
    if GAPS.get(month) != "dormant":
        checks = {"vectors": "pass", "reference_fingerprint": "fail" if month == SUSPECT else "pass"}
        yield event("instrument_check", day, passed=month != SUSPECT, checks=checks, reference=None)
    if month == RENAMED:
        yield event("fingerprint", day, subject_model_id="alpha-1", answers=[], has_changed=True, cost=0)
    if month == BRIDGE + 3:
        yield event("series_closed", day_of(BRIDGE, 20), subject_model_id="alpha-1", model_family="alpha")
    if month == RETIRED:
        yield event("series_closed", day_of(month, 1), subject_model_id="beta-1", model_family="beta")
        yield event("core_change", day, analysis_code_sha="0" * 64, reason="A synthetic change.", altered_methods=[3])


def _measure(log, private, panel, month):
    day, name, run_ids = day_of(month), panel["protocol_id"], {}
    for model in (model for model, (first, last) in LIVES.items() if first <= month <= last):
        job = f"{name}__{model}"
        if cause := GAPS.get(month) or ((month, name, model) == (24, RISKY, "gamma-1") and "budget_halted"):
            log.append(event("coverage_gap", day, job=job, cause=cause))
            continue
        flips, served_as = _flips(model, name, month), _served_as(model, month)
        run = make_run(private, panel, model=model, family=model[:-2], day=day, flips=flips, served_as=served_as)
        enter(log, run, job=job, due_date=day)
        run_ids[model] = run.run_id
    if month == BRIDGE:
        models = {"old_model_id": "alpha-1", "new_model_id": "alpha-2", "model_family": "alpha"}
        runs = {"old_run_id": run_ids["alpha-1"], "new_run_id": run_ids["alpha-2"]}
        log.append(event("generation_bridge", day, protocol_id=name, **models, **runs))


def _flips(model, protocol_id, month):
    if (model, protocol_id) == ("beta-1", RISKY):
        return None
    if (model, protocol_id) == ("gamma-1", ROUTING) and month >= REGRESSED:
        return 13
    return {"alpha-1": 4 + month // 9, "alpha-2": int(protocol_id == TWIN), "beta-1": 8 + month % 2}.get(model, 2)


def _served_as(model, month):
    """The server renames alpha-1 once. Of gamma-1 it sometimes says nothing, which is no change."""
    if model == "alpha-1":
        return "alpha-1-autumn" if month >= RENAMED else "alpha-1-winter"
    return None if (model, month) == ("gamma-1", 21) else model
