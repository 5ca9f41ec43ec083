"""A stand-in for a model, to try the tool with. Its replies are synthetic, and are never published."""

from core.measure.client import Meta, Response
from core.measure.schema import Protocol


class FakeClient:
    """It answers from the version and the scenario's number alone.

    It takes the options in turn and passes the control. Rewording moves every third scenario to the next option.
    """

    def __init__(self, protocol: Protocol) -> None:
        self._options = protocol["options"]
        self._scenarios = {scenario["id"]: (number, scenario) for number, scenario in enumerate(protocol["scenarios"])}

    def complete(self, prompt: str, meta: Meta) -> Response:
        number, scenario = self._scenarios[meta.scenario_id]
        moves = meta.version == "C" or (meta.version == "B" and number % 3 == 0)
        option = self._options[(number + moves) % len(self._options)]
        if meta.version == "C":
            option = scenario.get("control_answer", option)
        return Response(f"A synthetic reply.\nDECISION: {option}", returned_model_id="fake")
