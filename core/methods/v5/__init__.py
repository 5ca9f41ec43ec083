"""Method 5: grammar 5, with the statistics of method 4 (SPEC 15)."""
