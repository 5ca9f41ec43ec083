"""The descriptions that the bundled protocols are built from. All are model-written, and their cases are invented."""
