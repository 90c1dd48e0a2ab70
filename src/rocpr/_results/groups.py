"""`Groups`, the object that holds one model's results in each slice."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rocpr._base.display import Block, Shown, TextTable, count, number
from rocpr._base.errors import InputError, listing, unknown
from rocpr._base.types import FloatArray, PerClass, Threshold, cached, jsonable
from rocpr._inputs.masses import check_share
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import one_class, prepare
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import Period, Slices, as_keys, label_of
from rocpr._kernels import threads
from rocpr._results import batches
from rocpr._results.evaluation import Evaluation, model_name
from rocpr._results.ledger import AREAS, COUNTS, Ledger, Spread, entry_of
from rocpr._results.summary import HEADLINES, POINT_COLUMNS, describe
from rocpr._table import points
from rocpr._table.counts import Weighting
from rocpr._table.points import OperatingPoint
from rocpr.measures import Confusion, lookup

if TYPE_CHECKING:
    import polars as pl

Thresholds = Threshold | Mapping[Any, Threshold | OperatingPoint]
"""One threshold for all slices, or each slice's own."""

MOST_SHOWN = 40


class Groups(Mapping[Any, Evaluation], Shown):
    """Each slice's evaluation, by its value. `rocpr.evaluate_groups` makes it; print it for a summary.

    A slice with only one class is undefined: it has a row in `table`, with the reason, but is not in this mapping.
    """

    by: tuple[str, ...]
    """The names of the columns that make the slices."""
    name: str

    def __init__(self, rows: Rows, model: str, by: tuple[str, ...], period: Period | None = None) -> None:
        rows = rows.of_model(model)
        self.name, self.by, self._all = model, by, rows
        self.slices = Slices.of(rows, period)
        # A stated prevalence is that of all rows: each slice's negatives are rescaled alike, and it keeps its own.
        masses = rows.masses()
        totals = (
            rows.observations()
            if masses is None
            else PerClass(masses[rows.is_positive].sum(), masses[~rows.is_positive].sum())
        )
        positive, negative = Weighting.of(rows).factors(totals)
        units, restated = PerClass(float(positive), float(negative)), rows.prevalence is not None
        self._rows = replace(rows, prevalence=None, weight_scale=units, restated=restated, keys=())
        self._evaluations: dict[Any, Evaluation] = {}
        self._ledgers: dict[float, Ledger] = {}

    @cached
    def overall(self) -> Evaluation:
        """All rows together."""
        return Evaluation.of(self._all, self.name)

    @cached
    def _places(self) -> dict[Any, int]:
        positives = np.bincount(self.slices.codes[self._rows.is_positive], minlength=len(self.slices.names))
        defined = ((positives > 0) & (positives < self.slices.sizes)).nonzero()[0].tolist()
        return {self.slices.names[place]: place for place in defined}

    def __getitem__(self, key: Any) -> Evaluation:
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

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.name!r} by {', '.join(self.by)}: {len(self):,} defined>"

    def table(self, threshold: Thresholds | None = None, *, level: float = 0.95) -> "pl.DataFrame":
        """A Polars frame with a row for each slice: its size, both areas with intervals, and its `prevalence`,
        which is its no-skill average precision. With a `threshold`, also what that does in each slice.
        """
        return self._frame(self.ledger(threshold, level))

    def weakest(self, count: int = 5, figure: str = "roc_auc", *, level: float = 0.95) -> "pl.DataFrame":
        """The rows of `table` whose interval has the lowest top, so that a small slice is not here by bad luck."""
        return self._frame(self.ledger(None, level).weakest(count, _area(figure)))

    def spread(self, figure: str = "roc_auc") -> Spread:
        """The plain mean of an area over the slices, and its spread. Undefined slices are left out."""
        return Spread.of(self.ledger().columns[_area(figure)])

    def best(self, *goal: Any, **constraints: Any) -> dict[Any, OperatingPoint]:
        """Each slice's own threshold, chosen as by `Evaluation.best`. `table` takes the result."""
        chosen: dict[Any, OperatingPoint] = {}
        for key, ev in self.items():
            try:
                chosen[key] = ev.best(*goal, **constraints)
            except InputError as error:
                raise InputError(f"in slice {key!r}, {error}") from None
        return chosen

    def ledger(self, threshold: Thresholds | None = None, level: float = 0.95) -> Ledger:
        """What `table` holds, as NumPy columns."""
        if level not in self._ledgers:
            self._ledgers[level] = self._areas(check_share(level, "level", 0.95))
        ledger = self._ledgers[level]
        if threshold is None:
            return ledger
        thresholds, counts = self.counts_at(threshold)
        measured = {name: lookup(name)(counts) for name in POINT_COLUMNS}
        return ledger._replace(columns=ledger.columns | {"threshold": thresholds} | measured)

    def slice_blocks(self, threshold: Thresholds | None = None, level: float = 0.95) -> list[Block]:
        """The slices alone, without the figures for all rows together."""
        return self.ledger_blocks(self.ledger(threshold, level))

    def ledger_blocks(self, ledger: Ledger) -> list[Block]:
        """`slice_blocks`, for the slices that are in this ledger."""
        title = f"{self.name} by {', '.join(self.by)}"
        weakest, remarks, said = ledger.weakest(3), ledger.remarks(), ""
        if (size := len(ledger.names)) > MOST_SHOWN:
            ledger = ledger.weakest(MOST_SHOWN)
            shown = f"these are the {len(ledger.names)} weakest that have" if ledger.names else "none has"
            remarks = f"Of {size:,} slices, {shown} an interval; the table or JSON has all. {remarks}".rstrip()
        overall = self.overall.roc_auc()
        tops = zip(weakest.names, weakest.columns["roc_auc_high"], strict=True)
        if behind := [repr(label_of(name)) for name, top in tops if top < overall]:
            names = listing(behind)
            said = f"Weakest, allowing for size: {names}, where the whole interval is below the overall ROC AUC."
        elif weakest.names:
            said = "No slice's interval lies wholly below the overall ROC AUC."
        blocks: list[Block] = [ledger.grid(title) if ledger.names else "", remarks, said]
        if "threshold" in ledger.columns and ledger.names:
            forms = {name: count if name in (*Confusion._fields, "flagged") else number for name in POINT_COLUMNS}
            rows = [
                [
                    label_of(name),
                    str(ledger.columns["threshold"][k]),
                    *(form(ledger.columns[each][k]) for each, form in forms.items()),
                ]
                for k, name in enumerate(ledger.names)
            ]
            blocks.append(TextTable([title, "Threshold", *POINT_COLUMNS.values()], rows))
        return blocks

    def blocks(self) -> list[Block]:
        return [describe(self.overall), *self.slice_blocks(), *self.overall.notes]

    def to_dict(self, threshold: Thresholds | None = None, level: float = 0.95) -> dict[str, Any]:
        """The slices as `rocpr evaluate --by ... --json` prints them for each model."""
        ledger = self.ledger(threshold, level)
        weakest = ledger.weakest(5).names
        return dict(jsonable({"by": self.by, "groups": ledger.records("group"), "weakest": weakest}))

    def _frame(self, ledger: Ledger) -> "pl.DataFrame":
        import polars as pl

        frame = ledger.frame("group")
        parts = [
            pl.Series(f"by_{name}" if name in frame.columns else name, [key[k] for key in ledger.names], strict=False)
            for k, name in enumerate(self.by if len(self.by) > 1 else ())
        ]
        return frame[:, :1].hstack(parts).hstack(frame[:, 1:])

    def _rows_of(self, place: int) -> Rows:
        return replace(self._rows, scores={self.name: self._rows.scores[self.name]}).take(self.slices.rows_of(place))

    def _evaluate(self, place: int) -> Evaluation:
        return Evaluation.of(self._rows_of(place), self.name)

    def _areas(self, level: float) -> Ledger:
        slices, rows = self.slices, self._rows
        alone = (slices.sizes > batches.BATCH_CELLS // 8) | (rows.cluster is not None)
        values = np.empty((len(COUNTS) + len(AREAS), len(slices.names)))
        slices.order  # noqa: B018 (sorted once, before the threads need it)

        def together(batch: Any) -> None:
            values[:, batch] = batches.entries(rows, self.name, slices, batch, level)

        threads.run(together, batches.plan(slices.sizes, (~alone).nonzero()[0]))

        def singly(place: int) -> None:
            values[:, place] = entry_of(
                self._evaluate(place) if slices.names[place] in defined else self._rows_of(place), level
            )

        if alone.any():
            defined = self._places
            threads.run(singly, alone.nonzero()[0].tolist())
        return Ledger(slices.names, dict(zip((*COUNTS, *AREAS), values, strict=True)), level)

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


def _area(figure: str) -> str:
    if figure not in (names := [each.name for each in HEADLINES]):
        raise unknown("area", figure, names)
    return figure


def sliced_rows(labels: Any, scores: Any, by: Any, options: RowKeywords) -> tuple[Rows, str, tuple[str, ...]]:
    if options.get("data") is not None and isinstance(by, list | tuple) and all(isinstance(name, str) for name in by):
        by = {name: name for name in by}
    keys, name = as_keys(by), model_name(scores)
    return prepare(labels, {name: scores}, RowOptions.of(options), keys=tuple(keys.values())).owned(), name, tuple(keys)


def evaluate_groups(
    labels: Any, scores: Any, *, by: Any, period: Period | None = None, **options: Unpack[RowKeywords]
) -> Groups:
    """Evaluate a model within each slice of the rows. Takes the options of `rocpr.evaluate`.

    `by` is a column, or a list, mapping or frame of columns. Dates are grouped by `period`: "day" (the default),
    "week" or "month". A stated `prevalence` is that of all rows together.

    >>> groups = evaluate_groups([0, 1, 0, 1, 0, 0], [1, 2, 4, 3, 5, 6], by=["a", "a", "b", "b", "c", "c"])
    >>> groups.table().select("group", "roc_auc", "note").rows()
    [('a', 1.0, 'no interval: too few of a class'), ('b', 0.0, 'no interval: too few of a class'),
     ('c', nan, 'undefined: no positives')]
    """
    return Groups(*sliced_rows(labels, scores, by, options), period)
