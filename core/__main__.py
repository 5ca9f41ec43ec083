import os
import sys

if __name__ == "__main__":
    if not __package__:  # started as `python3 PATH/core`, which puts this folder on the path and not the one above
        sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    from core.cli.main import main

    sys.exit(main())
