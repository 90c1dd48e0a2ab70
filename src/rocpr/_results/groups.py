"""`Groups`, the object that holds one model's results in each slice."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rocpr._base.display import Block, TextTable, count, number
from rocpr._base.errors import InputError, listing, unknown
from rocpr._base.types import (
    FloatArray,
    IntArray,
    PerClass,
    Threshold,
    cached,
    jsonable,
    whole_if_exact,
)
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.prepare import one_class
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import Period, Slices, label_of
from rocpr._kernels import threads
from rocpr._metrics import registry
from rocpr._metrics.registry import Metric, MetricParams, threshold_of
from rocpr._render.estimates import Estimates, Spread
from rocpr._render.printout import Record
from rocpr._results import batches
from rocpr._results.evaluation import Evaluation
from rocpr._results.judged import AREAS, Asked, areas, enter
from rocpr._results.sliced import MOST_SHOWN, Sliced
from rocpr._results.summary import POINT_COLUMNS
from rocpr._table import points
from rocpr._table.counts import Weighting
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.goals import Constraints
from rocpr.measures import COUNTS, Better, Confusion, lookup

if TYPE_CHECKING:
    import polars as pl

Thresholds = Threshold | Mapping[Any, Threshold | OperatingPoint]
"""One threshold for all slices, or each slice's own."""


