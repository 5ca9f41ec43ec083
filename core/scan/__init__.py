"""The scan, from a user's cases to its protocol. In the order of the work:

settings    what the user chose
job         the one function behind the command and the Python call
protocol    takes a file through the steps below, and gives the cases in order, each with its variants
layout      what is sent of each row, and how. It draws on:
              columns         which column is what, and which a function gets
              conversations   messages, and the turn that is edited
              choices         each row's own options, and its label among them
              deciding        the options and labels, and which parts of a reply count; `remarks` do not
              own_edits       the user's rewordings, and the prompts that they compare with their own
rows        which rows become cases, and in which order
kinds       which kinds of edit are asked. They are in `edits/`, and draw on:
              drawing         choices that come from a hash
              languages/      the words and phrases of each language
              alternatives/   a prompt's other layouts and orders
overlooked  what the file's shape calls for, and no flag asked

Beside those, `fake` answers without a model, `prompt_difference` shows how a variant's prompt differs, and `improve/`
searches for a better prompt. What is asked, and how it is judged, is pinned in `core/methods/scan`.
"""
