"""The append-only ledger, the collector, and the runs that they make."""
