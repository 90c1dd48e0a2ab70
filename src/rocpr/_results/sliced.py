"""One model's results in each slice or fold, whatever each result is."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar, Unpack

import numpy as np

from rocpr._base.display import Block, TextTable, number
from rocpr._base.errors import InputError, listing
from rocpr._base.types import jsonable
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.slices import Slices, label_of
from rocpr._metrics.registry import HEADLINES, MetricParams
from rocpr._render.estimates import Estimates, Spread, header
from rocpr._render.printout import Record
from rocpr._results.judged import Asked, Judged, Keys, Result, areas, tabulate

Member = TypeVar("Member", bound=Judged, covariant=True)
MOST_SHOWN = 40


class Sliced(Mapping[Any, Member], Result, Generic[Member]):
    """Each slice's result, by the slice's value; print it for a summary."""

    name: str
    by: tuple[str, ...]
    """The names of the columns that make the slices."""
    lack = "only one class"
    """Why a slice is not `defined`."""
    unfolded: "Sliced[Judged] | None" = None
    """If each slice's result is a mean over folds: the slices with their folds pooled."""

    def __init__(
        self,
        name: str,
        members: Mapping[Hashable, Member],
        by: tuple[str, ...] = (),
        overall: Member | None = None,
        slices: Slices | None = None,
    ) -> None:
        self.name, self.by, self._members, self._overall, self._slices = name, by, members, overall, slices

    def __getitem__(self, key: Hashable) -> Member:
        return self._members[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.name!r} by {', '.join(self.by)}: {len(self.defined):,} defined>"

    @property
    def overall(self) -> Member:
        """All rows together."""
        if self._overall is None:
            raise InputError("this takes one comparison, or a list or mapping of single models, slices or classes.")
        return self._overall

    @property
    def whole(self) -> Judged:
        # What stands for all the slices: for folds, their mean.
        return self.overall

    @property
    def slices(self) -> Slices:
        assert self._slices is not None
        return self._slices

    @property
    def defined(self) -> Sequence[Hashable]:
        return [key for key, each in self.items() if each]

    def undefined(self) -> list[str]:
        # The labels of the other slices.
        defined, names = set(self.defined), self if self._slices is None else self.slices.names
        return [repr(label_of(name)) for name in names if name not in defined]

    def curves(self) -> Iterator[tuple[Keys, Judged]]:
        for key in self.defined:
            for keys, curve in self[key].curves():
                yield {"group": key} | {"fold" if kind == "group" else kind: keys[kind] for kind in keys}, curve

    def notes_within(self) -> list[str]:
        results = (each for each in (self._overall, *self.values()) if each is not None)
        return [note for each in results for note in each.notes] + self._folds_left_out()

    def spread(self, figure: str = "roc_auc", **where: Unpack[MetricParams]) -> Spread:
        """The plain mean of any metric over the slices, and its spread. Undefined slices are left out."""
        self.overall.metric(figure, where)
        return Spread.of(np.array([each.value(figure, **where) for each in self.values()], float))

    def ask(self, names: Sequence[str], params: MetricParams, also_used: Sequence[str] = ()) -> list[Asked]:
        return (next(iter(self.values())) if self._overall is None else self.overall).ask(names, params, also_used)

    def tabulated(self, asked: Sequence[Asked], options: IntervalOptions) -> Estimates:
        return tabulate("group", self, asked, options, self._overall)

    def tables(self, asked: Sequence[Asked], options: IntervalOptions) -> Iterator[Estimates]:
        is_plain = (whole := self.whole).pooled is whole  # a mean of folds has no rows by class
        yield from whole.tables(asked, options) if is_plain else [tabulate("model", {self.name: whole}, asked, options)]
        yield (table := self.tabulated(asked, options))
        if self.unfolded is not None and (absent := [key for key in self.slices.names if key not in self]):
            yield replace(Estimates.blank("group", absent, table.metrics, table.level), within=table.within)
        for key in self.defined if self.overall.has_classes and self.unfolded is None else ():
            _, *by_class = self[key].tables(asked, options)
            yield from (replace(each, within={"model": self.name, "group": key}) for each in by_class)

    def _summary(self, params: MetricParams, level: float) -> tuple[Estimates, Estimates | None, dict[str, Spread]]:
        """Each slice's areas, their mean if the slices are folds, and their spread."""
        asked, options = areas(params), IntervalOptions(level)
        table, whole = self.tabulated(asked, options), self.whole
        mean = None if whole is self.overall else tabulate("model", {self.name: whole}, asked, options)
        return table, mean, {each.name: Spread.of(table.column("value", k)) for k, each in enumerate(asked)}

    def record(self, params: MetricParams, level: float) -> Record:
        table, mean, spreads = self._summary(params, level)
        has_classes = self.overall.has_classes
        groups = [
            {"group": key, "rows": each.rows} | ({"undefined_classes": each.undefined} if has_classes else {})
            for key, each in self.items()
        ]
        found: Record = {"by": self.by, "groups": [own | table.by_metric(k) for k, own in enumerate(groups)]}
        found |= {"average": params.get("average", "macro")} if has_classes else {}
        if mean is None:
            return found | {"between_groups": spreads}
        between = {  # where some folds lack a class, the mean is not the plain one of their figures
            name: spread.to_dict() | {"mean": cell.value, "low": cell.low, "high": cell.high}
            for (name, spread), cell in zip(spreads.items(), mean.cells(0), strict=True)
        }
        return found | {"between_folds": between}

    def slice_blocks(self, params: MetricParams, level: float) -> list[Block]:
        table, mean, spreads = self._summary(params, level)
        has_classes = self.overall.has_classes

        def line(name: str, rows: int, each: Judged, table: Estimates, k: int) -> list[str]:
            cells = [*table.texts(k), *table.no_skill_texts(k)]
            return [name, f"{rows:,}", *[f"{each.class_count:,}"] * has_classes, *cells]

        lines = [line(label_of(key), each.rows, each, table, k) for k, (key, each) in enumerate(self.items())]
        if mean is not None:
            rows = sum(self[key].rows for key in self.defined)
            lines.append(line(f"Mean of {len(self.defined)} folds", rows, self.overall, mean, 0))
        kinds = [params.get("average", "macro")] * has_classes + ["mean of folds"] * (self.unfolded is not None)
        title = ", ".join([self.name, *kinds, "in each"])
        said = "; ".join(
            f"{each.display} has {'' if mean else f'mean {number(spread.mean)} and '}SD {number(spread.sd)}"
            for each, spread in zip(HEADLINES, spreads.values(), strict=False)
        )
        columns = [title, "Rows", *["Classes"] * has_classes, *header(HEADLINES, level), "No skill"]
        left_out = self.left_out() if self.unfolded is not None else []
        return [TextTable(columns, lines), f"Between these, {said}.", *left_out]

    def left_out(self) -> list[str]:
        names = self.undefined()
        return [f"Left out, for having {self.lack}: {listing(names)}."] * bool(names) + self._folds_left_out()

    def _folds_left_out(self) -> list[str]:
        means = self.items() if self.unfolded is not None else ()
        names = [f"{fold} of {label_of(key)!r}" for key, each in means for fold in each.folds_left_out()]
        return [f"Folds left out of their slice's mean, for having only one class: {listing(names)}."] * bool(names)

    def blocks(self) -> list[Block]:
        return [self.overall.describe(), *self.slice_blocks({}, 0.95), *self.overall.notes]

    def to_dict(self) -> dict[str, Any]:
        """The slices as `rocpr evaluate --by ... --json` prints them for each model."""
        return dict(jsonable(self.record({}, 0.95)))
