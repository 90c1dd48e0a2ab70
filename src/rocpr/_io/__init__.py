"""Reading files into clean columns, and writing results."""
