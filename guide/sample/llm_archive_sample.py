"""Ask a model the practice panel. This is `llm-archive sample`, for a checkout with nothing installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    from core.cli.main import command

    sys.exit(command("sample", sys.argv[1:]))
