"""A second implementation of SPEC.md, model-written from that page alone. It imports nothing from `core`.

It is plain and slow on purpose. `python3 -m tests.derivation` answers the line protocol of `verify --against`, and
`python3 -m tests.derivation.write` writes the golden vectors. Where the two disagreed, the page was mended.
"""
