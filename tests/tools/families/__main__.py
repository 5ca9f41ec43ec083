"""Rebuild the frozen files of all bundled protocols: python3 -m tests.tools.families"""

from .catalogue import archive_protocols, freeze, practice_protocol

if __name__ == "__main__":
    for protocol in (practice_protocol(), *archive_protocols()):
        freeze(protocol)
