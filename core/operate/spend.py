"""What was spent, read from the records themselves, so that a crash cannot lose a charge."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path

from core.collect.budget import Limits, tokens_used
from core.collect.ceiling import Charge
from core.collect.ledger import DamagedLedger, Record, of_type, read_ledger
from core.common.files import names_in
from core.measure.client import Meta
from core.methods.messages import Reply
from core.runs.run import LEDGER, read_run

LOOK_BACK = timedelta(62)  # a run may go on for a month after its date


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
            if reply["record_type"] in ("trial", "probe") and prices.is_paid:
                run = run or read_run(folder)
                usage = Reply(
                    reply["response_text"], input_tokens=reply["input_tokens"], output_tokens=reply["output_tokens"]
                )
                cost = prices.cost(
                    *tokens_used(run.trials.request(Meta(reply["scenario_id"], reply["version"], 0)).prompt, usage)
                )
                yield Charge(reply.get("started_at", received_at)[:10], run.header["subject_model_id"], cost, 1)
    except DamagedLedger as damage:
        if prices.is_paid:
            raise DamagedLedger(f"The spend cannot be known. {damage}") from None
