"""Choosing a threshold, and saying what it will deliver on new data."""
