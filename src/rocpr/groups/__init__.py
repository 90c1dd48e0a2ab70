"""One model within each slice or fold of the rows."""
