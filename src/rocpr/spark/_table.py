"""A count table that is a DataFrame, with a row for each chunk.

It is cached where the platform allows. Elsewhere each job makes it again from the user's rows, so every job
brings back the checksum of the rows behind it.
"""

import contextlib
import pickle
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rocpr._base.errors import InputError
from rocpr._kernels import threads
from rocpr._streaming.disk_store import StoredTable, restored
from rocpr._table.counts import Chunk, Result, Table, Weighting

FITS_ON_THE_DRIVER = 1_000_000


def keep_to_own_cores() -> None:
    """On an executor: other tasks have the machine's other cores."""
    if (task := TaskContext.get()) is not None:
        threads.set_threads(task.cpus())


def pickled(values: Iterable[Any]) -> pa.Array:
    return pa.array([pickle.dumps(value, protocol=5) for value in values], pa.binary())


def fetched(frame: DataFrame, column: str) -> list[Any]:
    """A column of what our own tasks `pickled`. An input error among them is raised here, free of Java's trace."""
    values = [pickle.loads(row[0]) for row in frame.where(F.col(column).isNotNull()).select(column).collect()]
    for value in values:
        if isinstance(value, InputError):
            raise value
    return values


def by_group(frame: DataFrame, key: str, work: Callable[[pa.Table], pa.Table], schema: str) -> DataFrame:
    """What `work` makes of each group of rows, in a frame that is partitioned by `key`.

    `applyInArrow` would do this, but demands binary or large binary by Spark's version and the session's settings.
    """

    def runs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            _, starts, sizes = np.unique(batch[key].to_numpy(), return_index=True, return_counts=True)
            yield from map(batch.slice, starts, sizes)

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _, group in groupby(runs(batches), lambda run: run[key][0].as_py()):
            yield from work(pa.Table.from_batches(group)).to_batches()

    return frame.sortWithinPartitions(key).mapInArrow(task, schema)


class Computed(NamedTuple):
    frame: DataFrame
    summaries: list[Any]
    is_cached: bool


def computed(frame: DataFrame, owner: object) -> Computed:
    """Fetch the frame's `summary` column, and keep the frame on the executors, if allowed, while `owner` lives."""
    # Spark shares one cache among equal plans, even when the files behind them have changed.
    kept, is_accepted = frame.withColumn("edition", F.lit(uuid.uuid4().hex)), False
    try:
        weakref.finalize(owner, _release, kept.persist()).atexit = False
        is_accepted = True
        return Computed(kept, fetched(kept, "summary"), True)
    except Exception as error:
        # Each platform refuses `persist` in its own words, and any other fault there recurs below. A Connect
        # server may also keep its refusal for the first job, but a job that fails otherwise is not run twice.
        if is_accepted and "NOT_SUPPORTED_WITH_SERVERLESS" not in str(error):
            raise
    return Computed(frame, fetched(frame, "summary"), False)


def _release(frame: DataFrame) -> None:
    with contextlib.suppress(Exception):  # a session that has stopped has nothing left to release
        frame.unpersist()


def check_same_rows(is_same: bool) -> None:
    if not is_same:
        raise InputError(
            "the DataFrame gave other rows when Spark read it again. "
            "Write it to a table that nothing else changes, and evaluate that."
        )


class SparkTable(StoredTable):
    """`chunks` has a `block` of cells for each `step` within each `part` of the scores, and its `summary`.

    Its `checksum` column adds up to that of the rows that it was made from.
    """

    def __init__(self, chunks: DataFrame, weighting: Weighting, checksum: int) -> None:
        self._frame, summaries, self.is_cached = computed(chunks, self)
        self._checksum = checksum
        check_same_rows(bool(summaries) and sum(each[-1] for each in summaries) == checksum)
        parts, _, self._sizes, sums, _ = zip(*sorted(summaries), strict=True)
        steps = Counter(parts)
        self._first_of = dict(zip(steps, accumulate(steps.values(), initial=0), strict=False))
        super().__init__(sums, sum(self._sizes), weighting, FITS_ON_THE_DRIVER)

    def settled(self) -> Table:
        """This table, or a copy on the driver if it is small and each figure would otherwise read all the rows."""
        return self if self.is_cached or len(self) > FITS_ON_THE_DRIVER else self.in_memory("fetching")

    def map(self, work: Callable[[Chunk], Result]) -> list[Result]:
        first_of, sizes, places, weighting = self._first_of, self._sizes, self.places, self.weighting

        def outcome(part: int, step: int, block: bytes, checksum: int) -> Any:
            cells, number = restored(block), first_of.get(part, len(sizes)) + step
            try:
                check_same_rows(number < len(sizes) and len(cells.scores) == sizes[number])
                return number, work(Chunk(cells, places[number], weighting)), checksum
            except InputError as error:
                return error

        def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                rows = zip(*batch.columns, strict=True)
                yield pa.record_batch({"result": pickled(outcome(*(cell.as_py() for cell in row)) for row in rows)})

        job = self._frame.select("part", "step", "block", "checksum").mapInArrow(task, "result binary")
        outcomes = fetched(job, "result")
        results = {number: result for number, result, _ in outcomes}
        check_same_rows(len(results) == len(sizes) and sum(each[-1] for each in outcomes) == self._checksum)
        return [results[number] for number in range(len(sizes))]

    def __getstate__(self) -> dict[str, Any]:
        """A formula's closure may hold its table, for the totals. The DataFrame cannot go to an executor."""
        return {"basis": self.weighting, "totals": self.totals, "_size": len(self)}
