"""Counting rows that come in batches.

A `Tally` is a `Census` of the rows seen so far, and a `Pile` of count tables for each model. A pile stays in
memory, moves to disk (`spill`), or keeps to a fixed size by joining neighbouring scores (`bins`). `saved`
writes a tally to a file, and `Accumulator` is the tally that users hold.
"""
