"""The scan: which edits of a user's cases change a model's decisions, beyond its own noise (SPEC 14)."""
