"""A run and its ledger, scored replies, and the comparison of two runs."""
