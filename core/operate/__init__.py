"""Keep an archive running: its configuration, its daily cycle and its status."""