class Groups(Sliced[Evaluation]):
    """Each slice's evaluation, by its value. `rocpr.evaluate_groups` makes it; print it for a summary.

    A slice with only one class is undefined: it has a row in `table`, with the reason, but is not in this mapping.
    """

    def __init__(self, rows: Rows, model: str, by: tuple[str, ...], period: Period | None = None) -> None:
        rows = rows.of_model(model)
        super().__init__(model, {}, by, slices=Slices.of(rows, period))
        # A stated prevalence is that of all rows: each slice's negatives are rescaled alike, and it keeps its own.
        masses = rows.masses()
        totals = (
            rows.observations()
            if masses is None
            else PerClass(masses[rows.is_positive].sum(), masses[~rows.is_positive].sum())
        )
        positive, negative = Weighting.of(rows).factors(totals)
        scale, restated = PerClass(float(positive), float(negative)), rows.prevalence is not None or rows.restated
        self._all, self._rows = rows, replace(rows, prevalence=None, weight_scale=scale, restated=restated, keys=())
        self._evaluations: dict[Hashable, Evaluation] = {}
        self._areas: dict[IntervalOptions, Estimates] = {}

    @property
    def overall(self) -> Evaluation:
        """All rows together."""
        self._overall = self._overall or Evaluation.of(self._all, self.name)
        return self._overall

    @cached
    def _places(self) -> dict[Hashable, int]:
        positives = np.bincount(self.slices.codes[self._rows.is_positive], minlength=len(self.slices.names))
        defined = ((positives > 0) & (positives < self.slices.sizes)).nonzero()[0].tolist()
        return {self.slices.names[place]: place for place in defined}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_areas": {}}  # a metric's formulas cannot be pickled

    def __getitem__(self, key: Hashable) -> Evaluation:
        if key not in self._evaluations:
            if key not in self._places and key in self.slices.names:
                raise KeyError(f"{key!r}: {one_class(*self._rows_of(self.slices.names.index(key)).observations())}")
            self._evaluations[key] = self._evaluate(self._places[key])
        return self._evaluations[key]

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    @property
    def defined(self) -> Sequence[Hashable]:
        return list(self._places)

    def notes_within(self) -> list[str]:
        return list(self.overall.notes)

    def table(self, threshold: Thresholds | None = None, *, level: float = 0.95) -> "pl.DataFrame":
        """A Polars frame with a row for each slice: its size, both areas with intervals, and its `prevalence`,
        which is its no-skill average precision. With a `threshold`, also what that does in each slice.
        """
        return self._frame(self.tabulated(areas(), IntervalOptions(level)), self._at(threshold))

    def weakest(self, count: int = 5, figure: str = "roc_auc", *, level: float = 0.95) -> "pl.DataFrame":
        """The rows of `table` whose interval for any metric is worst, so that a small slice is not here by bad luck."""
        names = list(dict.fromkeys([*AREAS, own := registry.of_whole_curve(figure)]))
        table = self.tabulated([Asked(name, {}) for name in names], IntervalOptions(level))
        return self._frame(table.take(table.weakest(count, names.index(own))), {})

    def spread(self, figure: str = "roc_auc", **where: Unpack[MetricParams]) -> Spread:
        if where or Asked(figure, {}) not in areas():
            return super().spread(figure, **where)
        return Spread.of(self.tabulated(areas(), IntervalOptions()).ends()[figure])

    def best(
        self, measure: str | None = None, *, better: Better = None, **limits: Unpack[Constraints]
    ) -> dict[Any, OperatingPoint]:
        """Each slice's own threshold, chosen as by `Evaluation.best`. `table` takes the result."""
        chosen, measure = {}, measure or self.overall.usual_goal(limits)
        for key, ev in self.items():
            try:
                chosen[key] = ev.best(measure, better=better, **limits)
            except InputError as error:
                raise InputError(f"in slice {key!r}, {error}") from None
        return dict(chosen)

    def tabulated(self, asked: Sequence[Asked], options: IntervalOptions) -> Estimates:
        is_usual = all(each in areas() for each in asked) and options.method is None and options.stratified
        if (is_kept := is_usual and list(asked) == areas()) and options in self._areas:
            return self._areas[options]
        table = Estimates.blank("group", self.slices.names, [self._metric(*each) for each in asked], options.level)
        alone = self._enter_together(table) if is_usual else np.arange(len(table.names))
        self._enter_singly(table, alone.tolist(), asked, options)
        for numbers, metric in zip(table.numbers, table.metrics, strict=True):
            if metric.measure is not None and metric.threshold is not None and len(self) < len(table.names):
                values = metric.measure(self.counts_at(metric.threshold)[1])  # one class may have a recall
                numbers[0] = np.where(np.isnan(numbers[0]), values, numbers[0])
        table = replace(table, within={"model": self.name})
        return self._areas.setdefault(options, table) if is_kept else table

    def _metric(self, name: str, params: MetricParams) -> Metric:
        return registry.metric(name, params, self.name)

    def _enter_together(self, table: Estimates) -> IntArray:
        """Fill in the areas of the small slices, many at a time, and give the places of the others."""
        slices, rows = self.slices, self._rows
        alone = (slices.sizes > batches.BATCH_CELLS // 8) | (rows.cluster is not None)
        slices.order  # noqa: B018 (sorted once, before the threads need it)
        plan = batches.plan(slices.sizes, (~alone).nonzero()[0])
        threads.run(lambda batch: batches.enter(table, rows, self.name, slices, batch), plan)
        return alone.nonzero()[0]

    def _enter_singly(self, table: Estimates, places: list[int], asked: Sequence[Asked], how: IntervalOptions) -> None:
        def one(place: int) -> None:
            enter(table, place, self._evaluate(place) if place in defined else self._rows_of(place), asked, how)

        if places:
            defined, _ = set(self._places.values()), self.slices.order
            threads.run(one, places)

    def _at(self, threshold: Thresholds | None) -> dict[str, FloatArray]:
        """What a threshold does in each slice."""
        if threshold is None:
            return {}
        thresholds, counts = self.counts_at(threshold)
        return {"threshold": thresholds} | {name: lookup(name)(counts) for name in POINT_COLUMNS}

    def slice_blocks(self, params: MetricParams, level: float) -> list[Block]:
        at_threshold = self._at(threshold_of(self.name, params.get("threshold")))
        return self.table_blocks(self.tabulated(areas(), IntervalOptions(level)), at_threshold)

    def table_blocks(self, table: Estimates, at_threshold: Mapping[str, FloatArray]) -> list[Block]:
        title, remarks, said = f"{self.name} by {', '.join(self.by)}", table.remarks(), ""
        shown, weakest = np.arange(len(table.names)), table.take(table.weakest(3))
        if (size := len(shown)) > MOST_SHOWN:
            shown = table.weakest(MOST_SHOWN)
            which = f"these are the {len(shown)} weakest that have" if len(shown) else "none has"
            remarks = f"Of {size:,} slices, {which} an interval; the table or JSON has all. {remarks}".rstrip()
        overall, tops = self.overall.roc_auc(), zip(weakest.names, weakest.column("high"), strict=True)
        if behind := listing([repr(label_of(name)) for name, top in tops if top < overall]):
            said = f"Weakest, allowing for size: {behind}, where the whole interval is below the overall ROC AUC."
        elif weakest.names:
            said = "No slice's interval lies wholly below the overall ROC AUC."
        blocks: list[Block] = [table.take(shown).blocks(title)[0] if len(shown) else "", remarks, said]
        if at_threshold and len(shown):
            forms: list[Callable[[float], str]] = [str]
            forms += [count if name in COUNTS else number for name in POINT_COLUMNS]
            columns = [map(form, column[shown]) for form, column in zip(forms, at_threshold.values(), strict=True)]
            lines = list(zip(map(label_of, table.take(shown).names), *columns, strict=True))
            blocks.append(TextTable([title, "Threshold", *POINT_COLUMNS.values()], lines))
        return blocks

    def record(self, params: MetricParams, level: float) -> Record:
        return self._record(threshold_of(self.name, params.get("threshold")), level)

    def _record(self, threshold: Thresholds | None, level: float) -> Record:
        table = self.tabulated(areas(), IntervalOptions(level))
        records, at_threshold = table.records(), self._at(threshold)
        for k, record in enumerate(records if at_threshold else ()):
            record["at_threshold"] = {name: whole_if_exact(column[k]) for name, column in at_threshold.items()}
        return {"by": self.by, "groups": records, "weakest": table.take(table.weakest(5)).names}

    def to_dict(self, threshold: Thresholds | None = None, level: float = 0.95) -> dict[str, Any]:
        """The slices as `rocpr evaluate --by ... --json` prints them for each model."""
        return dict(jsonable(self._record(threshold, level)))

    def _frame(self, table: Estimates, more: Mapping[str, FloatArray]) -> "pl.DataFrame":
        import polars as pl

        frame, keys = table.wide_frame(more), [key for key in table.names if isinstance(key, tuple)]
        parts = [
            pl.Series(f"by_{name}" if name in frame.columns else name, [key[k] for key in keys], strict=False)
            for k, name in enumerate(self.by if len(self.by) > 1 else ())
        ]
        return frame[:, :1].hstack(parts).hstack(frame[:, 1:])

    def _rows_of(self, place: int) -> Rows:
        rows = replace(self._rows, scores={self.name: self._rows.scores[self.name]}).take(self.slices.rows_of(place))
        rows.source.unscored = self.slices.unscored(self._rows, place)
        return rows

    def _evaluate(self, place: int) -> Evaluation:
        return Evaluation.of(self._rows_of(place), self.name)

    def counts_at(self, threshold: Thresholds) -> tuple[FloatArray, Confusion]:
        """Each slice's threshold and counts. An undefined slice that a mapping leaves out has NaN."""
        slices, rows, scores = self.slices, self._rows, self._rows.scores[self.name]
        if isinstance(threshold, Mapping):
            if strange := list(threshold.keys() - slices.names):
                raise unknown("slice", strange[0], slices.names)
            if absent := [key for key in self if key not in threshold]:
                raise InputError(f"there is no threshold for slice {absent[0]!r}. Give one for each slice.")
            own: list[Any] = [
                getattr(each := threshold.get(name, math.nan), "threshold", each) for name in slices.names
            ]
            is_flagged = np.zeros(len(scores), bool)
            for place, each in enumerate(own):
                if each == each:
                    members = slices.rows_of(place)
                    is_flagged[members] = points.flags(scores[members], each, rows.lower_is_positive)
            thresholds = np.array(own, float)
        else:
            is_flagged = points.flags(scores, points.check_threshold(threshold), rows.lower_is_positive)
            thresholds = np.full(len(slices.names), threshold, float)
        cell = slices.codes * 4 + 2 * ~is_flagged + ~rows.is_positive
        masses = np.bincount(cell, rows.masses(), 4 * len(slices.names)).reshape(-1, 4).T
        return thresholds, Confusion(*np.where(np.isnan(thresholds), np.nan, masses)).scaled(*rows.weight_scale)
