"""The one door: every label, score and weight is checked here, once, and leaves as a plain NumPy array."""
