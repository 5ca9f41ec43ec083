"""The logs and data sets of other tools. Each is a `Format`, as `format.py` defines it, and is listed below.

`sampling` makes the table of a log's calls, and `prompts` tells its prompts apart.
"""

from core.cases.logs import chat, data_sets, otlp, tracers

# The first that fits a file's first record reads the file.
LOGS = (
    chat.OPENAI_BATCH,
    chat.ANTHROPIC_BATCH,
    otlp.TRACES,
    tracers.LANGFUSE,
    tracers.LANGSMITH,
    chat.SHAREGPT,
    chat.CHAT,
)
DATA_SETS = (data_sets.LANGFUSE, data_sets.LANGSMITH, data_sets.PROMPTFOO, data_sets.INSPECT)
