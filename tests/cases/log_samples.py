"""One call in every format of log. The shapes are those of the tools' own exports; the texts are invented."""

import json

SYSTEM = "Name the {team}."
FUNCTION = {"name": "route", "parameters": {"type": "object"}}
TOOL = {"type": "function", "function": FUNCTION}
SETTINGS = {"model": "m", "temperature": 0, "tools": [TOOL]}
REPLY = {"role": "assistant", "content": "billing"}


def asked(text, system=SYSTEM):
    return [{"role": "system", "content": system}, {"role": "user", "content": text}]


def chat(text, system=SYSTEM, **more):
    return {"messages": [*asked(text, system), REPLY], **more}


def sharegpt(text):
    turns = [{"from": "human", "value": text}, {"from": "function_call", "value": '{"name": "route", "arguments": {}}'}]
    return {"conversations": turns, "system": SYSTEM, "tools": json.dumps([FUNCTION])}


def openai_batch(text):
    body = {"messages": asked(text), "user": text, "stream": False, **SETTINGS}
    return {"custom_id": text, "method": "POST", "url": "/v1/chat/completions", "body": body}


def responses_body(text):
    return {**SETTINGS, "instructions": SYSTEM, "input": text, "tools": [{"type": "function", **FUNCTION}]}


def responses_batch(text):
    return {"custom_id": text, "method": "POST", "url": "/v1/responses", "body": responses_body(text)}


def anthropic_body(text):
    tools = [{"name": "route", "input_schema": {"type": "object"}}]
    return {**SETTINGS, "system": [{"type": "text", "text": SYSTEM}], "messages": asked(text)[1:], "tools": tools}


def anthropic_batch(text):
    return {"custom_id": text, "params": anthropic_body(text)}


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed(each)} for key, each in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [*map(typed, value)]}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def span(text, attributes, envelope=("resourceSpans", "scopeSpans", "spans")):
    item = {"spanId": text, "attributes": typed(attributes)["kvlistValue"]["values"]}
    resource = {"attributes": [{"key": "service.name", "value": typed("desk")}]}
    return {envelope[0]: [{"resource": resource, envelope[1]: [{envelope[2]: [item]}]}]}


def gen_ai(text, spell=json.dumps):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0,
        "gen_ai.system_instructions": spell([{"type": "text", "content": SYSTEM}]),
        "gen_ai.input.messages": spell([{"role": "user", "parts": [{"type": "text", "content": text}]}]),
        "gen_ai.tool.definitions": spell([{"type": "function", **FUNCTION}]),
    }


def otlp_span(text):
    return span(text, gen_ai(text))


def otlp_event(text):
    return span(text, gen_ai(text, list), ("resourceLogs", "scopeLogs", "logRecords"))


def printed_span(text):
    return {"name": "chat m", "context": {"span_id": text}, "attributes": gen_ai(text), "resource": {}}


def flat(pattern, messages):
    return {pattern.format(place, key): each[key] for place, each in enumerate(messages) for key in each}


def openinference(text):
    found = {"openinference.span.kind": "LLM", "llm.invocation_parameters": '{"model": "m", "temperature": 0}'}
    found["llm.tools.0.tool.json_schema"] = json.dumps(TOOL)
    return span(text, found | flat("llm.input_messages.{}.message.{}", asked(text)))


def openllmetry(text):
    found = {"gen_ai.request.model": "m", "gen_ai.request.temperature": 0, "llm.request.functions.0.name": "route"}
    found["llm.request.functions.0.parameters"] = '{"type": "object"}'
    return span(text, found | flat("gen_ai.prompt.{}.{}", asked(text)))


def langfuse(text, system=SYSTEM, name="route"):
    noted = {"temperature": 0, "max_tokens": "Infinity", "top_p": 1, "frequency_penalty": 0, "presence_penalty": "0"}
    return {
        "id": text,
        "trace_id": "t",
        "type": "GENERATION",
        "name": name,
        "provided_model_name": "m",
        "model_parameters": json.dumps(noted),
        "input": json.dumps({"tools": [TOOL], "messages": asked(text, system)}),
        "output": json.dumps(REPLY),
    }


def langfuse_page(text):
    return {"data": [{"traceId": "t", "type": "SPAN"}, langfuse(text)], "meta": {}}


def langfuse_span(text):
    noted = langfuse(text)
    found = {"type": "generation", "input": noted["input"], "model.name": "m"}
    found["model.parameters"] = noted["model_parameters"]
    return span(text, {f"langfuse.observation.{key}": value for key, value in found.items()})


def run(text, inputs, **more):
    return {"id": text, "run_type": "llm", "name": "ChatOpenAI", "error": None, "inputs": inputs, **more}


def langsmith(text):
    return run(text, {"messages": asked(text), "stream": False, "extra_headers": {"a": "b"}, **SETTINGS})


def langsmith_responses(text):
    return run(text, responses_body(text))


def langsmith_anthropic(text):
    return run(text, anthropic_body(text))


def langchain(text):
    messages = [
        {
            "lc": 1,
            "type": "constructor",
            "id": ["langchain", "schema", "messages", name],
            "kwargs": {"content": content},
        }
        for name, content in (("SystemMessage", SYSTEM), ("HumanMessage", text))
    ]
    return run(text, {"messages": [messages]}, extra={"invocation_params": {"_type": "x", "stop": None, **SETTINGS}})


WITHOUT_SETTINGS = [lambda text: chat(text, tools=[TOOL]), sharegpt]
WITH_SETTINGS = [openai_batch, responses_batch, anthropic_batch, otlp_span, otlp_event, printed_span, openinference]
WITH_SETTINGS += [openllmetry, langfuse, langfuse_page, langfuse_span]
WITH_SETTINGS += [langsmith, langsmith_responses, langsmith_anthropic, langchain]
