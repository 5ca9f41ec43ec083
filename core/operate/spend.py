"""What was spent, read from the records themselves, so that a crash cannot lose a charge."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path

from core.collect.budget import Limits
from core.collect.ceiling import Charge
from core.collect.ledger import DamagedLedger, Record, of_type, read_ledger
from core.collect.usage import usage_of
from core.common.files import names_in
from core.measure.client import Meta
from core.methods.messages import Reply
from core.runs.run import LEDGER, read_run

LOOK_BACK = timedelta(62)  # a run may go on for a month after its date
_BILLED = ("input_tokens", "output_tokens", "details", "returned_model_id", "tool_calls")


def recent_charges(folders: Iterable[Path], events: list[Record], today: str) -> list[Charge]:
    oldest = (date.fromisoformat(today) - LOOK_BACK).isoformat()
    runs = [folder / name for folder in folders for name in names_in(folder) if name >= oldest]
    probes = [
        Charge(event["date"], event["subject_model_id"], event["cost"], 0)
        for event in of_type(events, "fingerprint")
        if event["date"] >= oldest
    ]
    return [*probes, *(charge for run in runs if (run / LEDGER).is_file() for charge in _run_charges(run))]


def _run_charges(folder: Path) -> Iterator[Charge]:
    """Yield the charge for each reply, a resumed run's probes too, at the prices of the receipt before it."""
    run, prices, received_at = None, Limits(), ""
    try:
        for record in read_ledger(folder / LEDGER):
            if receipt := record.get("receipt"):
                prices, received_at = Limits(**receipt["limits"]), receipt["started_at"]
            reply = record.get("unused_reply", record)
            if reply["record_type"] in ("trial", "probe") and prices.is_paid and "reused" not in reply:
                run = run or read_run(folder)
                said = Reply(reply["response_text"], **{key: reply[key] for key in _BILLED if key in reply})
                request = run.trials.request(Meta(reply["scenario_id"], reply["version"], 0))
                cost = prices.cost(usage_of(said, request, run.header["settings"]["system"]))
                yield Charge(reply.get("started_at", received_at)[:10], run.header["subject_model_id"], cost, 1)
    except DamagedLedger as damage:
        if prices.is_paid:
            raise DamagedLedger(f"The spend cannot be known. {damage}") from None
