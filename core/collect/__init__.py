"""The ledger, the collector, the life of a run, and batch files."""
