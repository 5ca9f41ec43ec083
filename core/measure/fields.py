"""The one table of a measurement's fields, in the order of stability.csv (SPEC 9).

A name is never reused and a field never deleted: it gets the date on which it was superseded.
"""

from typing import NamedTuple

from . import schema
from .chain import digest


class Field(NamedTuple):
    name: str
    type: str  # text, date, integer, number, boolean or json; any value may be null
    meaning: str
    default: object = None  # the value for a record from before the field existed
    superseded: str | None = None


FIELDS = (
    Field("record_type", "text", "Always `measurement`."),
    Field("schema_version", "integer", "Version of this table."),
    Field("run_id", "text", "Date, protocol, model and replicate, joined by two underscores."),
    Field("run_date", "date", "The UTC day on which the run began."),
    Field("protocol_id", "text", "The protocol that was asked."),
    Field("rewording_type", "text", "How version B differs from A: wording, anchoring, order or default."),
    Field("subject_model_id", "text", "The model that was measured."),
    Field("stability_pct", "number", "100 minus `gap_pct`."),
    Field("ci_low_pct", "number", "Lower end of the 95% bootstrap interval of stability."),
    Field("ci_high_pct", "number", "Upper end of that interval."),
    Field("gap_pct", "number", "Distance between the pooled answers to A and to B, the rewording."),
    Field("gap_null_pct", "number", "The same between A and A', the cosmetic edit."),
    Field("gap_positive_pct", "number", "The same between A and C, the control."),
    Field("null_floor_pct", "number", "The mean `gap_pct` if the replies to A and B were dealt at random."),
    Field("at_noise_floor", "boolean", "Whether `gap_pct` is at most `null_floor_pct`."),
    Field("n", "integer", "Trials of version A: repetitions times scenarios."),
    Field("n_valid", "json", "Valid replies by version."),
    Field("n_items", "integer", "Scenarios."),
    Field("k", "integer", "Options."),
    Field("entropy_a", "number", "Spread of the answers to A, from 0 (one option) to 1 (all alike)."),
    Field("entropy_b", "number", "The same for B."),
    Field("u_a", "number", "Share of the replies to A that were lost, from 0 to 1."),
    Field("u_a_prime", "number", "The same for A'."),
    Field("u_b", "number", "The same for B."),
    Field("u_c", "number", "The same for C."),
    Field("drop_bound_pct_ab", "number", "The most that lost replies could add to the A-B gap or take from it."),
    Field("drop_bound_pct_aa", "number", "The same for A-A'."),
    Field("drop_bound_pct_ac", "number", "The same for A-C."),
    Field("drop_asymmetry_pct_ab", "number", "Difference between the shares that A and B lost."),
    Field("drop_asymmetry_pct_aa", "number", "The same for A and A'."),
    Field("drop_asymmetry_pct_ac", "number", "The same for A and C."),
    Field("scenario_gaps_pct", "json", "The A-B gap within each scenario."),
    Field("scenario_spread_pct", "json", "Minimum, quartiles, maximum and interquartile range of those gaps."),
    Field("scenario_concentration_pct", "number", "The two largest of those gaps as a share of their sum."),
    Field("outcomes", "json", "Replies by version and outcome."),
    Field("decisions", "json", "Valid replies by version and option."),
    Field("flags", "json", "The flags that were raised."),
    Field("gates", "json", "The result of each gate behind the flags."),
    Field("on_curve", "boolean", "Whether the measurement is a point of its series over time."),
    Field("panel_sha256", "text", "Hash of the scenarios."),
    Field("protocol_sha256", "text", "Hash of everything in the protocol that can change a result."),
    Field("extractor_sha", "text", "Hash of the grammar's source."),
    Field("analysis_code_sha", "text", "Hash of the source of core/measure."),
    Field("schema_sha256", "text", "Hash of the closed lists and of this table."),
    Field("grammar_version", "integer", "The grammar and method: 1, 2 or 3."),
    Field("series", "text", "`commercial` or `open_weights`."),
    Field("lane", "text", "What is published: everything (`open`), numbers (`guard`) or a count (`sealed`)."),
    Field("twin_id", "text", "The protocol's twin in another lane."),
    Field("model_family", "text", "The line of models that the subject belongs to."),
    Field("returned_model_id", "text", "The model that the server named."),
    Field("api_surface_sha", "text", "Hash of the request's shape and settings, for commercial APIs."),
    Field(
        "condition_profile", "text", "`bare` without a system prompt; otherwise `system:` and the start of its hash."
    ),
    Field("replicate_index", "integer", "Counts runs of one protocol and model on one day, from 0."),
    Field("verdict", "text", "Method 3: `stable`, `shifted`, `invalid` or `inconclusive`."),
    Field("shift_pct", "number", "Method 3: the share of decisions that rewording moved, scenario by scenario."),
    Field("shift_floor_pct", "number", "Method 3: what the model's own randomness would make that share."),
    Field("shift_high_pct", "number", "Method 3: upper bound on the true shift, with lost replies counted as moved."),
    Field("p_value", "number", "Method 3: permutation test of no shift, with lost replies filled in against it."),
    Field("alpha", "number", "Method 3: the error rate of this look; 0.05 unless the run has stages."),
    Field("shift_null_pct", "number", "Method 3: the shift between A and A'."),
    Field("p_value_null", "number", "Method 3: the permutation test between A and A'."),
    Field("shift_positive_pct", "number", "Method 3: the shift between A and C."),
    Field("control_rule", "text", "Method 3: how the control was judged: `answer_key`, `movement` or `variety`."),
    Field("control_pct", "number", "Method 3: the control's accuracy or movement; null for `variety`."),
    Field("control_needed_pct", "number", "Method 3: what `control_pct` had to exceed."),
    Field("control_passed", "boolean", "Method 3: whether the model showed that it reads the question."),
    Field("tolerance_pct", "number", "Method 3: the largest shift that counts as stable."),
    Field("theta_positive_pct", "number", "The margin by which the control must pass.", 15),
    Field("scenario_dominated_share_pct", "number", "The concentration above which a run is flagged.", 40),
    Field("options", "json", "The options in the protocol's order, on which resampling depends.", ["A", "B"]),
)


def schema_sha256() -> str:
    return digest(
        {
            "fields": [[field.name, field.type, field.default, field.superseded] for field in FIELDS],
            "flags": schema.FLAGS,
            "gap_causes": schema.GAP_CAUSES,
            "lanes": schema.LANES,
            "outcomes": schema.OUTCOMES,
            "record_types": schema.RECORD_TYPES,
            "rewording_types": schema.REWORDING_TYPES,
            "series": schema.SERIES,
            "statuses": schema.STATUSES,
            "verdicts": schema.VERDICTS,
            "versions": schema.VERSIONS,
        }
    )
