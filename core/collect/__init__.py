"""The ledger, the collector, the life of a run, the budget, and batch files."""
