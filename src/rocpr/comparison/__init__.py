"""Several models on the same rows: their differences, and a gate for pipelines."""
