"""The scan, from a user's cases to its protocol. In the order of the work:

settings    what the user chose
job         the one function behind the command and the Python call
layout      what is sent of each row, and how. It draws on:
              columns, cells   which column is what, and the lists in them
              conversations    messages, and the turn that is edited
              choices          each row's own options, and its label among them
              parameters       the columns that a function takes
              other_prompts    the user's own prompt, and those that they compare with it
deciding    the options and labels, and which parts of a reply count
rows        which rows become cases, and in which order
kinds       which kinds of edit are asked; each is a file in `edits/`
              alternatives     a prompt's other layouts and orders
overlooked  what the file's shape calls for, and no flag asked
protocol    the cases in order, each with its variants
preview     those variants, for review; `fake` answers them without a model
improve/    the search for a better prompt, and its proof
              prompt_difference   how a variant's prompt differs, for the preview and the report

What is then asked, and how it is judged, is pinned in `core/methods/scan`.
"""
