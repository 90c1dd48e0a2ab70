"""Coverage-guided fuzzing of the parsers that rocpr has written itself. Run it with `make fuzz`."""
