"""`Evaluation`, the object that holds one model's results, and the functions that make it."""
