"""The summary of models with several classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocpr._base.display import Block, Shown, TextTable, number
from rocpr._base.errors import plural
from rocpr._base.types import Estimate, cached
from rocpr._inputs.slices import label_of
from rocpr._results.averages import AVERAGES, Average
from rocpr._results.ledger import Ledger, Spread
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._results.multiclass import Multiclass
from rocpr._results.summary import HEADLINES, headline_header


def by_class(model: Multiclass, level: float) -> Ledger:
    def entry(place: int, label: Any) -> Any:
        return model[label] if label not in model.undefined else model.data.one_vs_rest(place)

    return Ledger.of({label: entry(place, label) for place, label in enumerate(model.classes)}, level)


@dataclass(frozen=True, eq=False)
class Averages(Shown):
    """Models on the same rows. Without `averages`, all that apply are shown."""

    models: Sequence[Multiclass]
    level: float = 0.95
    averages: Sequence[Average] = ()

    @cached
    def estimates(self) -> list[dict[Average, dict[str, Estimate]]]:
        usual = AVERAGES[:3] if self.models[0].is_multilabel else AVERAGES

        return [
            {average: _both_areas(model, average, self.level) for average in self.averages or usual}
            for model in self.models
        ]

    def describe(self) -> str:
        first = self.models[0]
        kind = "labels, of which a row can have several" if first.is_multilabel else "classes, each against the rest"
        clusters = " Intervals allow for clusters." if first.data.rows.cluster is not None else ""
        return f"{plural(first.rows, 'row')} and {len(first.classes):,} {kind}.{clusters}"

    def caveats(self) -> list[str]:
        notes = (each.note for model in self.estimates for both in model.values() for each in both.values())
        return [f"For the averages, {note}." for note in dict.fromkeys(notes) if note]

    def to_dict(self) -> dict[str, Any]:
        first = self.models[0]
        models = [
            {
                "name": model.name,
                "averages": {
                    average: {
                        name: each.to_dict() | {"no_skill": model.no_skill(name, average)}
                        for name, each in both.items()
                    }
                    for average, both in estimates.items()
                },
                "classes": by_class(model, self.level).records("class"),
            }
            for model, estimates in zip(self.models, self.estimates, strict=True)
        ]
        facts = {"rows": first.rows, "dropped": first.dropped, "classes": first.classes}
        return facts | {"models": models, "notes": [*first.notes, *self.caveats()]}

    def headline_blocks(self) -> list[Block]:
        rows = [
            [f"{model.name}, {average}", *_cells(model, average, both)]
            for model, estimates in zip(self.models, self.estimates, strict=True)
            for average, both in estimates.items()
        ]
        return [self.describe(), TextTable(["", *headline_header(self.level), "No skill"], rows), *self.caveats()]

    def blocks(self) -> list[Block]:
        ledgers = (block for model in self.models for block in by_class(model, self.level).blocks(model.name))
        return [*self.headline_blocks(), *ledgers]


@dataclass(frozen=True, eq=False)
class SlicedAverages(Shown):
    """One model's average over the classes, within each slice or fold."""

    slices: Mapping[Any, Multiclass]
    average: Average = "macro"
    level: float = 0.95
    mean: MeanOfFolds | None = None
    """If the slices are folds. Where some lack a class, it is not the plain mean of their figures."""

    @cached
    def estimates(self) -> list[dict[str, Estimate]]:
        return [_both_areas(part, self.average, self.level) for part in self.slices.values()]

    @cached
    def means(self) -> dict[str, Estimate]:
        return {} if self.mean is None else _both_areas(self.mean, self.average, self.level)

    def to_dict(self) -> dict[str, Any]:
        groups = [
            {"group": key, "rows": part.rows, "undefined_classes": part.undefined, **both}
            for (key, part), both in zip(self.slices.items(), self.estimates, strict=True)
        ]
        found = {"average": self.average, "groups": groups}
        if self.mean is None:
            return found | {"between_groups": self.spreads()}
        between = {
            name: self.spreads()[name].to_dict() | {"mean": mean.value, "low": mean.low, "high": mean.high}
            for name, mean in self.means.items()
        }
        return found | {"between_folds": between}

    def blocks(self) -> list[Block]:
        rows = [
            [label_of(key), f"{part.rows:,}", f"{len(part):,}", *_cells(part, self.average, both)]
            for (key, part), both in zip(self.slices.items(), self.estimates, strict=True)
        ]
        if self.mean is not None:
            sizes = [f"{sum(part.rows for part in self.mean.folds.values()):,}", f"{len(self.mean.pooled):,}"]
            cells = _cells(self.mean.pooled, self.average, self.means)
            rows.append([f"Mean of {len(self.mean.folds)} folds", *sizes, *cells])
        title = f"{next(iter(self.slices.values())).name}, {self.average}, in each"
        spreads = [
            f"{each.display} has {'' if self.means else f'mean {number(spread.mean)} and '}SD {number(spread.sd)}"
            for each in HEADLINES
            if (spread := self.spreads().get(each.name))
        ]
        grid = TextTable([title, "Rows", "Classes", *headline_header(self.level), "No skill"], rows)
        return [grid, f"Between these, {'; '.join(spreads)}."]

    def spreads(self) -> dict[str, Spread]:
        return {name: Spread.of(np.array([both[name].value for both in self.estimates])) for name in self.estimates[0]}


def _both_areas(model: Multiclass | MeanOfFolds, average: Average, level: float) -> dict[str, Estimate]:
    names = [each.name for each in HEADLINES[: 1 if average == "hand-till" else 2]]
    return {name: model.estimate(name, average=average, level=level) for name in names}


def _cells(model: Multiclass, average: Average, both: Mapping[str, Estimate]) -> list[str]:
    cells = [cell for each in both.values() for cell in (number(each.value), each.span())]
    return cells + ([number(model.no_skill(average=average))] if len(both) == 2 else ["", "", ""])
