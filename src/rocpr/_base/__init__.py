"""Errors, types, formatting, progress and atomic writes, which every layer uses."""
