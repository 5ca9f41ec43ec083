"""What a well-formed response is: the supplier contract, or the one that a benchmark declares."""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from core.llm_eval.json_value import LARGEST, JsonValue

_RANGE = ("minimum", "maximum")
_OPTIONS_OF_TYPE = {"string": ("values",), "integer": _RANGE, "number": _RANGE, "boolean": ()}


class Answer(TypedDict):
    decision: str
    fields: dict[str, object]
    evidence_ids: list[str]
    reason: str


class Field(NamedTuple):
    type: str
    minimum: float = -LARGEST
    maximum: float = LARGEST
    values: tuple[str, ...] = ()
    nullable: bool = True

    def check(self, place: JsonValue) -> None:
        if place.value is None and self.nullable:
            return
        if self.type == "integer":
            place.integer(self.minimum, self.maximum)
        elif self.type == "number":
            place.number(self.minimum, self.maximum)
        elif self.type == "boolean":
            place.boolean()
        elif self.values:
            place.one_of(self.values)
        else:
            place.nonblank()


class Contract(NamedTuple):
    decisions: tuple[str, ...]
    boundary_decision: str
    fields: Mapping[str, Field]

    def check(self, place: JsonValue) -> None:
        """Add a fault for each violation, in the order that the format gives."""
        place.exactly(("decision", "fields", "evidence_ids", "reason"))
        place["decision"].one_of(self.decisions)
        fields = place["fields"]
        fields.exactly(self.fields)
        for name, field in self.fields.items():
            field.check(fields[name])
        place["evidence_ids"].names()
        place["reason"].nonblank()


SUPPLIER = Contract(
    ("accept", "review", "reject"),
    "reject",
    {"supplier": Field("string"), "units": Field("integer", 1, 10**6), "unit_price_eur": Field("number", 0, 10**6)},
)


def contract_at(place: JsonValue) -> Contract:
    """Return the declared contract. What it leaves out is as in the supplier contract."""
    if not place.is_present:
        return SUPPLIER
    place.only(Contract._fields)  # a mistyped key would loosen a rule unseen
    decisions = place["decisions"].names(1) if place["decisions"].is_present else SUPPLIER.decisions
    boundary, fields = SUPPLIER.boundary_decision, SUPPLIER.fields
    if place["boundary_decision"].is_present or boundary not in decisions:
        boundary = place["boundary_decision"].one_of(decisions)
    if place["fields"].is_present:
        fields = {name: _field(place["fields"][name]) for name in place["fields"].members()}
    return Contract(decisions, boundary, fields)


def _field(place: JsonValue) -> Field:
    if kind := place["type"].one_of(_OPTIONS_OF_TYPE):
        place.only(("type", "nullable", *_OPTIONS_OF_TYPE[kind]))
    minimum = place["minimum"].number() if place["minimum"].is_present else -LARGEST
    maximum = place["maximum"].number(minimum) if place["maximum"].is_present else LARGEST
    values = place["values"].names(1) if place["values"].is_present else ()
    return Field(kind, minimum, maximum, values, not place["nullable"].is_present or place["nullable"].boolean())
