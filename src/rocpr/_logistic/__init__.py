"""Logistic regression: its terms, its solver, its coefficients and its folds."""
