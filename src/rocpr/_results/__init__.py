"""The grid of evaluations, and the views of it that users hold."""
