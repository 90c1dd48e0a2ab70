"""Estimates as text, JSON and data frames."""
