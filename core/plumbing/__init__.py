"""`render` and `conformance`, as commands."""
