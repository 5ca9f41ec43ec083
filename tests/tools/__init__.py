"""Tools that build the project's own files. They are not installed."""
