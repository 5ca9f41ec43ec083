"""LangSmith: its runs, from a provider's wrapper or from LangChain, and the examples of its data sets."""

from collections.abc import Iterator, Mapping

from core.cases.logs.format import NO_MODEL_CALL, Call, DataSet, Log, PassedOver, Record, member, row_of, traced_call
from core.cases.paths import value_at


def _calls(run: Record) -> Iterator[Call | PassedOver]:
    if run["run_type"] != "llm":
        yield NO_MODEL_CALL
    elif run.get("error"):
        yield PassedOver("that failed")
    else:
        arguments = {"model": value_at(run, "extra.metadata.ls_model_name")}
        arguments |= value_at(run, "extra.invocation_params") or {}
        arguments |= member(run, "inputs") or {}
        arguments.setdefault("prompt", value_at(arguments.get("prompts"), "0"))
        yield traced_call(arguments, member(run, "id", "run_id"), run.get("name"))


def _is_example(record: Record) -> bool:
    return isinstance(member(record, "inputs"), Mapping) and record.keys().isdisjoint(("text", "label"))


def _rows(example: Record) -> Iterator[Record]:
    outputs = member(example, "outputs")
    if isinstance(outputs, Mapping) and len(outputs) == 1:  # LangSmith asks for an object, even around one answer
        (outputs,) = outputs.values()
    yield row_of(example["inputs"], outputs, example.get("id"))


LOG = Log(
    "LangSmith runs", lambda record: "run_type" in record and ("inputs" in record or "trace_id" in record), _calls
)
DATA_SET = DataSet("a LangSmith data set", _is_example, _rows)
