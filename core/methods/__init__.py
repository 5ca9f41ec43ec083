"""The Method seam, and each method in a folder of its own. `seam.py` says what a method is."""
