"""From rows to a count table, with one read of the rows and one shuffle of their counts.

Each task counts its own rows, a chunk at a time, and sends the driver a census and a sample of its distinct
scores. The sample cuts the scores into *parts* of about equally many cells. Each chunk's cells are cut likewise
and shuffled as packed blocks, and a task then adds up one part at a time. A score that half of the rows share
is one cell in each chunk, so it crowds no part.

A chunk's checksum travels with its first cells, so that the finished table's checksums add up to those of the rows.
"""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from rocpr import counts
from rocpr.counts import Basis, Table, class_sums, count_cells
from rocpr.errors import InputError
from rocpr.inputs.rows import Origin
from rocpr.kernels import threads
from rocpr.results import Array
from rocpr.spark.columns import Selection, checked, checksum_of, chunks
from rocpr.spark.table import SparkTable, by_group, computed, keep_to_own_cores, pickled
from rocpr.streaming.census import Census, of_one_batch
from rocpr.streaming.piles import Part, conformed, cut, merge
from rocpr.streaming.spill import cells_before, packed, unpacked

TASK_ROWS = 4_000_000
"""About the most rows, or cells, that a task holds at once."""

_BLOCK_CELLS = 1 << 18
_CELLS_A_SAMPLE = 1 << 14
_FEWEST_SAMPLES = 16
_CELLS_WORTH_A_TASK = 1 << 19
_MOST_STRETCHES = 1 << 15


class _Summary(NamedTuple):
    """What the driver learns of a chunk."""

    partition: int
    census: Census
    cells: int
    sample: Array
    checksum: int


class Counted:
    """Each chunk's cells, cached on the executors, if allowed, until they have been added up."""

    def __init__(self, selection: Selection, rules: Census) -> None:
        task = partial(_count_chunks, names=selection.names, rules=rules, chunk_rows=TASK_ROWS)
        blocks = selection.frame.mapInArrow(task, "summary binary, block binary")
        self._frame, self._summaries, _ = computed(blocks, self)
        self.checksum: int = sum(each.checksum for each in self._summaries)
        labels_name = f"column {selection.names['label']!r}"
        self.census = reduce(lambda census, each: census.plus(each.census, labels_name), self._summaries, rules)

    def table(self, basis: Basis) -> Table:
        summaries = [each for each in self._summaries if each.cells]
        cells, partitions = sum(each.cells for each in summaries), len({each.partition for each in summaries})
        tasks = max(-(-cells // TASK_ROWS), min(partitions, cells // _CELLS_WORTH_A_TASK), 2)
        # Parts go to tasks by a hash, which shares out a few of them unevenly.
        limits = _limits(summaries, max(tasks, min(8 * tasks, 512)), basis.lower_is_positive)
        stretch_cells = max(counts.STRETCH_CELLS, cells // _MOST_STRETCHES)
        cut_blocks = partial(_cut_blocks, limits=limits, census=self.census)
        pieces = self._frame.select("block").dropna().mapInArrow(cut_blocks, "part long, piece binary, checksum long")
        stretches = by_group(
            pieces.repartition(tasks, "part"),
            "part",
            partial(_stretches, census=self.census, stretch_cells=stretch_cells),
            "part long, step long, summary binary, block binary, checksum long",
        )
        return SparkTable(stretches, basis, self.checksum).settled()


def _count_chunks(
    batches: Iterable[pa.RecordBatch], names: Mapping[str, str], rules: Census, chunk_rows: int
) -> Iterator[pa.RecordBatch]:
    def row(summary: object = None, block: object = None) -> pa.RecordBatch:
        values = {"summary": summary, "block": block}
        empty = pa.nulls(1, pa.binary())
        return pa.record_batch({name: empty if value is None else pickled([value]) for name, value in values.items()})

    keep_to_own_cores()
    task = TaskContext.get()
    partition, start = 0 if task is None else task.partitionId(), 0
    generator = np.random.default_rng(partition)
    origin = Origin(lambda number: f"row {start + number} of partition {partition} (counting from 0)")
    for chunk in chunks(batches, chunk_rows):
        try:
            rows = checked(chunk, names, origin=origin, **rules.rules())
            census = rules.including(rows, f"column {names['label']!r}")
        except InputError as error:
            yield row(of_one_batch(error))
            return
        start += chunk.num_rows
        if not len(rows.is_positive):
            yield row(_Summary(partition, census, 0, np.empty(0), 0))
            continue
        cells = count_cells(rows, names["score"])
        size, checksum = len(cells.scores), checksum_of(chunk, rows.kept)
        samples = max(size // _CELLS_A_SAMPLE, _FEWEST_SAMPLES)
        places = (np.arange(samples) + generator.random(samples)) * (size / samples)
        yield row(_Summary(partition, census, size, cells.scores.take(places.astype(np.intp), mode="clip"), checksum))
        for where in threads.slices(size, _BLOCK_CELLS):
            yield row(block=(packed(cut(cells, where)), rows.units, 0 if where.start else checksum))


def _limits(summaries: list[_Summary], parts: int, lower_is_positive: bool) -> Array:
    """The first score of each part but the first."""
    scores = np.concatenate([each.sample for each in summaries])
    cells = np.concatenate([np.full(len(each.sample), each.cells / len(each.sample)) for each in summaries])
    order = scores.argsort()
    passed = cells[order].cumsum()
    limits = np.unique(scores[order][passed.searchsorted(np.arange(1, parts) / parts * passed[-1])])
    return limits if lower_is_positive else limits[::-1]


def _cut_blocks(batches: Iterable[pa.RecordBatch], limits: Array, census: Census) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for block in batch["block"]:
            content, units, checksum = pickle.loads(block.as_buffer())
            cells = conformed(Part(unpacked(content), units), limits.dtype, census.units)
            edges = np.concatenate([[0], cells_before(cells.scores, limits, census.lower_is_positive), [len(cells[0])]])
            parts = np.diff(edges).nonzero()[0].astype(np.int64)
            pieces = [packed(cut(cells, slice(edges[part], edges[part + 1]))) for part in parts]
            checksums = [checksum] + [0] * (len(parts) - 1)
            yield pa.record_batch({"part": parts, "piece": pa.array(pieces, pa.binary()), "checksum": checksums})


def _stretches(pieces: pa.Table, census: Census, stretch_cells: int) -> pa.Table:
    keep_to_own_cores()
    # In a fixed order, so that weights add up to the same last digit however the shuffle delivered them.
    whole = merge([unpacked(piece) for piece in sorted(pieces["piece"].to_pylist())], census.lower_is_positive)
    part = pieces["part"][0].as_py()
    stretches = [cut(whole, where) for where in threads.slices(len(whole.scores), stretch_cells)]
    checksums = [checksum_of(pieces)] + [0] * (len(stretches) - 1)
    summaries = [
        (part, step, len(each.scores), class_sums(each, census.weighted), checksums[step])
        for step, each in enumerate(stretches)
    ]
    return pa.table(
        {
            "part": [part] * len(stretches),
            "step": range(len(stretches)),
            "summary": pickled(summaries),
            "block": pa.array(map(packed, stretches), pa.binary()),
            "checksum": checksums,
        }
    )
