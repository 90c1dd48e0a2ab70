"""Several classes, each judged against the rest, and averages over them."""
