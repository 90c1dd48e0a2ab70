"""Speed, memory and coverage, measured side by side with other tools. Run `python -m benchmarks`."""
