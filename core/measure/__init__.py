"""The frozen measurement, as SPEC.md defines it: no I/O, no clock, no import from the rest of core.

Read it in the order in which data flows: schema, invariants, pilot, client and the grammars,
then measurement, which calls stats, resample, gates and verdict.
"""
