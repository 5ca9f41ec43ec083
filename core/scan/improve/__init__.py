"""Search for a better prompt, and prove it on cases that the search never saw. In the order of the work:

job         the one function behind the command and the Python call
split       which cases are searched on, which are held out, and the calls of each stage
target      the text that is improved, and where it goes in a request
search      a survey of the present prompt's failures, and the race; `journal` keeps their replies
candidates  the prompts that race; `writer` has a model rewrite them
proof       the two held-out scans, and the one test between them
output      which file a proved prompt may replace
"""
