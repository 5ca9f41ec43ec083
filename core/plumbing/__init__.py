"""The edges: files, the terminal, pages and model servers."""
