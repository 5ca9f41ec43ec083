"""A user's file, prompt and request, as panels and scans both take them."""
