"""A stand-in for a model, to try the tool with. Its replies are synthetic, and are never published."""

import json
from collections.abc import Callable
from functools import cache

from core.measure.client import Meta
from core.measure.schema import Protocol
from core.methods.messages import Reply, Request
from core.methods.registry import method_of
from core.subjects.subject import Subject, local_settings


def fake_subject(protocol: Protocol, name: str | None = None) -> Subject:
    """Return a subject that answers from the case and its version alone.

    It gives a case's label, or else the options in turn, and passes the control. Rewording moves every third case to
    the next option.
    """
    method, options = method_of(protocol), protocol["options"]
    decisions: dict[tuple[str, str], str] = {}
    for number, case in enumerate(method.start(protocol, "2000-01-01", "fake").cases()):
        place = options.index(case.label) if case.label else number
        usual, following = (options[(place + step) % len(options)] for step in (0, 1))
        decisions[case.id, case.original.version] = usual
        for kind, edit in case.edits.items():
            decisions[case.id, edit.version] = following if kind == "reworded" and number % 3 == 0 else usual
        if case.control:
            decisions[case.id, case.control.version] = case.control_answer or following
    return scripted_subject(protocol, lambda meta: decisions[meta.scenario_id, meta.version], name)


def scripted_subject(protocol: Protocol, decide: Callable[[Meta], str], name: str | None = None) -> Subject:
    """Return a synthetic subject that gives each trial the decision that `decide` names."""
    method = method_of(protocol)

    @cache
    def reply(decision: str) -> Reply:
        """Return the first form that the protocol reads, since it may have a pattern or a field of its own."""
        forms = (
            f"A synthetic reply.\nDECISION: {decision}",
            json.dumps({protocol["decision_field"]: decision}),
            decision,
        )
        replies = [Reply(form, returned_model_id="fake") for form in forms]
        return next((each for each in replies if method.read(protocol, each).token == decision), replies[0])

    def ask(request: Request, meta: Meta) -> Reply:
        return reply(decide(meta))

    return Subject(name or "fake", ask, local_settings("fake", "fake"))
