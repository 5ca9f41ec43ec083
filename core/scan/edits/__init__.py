"""The edits of a scan: changes to a request that leave its right answer as it was. `kind.py` says what one is."""

from . import (
    aside,
    contractions,
    letter_case,
    names,
    option_order,
    padding,
    politeness,
    prompt_layout,
    prompt_order,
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
    prompt_layout.KIND,
    prompt_order.KIND,
    shuffle.KIND,
    swap.KIND,
)
