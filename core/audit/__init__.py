"""Recompute what was recorded or published, offline, and say exactly where it differs."""
