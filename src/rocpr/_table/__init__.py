"""The count table, and the curves and points that are read off it."""
