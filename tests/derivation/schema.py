"""SPEC sections 1 and 9: the closed lists and the fields."""

from tests.derivation.basics import digest

_LISTS = {
    "versions": "A A_prime B C",
    "outcomes": "valid unparseable refused blocked_upstream truncated empty off_format",
    "flags": "drop_confounded asymmetric_missingness below_drop_bound below_surface_noise not_reading "
    "degenerate_candidate scenario_dominated instrument_suspect exploratory",
    "verdicts": "stable shifted invalid inconclusive",
    "rewording_types": "wording anchoring order default",
    "lanes": "open guard sealed",
    "series": "commercial open_weights",
    "statuses": "candidate admitted exploratory retired",
    "gap_causes": "before_archive_start budget_halted dormant provider_outage protocol_confounded "
    "human_absent generation_retired_early generation_bridge",
    "record_types": "protocol experiment_run trial measurement coverage_gap render_manifest status "
    "subject_model generation_bridge bridge_incomplete series_closed needs_review "
    "comparison_point attempt receipt stop seal archive run_closed instrument_check fingerprint"
    " core_change",
}
_FIELDS = """
record_type:text schema_version:integer run_id:text run_date:date protocol_id:text rewording_type:text
subject_model_id:text stability_pct:number ci_low_pct:number ci_high_pct:number gap_pct:number
gap_null_pct:number gap_positive_pct:number null_floor_pct:number at_noise_floor:boolean n:integer
n_valid:json n_items:integer k:integer entropy_a:number entropy_b:number u_a:number u_a_prime:number
u_b:number u_c:number drop_bound_pct_ab:number drop_bound_pct_aa:number drop_bound_pct_ac:number
drop_asymmetry_pct_ab:number drop_asymmetry_pct_aa:number drop_asymmetry_pct_ac:number scenario_gaps_pct:json
scenario_spread_pct:json scenario_concentration_pct:number outcomes:json decisions:json flags:json gates:json
on_curve:boolean panel_sha256:text protocol_sha256:text extractor_sha:text analysis_code_sha:text
schema_sha256:text grammar_version:integer series:text lane:text twin_id:text model_family:text
returned_model_id:text api_surface_sha:text condition_profile:text replicate_index:integer verdict:text
shift_pct:number shift_floor_pct:number shift_high_pct:number p_value:number alpha:number
shift_null_pct:number p_value_null:number shift_positive_pct:number control_rule:text control_pct:number
control_needed_pct:number control_passed:boolean tolerance_pct:number theta_positive_pct:number
scenario_dominated_share_pct:number options:json
"""
LISTS = {name: members.split() for name, members in _LISTS.items()}
FIELDS = dict(entry.split(":") for entry in _FIELDS.split())
DEFAULTS = {"theta_positive_pct": 15, "scenario_dominated_share_pct": 40, "options": ["A", "B"]}
VERSIONS, OUTCOMES, FLAGS = LISTS["versions"], LISTS["outcomes"], LISTS["flags"]
SCHEMA_SHA256 = digest(LISTS | {"fields": [[name, kind, DEFAULTS.get(name), None] for name, kind in FIELDS.items()]})
