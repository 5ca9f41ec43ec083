"""The scan, from a user's cases to its protocol. In the order of the work:

settings    what the user chose
job         the one function behind the command and the Python call
layout      which column is what, and the prompts that hold them
deciding    the options and labels, and which parts of a reply count
rows        which rows become cases, and in which order
kinds       which kinds of edit are asked; each is a file in `edits/`
protocol    the cases in order, each with its variants
preview     those variants, for review; `fake` answers them without a model

What is then asked, and how it is judged, is pinned in `core/methods/scan`.
"""
