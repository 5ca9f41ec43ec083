"""Methods 1 to 3, whose code is core/measure, behind the seam."""
