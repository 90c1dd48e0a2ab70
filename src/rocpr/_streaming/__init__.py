"""Counting rows that come in batches.

`StreamingCounts` are the `BatchMetadata` of the rows seen so far, and a store of count tables for each model. A store
is in memory, on disk, or of a fixed size, with neighbouring scores in bins. `saved` writes the counts to a file, and
`Accumulator` is what users hold.
"""
