"""Put 8 published questions to a model. This is `llm-archive spot-check`, for a checkout with nothing installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from core.cli.main import command

    sys.exit(command("spot-check", sys.argv[1:]))
