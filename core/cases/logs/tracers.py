"""Langfuse's observations, and LangSmith's runs from a provider's wrapper or from LangChain."""

from collections.abc import Mapping

from core.cases.logs.format import NO_MODEL_CALL, Call, Format, PassedOver, Record, member, traced_call
from core.cases.paths import value_at

# Langfuse's OpenAI wrapper writes these down for a call that set none.
_NEVER_SENT = {"temperature": 1, "top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


def langfuse_items(record: Record) -> list[Record]:
    """Return the members of a page of Langfuse's API, or the record itself."""
    page = record.get("data")
    is_page = isinstance(page, list) and page and "meta" in record and isinstance(page[0], Mapping)
    return record["data"] if is_page else [record]


def _is_observation(record: Record) -> bool:
    first = langfuse_items(record)[0]
    is_traced = "traceId" in first or "trace_id" in first
    kind = str(first.get("type")).upper()
    return kind in _TYPES and (is_traced or (kind == "GENERATION" and "input" in first))


def langfuse_call(observation: Record) -> Call:
    """Return the call that an observation records."""
    if observation["type"].upper() != "GENERATION":
        raise PassedOver(NO_MODEL_CALL)
    if observation.get("level") == "ERROR":
        raise PassedOver("that failed")
    noted = member(observation, "model_parameters", "modelParameters") or {}
    arguments = {key: _number(value) for key, value in noted.items()}
    for key, value in [*arguments.items()]:
        if value == _NEVER_SENT.get(key) or (key.startswith("max_") and not isinstance(value, int)):
            del arguments[key]
    arguments["model"] = member(observation, "provided_model_name", "providedModelName", "model")
    if isinstance(metadata := member(observation, "metadata"), Mapping):
        arguments["response_format"] = member(metadata, "response_format")
    given = member(observation, "input")
    arguments |= given if isinstance(given, Mapping) else {"messages": given}
    return traced_call(arguments, observation.get("id"), observation.get("name"), observation)


def _number(value: object) -> object:
    """Return a setting as the number that it spells, if any: some exports hold each as a text."""
    if isinstance(value, str) and value.lstrip("-").replace(".", "", 1).isdecimal():
        return float(value) if "." in value else int(value)
    return value


def _is_run(record: Record) -> bool:
    return "run_type" in record and ("inputs" in record or "trace_id" in record)


def _langsmith_call(run: Record) -> Call:
    if run["run_type"] != "llm":
        raise PassedOver(NO_MODEL_CALL)
    if run.get("error"):
        raise PassedOver("that failed")
    arguments = {"model": value_at(run, "extra.metadata.ls_model_name")}
    arguments |= value_at(run, "extra.invocation_params") or {}
    arguments |= member(run, "inputs") or {}
    arguments.setdefault("prompt", value_at(arguments.get("prompts"), "0"))
    return traced_call(arguments, member(run, "id", "run_id"), run.get("name"), {})


LANGFUSE = Format("Langfuse observations", _is_observation, langfuse_call, langfuse_items)
LANGSMITH = Format("LangSmith runs", _is_run, _langsmith_call)
