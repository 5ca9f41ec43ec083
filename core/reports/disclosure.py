"""What a run's ledger tells whoever reads it."""

import json
from collections.abc import Iterable

from core.common.terminal import counted, excerpt
from core.reports.draw.text import aligned
from core.runs.run import Run


def disclosure(run: Run) -> str:
    header, settings, receipts = run.header, run.header["settings"], run.receipts
    messages = [record["message"] for record in run.stored_records() if "message" in record]
    keys = [f"{key['variable']} for {key['host']}" for receipt in receipts if (key := receipt["credential"])]
    limits = [f"{name} {value}" for each in receipts for name, value in each["limits"].items() if value is not None]
    said = [f"{name} {excerpt(str(value), 20)}" for each in receipts for name, value in each["server"].items()]
    rows = [
        ("Prompts", f"all of {run.protocol['protocol_id']}: {counted(len(run.protocol['scenarios']), 'scenario')}"),
        ("Replies", f"all {run.replies:,}, in full, with any reasoning, token counts, times and latencies"),
        ("Model", _distinct([header["subject_model_id"], settings["model"], run.returned_model_id])),
        ("Server", _distinct([settings["provider"], settings["address"]])),
        ("What it said of itself", _distinct(said) or "nothing"),
        ("System prompt", f"in full: {excerpt(settings['system'])}" if settings["system"] else "none"),
        ("Request", json.dumps(settings["parameters"], ensure_ascii=False)),
        ("API key", f"not the key, but its variable: {_distinct(keys)}" if keys else "none was used"),
        ("Limits and prices", _distinct(limits)),
        ("Your machine", _distinct(name for each in receipts for name in (each["platform"], each["python"]))),
        ("This program", "its version, its commit, and whether that had uncommitted changes"),
        ("Errors", f"{counted(len(messages), 'message')}, such as: {excerpt(messages[0])}" if messages else "none"),
    ]
    title = "The file is the run's whole ledger. An archive that accepts it publishes all of this, for good:"
    return "\n".join([title, *aligned(rows, "<"), "Nothing can be taken out of it without breaking its hashes."])


def _distinct(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(str(value) for value in values if value))
