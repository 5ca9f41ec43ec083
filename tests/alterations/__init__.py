"""Show that the vectors pin the rules: `python3 -m tests.alterations [WORD]`.

Each rule in `rules.txt` is altered in turn, in memory, and some vector must then fail. A WORD picks the alterations
whose file or text has it. The suite does not run this, since it takes a minute and follows the source's wording.
"""
