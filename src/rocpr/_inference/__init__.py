"""How sure a figure is: intervals, tests, bands and study planning."""
