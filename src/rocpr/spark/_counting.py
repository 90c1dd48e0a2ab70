"""From rows to a count table, with one read of the rows and one shuffle of their counts.

Each task counts its own rows, a portion at a time, and sends the driver its metadata and a sample of its distinct
scores. The sample cuts the scores into *parts* of about equally many cells. Each portion's cells are cut likewise
and shuffled as packed blocks, and a task then adds up one part at a time. A score that half of the rows share
is one cell in each portion, so it crowds no part.

A portion's checksum travels with its first cells, so that the finished table's checksums add up to those of the rows.
"""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from rocpr._base.errors import InputError
from rocpr._base.types import Array
from rocpr._inputs.options import Origin
from rocpr._kernels import threads
from rocpr._streaming.disk_store import cells_before, packed, unpacked
from rocpr._streaming.memory_store import Part, conformed, cut, merge
from rocpr._streaming.metadata import BatchMetadata, of_one_batch
from rocpr._table import counts
from rocpr._table.counts import Table, Weighting, class_sums, count_cells
from rocpr.spark._columns import Selection, checked, checksum_of, portions
from rocpr.spark._table import SparkTable, by_group, computed, keep_to_own_cores, pickled

TASK_ROWS = 4_000_000
"""About the most rows, or cells, that a task holds at once."""

_BLOCK_CELLS = 1 << 18
_CELLS_A_SAMPLE = 1 << 14
_FEWEST_SAMPLES = 16
_CELLS_WORTH_A_TASK = 1 << 19
_MOST_CHUNKES = 1 << 15


class _Summary(NamedTuple):
    """What the driver learns of a portion."""

    partition: int
    metadata: BatchMetadata
    cells: int
    sample: Array
    checksum: int


class Counted:
    """Each portion's cells, cached on the executors, if allowed, until they have been added up."""

    def __init__(self, selection: Selection, rules: BatchMetadata) -> None:
        task = partial(_count_portions, names=selection.names, rules=rules, portion_rows=TASK_ROWS)
        blocks = selection.frame.mapInArrow(task, "summary binary, block binary")
        self._frame, self._summaries, _ = computed(blocks, self)
        self.checksum: int = sum(each.checksum for each in self._summaries)
        labels_name = f"column {selection.names['label']!r}"
        self.metadata = reduce(lambda metadata, each: metadata.plus(each.metadata, labels_name), self._summaries, rules)

    def table(self, weighting: Weighting) -> Table:
        summaries = [each for each in self._summaries if each.cells]
        cells, partitions = sum(each.cells for each in summaries), len({each.partition for each in summaries})
        tasks = max(-(-cells // TASK_ROWS), min(partitions, cells // _CELLS_WORTH_A_TASK), 2)
        # Parts go to tasks by a hash, which shares out a few of them unevenly.
        limits = _limits(summaries, max(tasks, min(8 * tasks, 512)), weighting.lower_is_positive)
        chunk_cells = max(counts.CHUNK_CELLS, cells // _MOST_CHUNKES)
        cut_blocks = partial(_cut_blocks, limits=limits, metadata=self.metadata)
        pieces = self._frame.select("block").dropna().mapInArrow(cut_blocks, "part long, piece binary, checksum long")
        chunks = by_group(
            pieces.repartition(tasks, "part"),
            "part",
            partial(_chunks, metadata=self.metadata, chunk_cells=chunk_cells),
            "part long, step long, summary binary, block binary, checksum long",
        )
        return SparkTable(chunks, weighting, self.checksum).settled()


def _count_portions(
    batches: Iterable[pa.RecordBatch], names: Mapping[str, str], rules: BatchMetadata, portion_rows: int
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
    for portion in portions(batches, portion_rows):
        try:
            rows = checked(portion, names, rules.rules()._replace(origin=origin))
            metadata = rules.including(rows, f"column {names['label']!r}")
        except InputError as error:
            yield row(of_one_batch(error))
            return
        start += portion.num_rows
        if not len(rows.is_positive):
            yield row(_Summary(partition, metadata, 0, np.empty(0), 0))
            continue
        cells = count_cells(rows, names["score"])
        size, checksum = len(cells.scores), checksum_of(portion, rows.source.kept)
        samples = max(size // _CELLS_A_SAMPLE, _FEWEST_SAMPLES)
        places = (np.arange(samples) + generator.random(samples)) * (size / samples)
        yield row(_Summary(partition, metadata, size, cells.scores.take(places.astype(np.intp), mode="clip"), checksum))
        for where in threads.slices(size, _BLOCK_CELLS):
            yield row(block=(packed(cut(cells, where)), rows.weight_scale, 0 if where.start else checksum))


def _limits(summaries: list[_Summary], parts: int, lower_is_positive: bool) -> Array:
    """The first score of each part but the first."""
    scores = np.concatenate([each.sample for each in summaries])
    cells = np.concatenate([np.full(len(each.sample), each.cells / len(each.sample)) for each in summaries])
    order = scores.argsort()
    passed = cells[order].cumsum()
    limits = np.unique(scores[order][passed.searchsorted(np.arange(1, parts) / parts * passed[-1])])
    return limits if lower_is_positive else limits[::-1]


def _cut_blocks(batches: Iterable[pa.RecordBatch], limits: Array, metadata: BatchMetadata) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for block in batch["block"]:
            content, weight_scale, checksum = pickle.loads(block.as_buffer())
            cells = conformed(Part(unpacked(content), weight_scale), limits.dtype, metadata.weight_scale)
            edges = np.concatenate(
                [[0], cells_before(cells.scores, limits, metadata.lower_is_positive), [len(cells[0])]]
            )
            parts = np.diff(edges).nonzero()[0].astype(np.int64)
            pieces = [packed(cut(cells, slice(edges[part], edges[part + 1]))) for part in parts]
            checksums = [checksum] + [0] * (len(parts) - 1)
            yield pa.record_batch({"part": parts, "piece": pa.array(pieces, pa.binary()), "checksum": checksums})


def _chunks(pieces: pa.Table, metadata: BatchMetadata, chunk_cells: int) -> pa.Table:
    keep_to_own_cores()
    # In a fixed order, so that weights add up to the same last digit however the shuffle delivered them.
    whole = merge([unpacked(piece) for piece in sorted(pieces["piece"].to_pylist())], metadata.lower_is_positive)
    part = pieces["part"][0].as_py()
    chunks = [cut(whole, where) for where in threads.slices(len(whole.scores), chunk_cells)]
    checksums = [checksum_of(pieces)] + [0] * (len(chunks) - 1)
    summaries = [
        (part, step, len(each.scores), class_sums(each, metadata.weighted), checksums[step])
        for step, each in enumerate(chunks)
    ]
    return pa.table(
        {
            "part": [part] * len(chunks),
            "step": range(len(chunks)),
            "summary": pickled(summaries),
            "block": pa.array(map(packed, chunks), pa.binary()),
            "checksum": checksums,
        }
    )
