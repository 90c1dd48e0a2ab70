"""Formulas of a whole count table, and the registry that names them."""
