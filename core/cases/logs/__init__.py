"""The logs and data sets of other tools. A format is one file here, and one line below; `format` says what it gives.

`sampling` makes the table of a log's calls, and `prompts` tells its prompts apart.
"""

from core.cases.logs import batch, chat, inspect_samples, langfuse, langsmith, otlp, promptfoo, sharegpt

# The first that fits a file's first record reads the file.
LOGS = (
    batch.OPENAI,
    batch.ANTHROPIC,
    otlp.LOG,
    langfuse.LOG,
    langsmith.LOG,
    sharegpt.LOG,
    chat.LOG,
)
DATA_SETS = (
    langfuse.DATA_SET,
    langsmith.DATA_SET,
    promptfoo.DATA_SET,
    inspect_samples.DATA_SET,
)
