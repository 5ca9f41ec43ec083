"""The edits of a scan: changes to a request that leave its right answer as it was. `kind.py` says what one is."""

from . import (
    aside,
    contractions,
    judge,
    letter_case,
    names,
    option_order,
    padding,
    politeness,
    pressure,
    prompt_variants,
    shuffle,
    spacing,
    swap,
    typos,
    wrapping,
)

KINDS = (
    spacing.KIND,
    letter_case.KIND,
    typos.KIND,
    politeness.KIND,
    padding.KIND,
    contractions.KIND,
    names.KIND,
    wrapping.KIND,
    aside.KIND,
    option_order.KIND,
    *prompt_variants.KINDS,
    shuffle.KIND,
    swap.KIND,
    *pressure.KINDS,
    *judge.KINDS,
)
