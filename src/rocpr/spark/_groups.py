"""Slices of a Spark DataFrame.

The driver holds only each slice's class totals, as the rows of an ordinary `Groups`, which names and orders the
slices and allows for a stated prevalence. Small slices are shuffled whole, many to a task, and evaluated there as
in memory. A slice too large for a task is evaluated as a DataFrame of its own.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from rocpr._base.types import FloatArray, IntArray, PerClass
from rocpr._inference.options import IntervalOptions
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.options import RowOptions
from rocpr._inputs.slices import Period
from rocpr._render.estimates import Estimates
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import Groups, Thresholds
from rocpr._results.judged import Asked, enter
from rocpr._streaming.metadata import BatchMetadata
from rocpr.measures import Confusion
from rocpr.spark import _counting as counting
from rocpr.spark._columns import Selection, checked, checksum_of, keys_among, portions
from rocpr.spark._table import by_group, check_same_rows, fetched, keep_to_own_cores, pickled

_FEWEST_TASKS = 8


class SparkGroups(Groups):
    """What `rocpr.spark.evaluate` gives with `by=`."""

    def __init__(self, selection: Selection, overall: Evaluation, period: Period | None, checksum: int) -> None:
        frame, names, weighting = selection.frame, selection.names, overall.count_table.weighting
        self._keys = keys_among(names)
        # A row that is left out keeps only its keys, so that a slice which loses every row is reported.
        values = {role: F.col(role) for role in names if role not in self._keys}
        values["label"] = F.col("label") == F.lit(overall.positive_label)
        is_used = _is_used(frame.select(*names))
        self._source = frame.withColumns({role: F.when(is_used, value) for role, value in values.items()})
        totals = _class_totals(self._source, self._keys)
        rules = RowOptions(
            lower_is_positive=weighting.lower_is_positive, prevalence=weighting.prevalence, missing="drop"
        )
        used = totals.filter(totals["label"].is_valid())
        check_same_rows(checksum_of(used) == checksum)
        rows = checked(totals, names | {"counts": "counts"}, rules)
        super().__init__(rows, overall.name, tuple(names[key] for key in self._keys), period)
        self._overall = overall
        self._sizes, self._checksums = sums = np.zeros((2, len(self.slices.names)), np.int64)
        np.add.at(sums.T, self.slices.codes, np.column_stack([used["rows"], used["checksum"]]))
        self._totals = used.select(["label", *self._keys])
        own = {role: name for role, name in names.items() if role not in self._keys}
        self._reader = _Reader(
            own, weighting.lower_is_positive, self._rows.weight_scale.negative / rows.weight_scale.negative
        )

    def _of_slices(self, places: IntArray, **more: IntArray) -> DataFrame:
        """These slices' rows, with the slice's number as `key`, and more columns that are given by slice."""
        chosen = np.isin(self.slices.codes, places)
        lookup = self._totals.filter(chosen)
        for name, values in {"key": np.arange(len(self._sizes)), **more}.items():
            lookup = lookup.append_column(name, pa.array(values[self.slices.codes[chosen]], pa.int64()))
        small = F.broadcast(self._source.sparkSession.createDataFrame(lookup))
        return self._source.join(small, ["label", *self._keys]).drop(*self._keys)

    def _evaluate(self, place: int) -> Evaluation:
        selection = Selection(self._of_slices(np.array([place])).drop("key"), self._reader.names)
        counted = counting.Counted(selection, BatchMetadata(lower_is_positive=self._reader.lower_is_positive))
        check_same_rows(counted.checksum == self._checksums[place])
        weighting = counted.metadata.weighting()
        table = counted.table(
            replace(weighting, weight_scale=self._reader.rescaled(weighting.weight_scale), restated=self._rows.restated)
        )
        return Evaluation(self.name, ScoredSample(table, name=self.name), self.overall.classes, counted.metadata.rows)

    def _enter_singly(self, table: Estimates, places: list[int], asked: Sequence[Asked], how: IntervalOptions) -> None:
        for place in places:
            name = table.names[place]
            enter(table, place, self[name] if name in self else self._rows_of(place), asked, how)
            table.sizes[0, place] = self._sizes[place]

    def _enter_together(self, table: Estimates) -> IntArray:
        sizes, reader, options = self._sizes, self._reader, IntervalOptions(table.level)
        is_small = np.array([name in self for name in table.names]) & (sizes <= counting.TASK_ROWS // 2)
        asked = [Asked(each.name, {}) for each in table.metrics]

        def entries(rows: pa.Table) -> pa.Table:
            own = reader.groups(rows).tabulated(asked, options)
            return pa.table({"entries": pickled([(own.names, own.sizes, own.numbers, own.words, checksum_of(rows))])})

        if is_small.any():
            passed = (sizes * is_small).cumsum()
            tasks = passed // max(min(counting.TASK_ROWS // 2, passed[-1] // _FEWEST_TASKS), 1)
            small = self._of_slices(is_small.nonzero()[0], task=tasks).repartition("task")
            outcomes = fetched(by_group(small, "task", entries, "entries binary"), "entries")
            check_same_rows(sum(each[-1] for each in outcomes) == self._checksums[is_small].sum())
            for places, *found, _ in outcomes:
                table.sizes[..., places], table.numbers[..., places], table.words[..., places] = found
        return np.flatnonzero(~is_small)

    def counts_at(self, threshold: Thresholds) -> tuple[FloatArray, Confusion]:
        thresholds, _ = super().counts_at(threshold)
        reader, portion_rows, own = self._reader, counting.TASK_ROWS, None
        if isinstance(threshold, Mapping):
            own = {place: threshold[name] for place, name in enumerate(self.slices.names) if name in threshold}

        def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for portion in portions(batches, portion_rows):
                groups = reader.groups(portion)
                places = groups.slices.names
                _, counts = groups.counts_at(threshold if own is None else {place: own[place] for place in places})
                checksums = np.zeros(len(places), np.int64)
                checksums[0] = checksum_of(portion)
                masses = {name: values.astype(float) for name, values in counts._asdict().items()}
                yield pa.record_batch({"key": places, **masses, "checksum": checksums})

        counts = np.full((4, len(thresholds)), np.nan)
        if len(judged := (~np.isnan(thresholds)).nonzero()[0]):
            schema = ", ".join(["key long", *(f"{name} double" for name in Confusion._fields), "checksum long"])
            by_slice = self._of_slices(judged).mapInArrow(task, schema).groupBy("key")
            found = by_slice.sum(*Confusion._fields, "checksum").toArrow()
            places, *sums, checksums = (column.to_numpy() for column in found.columns)
            check_same_rows(checksums.sum() == self._checksums[judged].sum())
            counts[:, places] = sums
        return thresholds, Confusion(*counts)


class _Reader:
    """What an executor needs to make slices of the rows from `SparkGroups._of_slices`."""

    def __init__(self, names: dict[str, str], lower_is_positive: bool, negative_factor: float) -> None:
        self.names, self.lower_is_positive, self._negative_factor = names, lower_is_positive, negative_factor

    def rescaled(self, weight_scale: PerClass[float]) -> PerClass[float]:
        return PerClass(weight_scale.positive, weight_scale.negative * self._negative_factor)

    def groups(self, portion: pa.Table) -> Groups:
        keep_to_own_cores()
        rows = checked(portion, self.names | {"key": "key"}, RowOptions(lower_is_positive=self.lower_is_positive))
        return Groups(replace(rows, weight_scale=self.rescaled(rows.weight_scale)), self.names["score"], ("key",))


def _is_used(frame: DataFrame) -> Column:
    """Whether a row, among rows that have passed their checks, has every value and some mass."""
    tests = [F.col(role).isNotNull() for role in frame.columns]
    tests += [~F.isnan(role) for role, kind in frame.dtypes if kind in ("float", "double")]
    tests += [F.col(role).cast("double") > 0 for role in ("weights", "counts") if role in frame.columns]
    return reduce(and_, tests)


def _class_totals(frame: DataFrame, keys: list[str]) -> pa.Table:
    """A row for each class in each slice, standing for all its rows, with their mean weight.

    Rows that are left out make a class of their own, with no label.
    """
    counts = F.col("counts").cast("long") if "counts" in frame.columns else F.lit(1)
    sums = [F.count("*").alias("rows"), F.sum(counts).alias("counts"), F.lit(0).alias("score")]
    sums.append(F.sum("checksum").alias("checksum"))
    if "weights" in frame.columns:
        sums.append((F.sum(F.col("weights").cast("double") * counts) / F.sum(counts)).alias("weights"))
    return frame.groupBy("label", *keys).agg(*sums).toArrow()
