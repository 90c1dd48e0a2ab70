"""A count table that is a cached DataFrame, with a row for each stretch."""

import contextlib
import pickle
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rocpr.counts import Basis, Result, Stretch
from rocpr.errors import InputError
from rocpr.kernels import threads
from rocpr.streaming.spill import StoredTable, restored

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


def cached(frame: DataFrame, owner: object) -> DataFrame:
    """The frame, kept on the executors for as long as `owner` lives."""
    # Spark shares one cache among equal plans, even when the files behind them have changed.
    frame = frame.withColumn("edition", F.lit(uuid.uuid4().hex)).persist()
    weakref.finalize(owner, _release, frame).atexit = False
    return frame


def _release(frame: DataFrame) -> None:
    with contextlib.suppress(Exception):  # a session that has stopped has nothing left to release
        frame.unpersist()


def changed() -> InputError:
    return InputError(
        "the DataFrame gave other rows when Spark read it again. Write it to a table first, and evaluate that."
    )


class SparkTable(StoredTable):
    """`stretches` has a `block` of cells for each `step` within each `part` of the scores, and its `summary`."""

    def __init__(self, stretches: DataFrame, basis: Basis) -> None:
        self._frame = cached(stretches, self)
        parts, _, self._sizes, sums = zip(*sorted(fetched(self._frame, "summary")), strict=True)
        steps = Counter(parts)
        self._first_of = dict(zip(steps, accumulate(steps.values(), initial=0), strict=False))
        super().__init__(sums, sum(self._sizes), basis, FITS_ON_THE_DRIVER)
        if not basis.weighted and self.totals != basis.observations:
            raise changed()

    def map(self, work: Callable[[Stretch], Result]) -> list[Result]:
        first_of, sizes, places, basis = self._first_of, self._sizes, self.places, self.basis

        def outcome(part: int, step: int, block: bytes) -> Any:
            cells, number = restored(block), first_of.get(part, len(sizes)) + step
            try:
                if number >= len(sizes) or len(cells.scores) != sizes[number]:
                    raise changed()
                return number, work(Stretch(cells, places[number], basis))
            except InputError as error:
                return error

        def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                rows = zip(batch["part"], batch["step"], batch["block"], strict=True)
                yield pa.record_batch({"result": pickled(outcome(*(cell.as_py() for cell in row)) for row in rows)})

        outcomes = self._frame.select("part", "step", "block").mapInArrow(task, "result binary")
        results = dict(fetched(outcomes, "result"))
        if len(results) != len(sizes):
            raise changed()
        return [results[number] for number in range(len(sizes))]

    def __getstate__(self) -> dict[str, Any]:
        """A formula's closure may hold its table, for the totals. The DataFrame cannot go to an executor."""
        return {"basis": self.basis, "totals": self.totals, "_size": len(self)}
