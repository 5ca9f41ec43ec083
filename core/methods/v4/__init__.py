"""Method 4 (SPEC 13)."""
