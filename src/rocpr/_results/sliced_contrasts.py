"""Differences between models within each slice."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rocpr._base.display import Block, Shown, TextTable, percent
from rocpr._base.errors import InputError, listing
from rocpr._base.types import cached
from rocpr._inference.differences import HowToTest
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import Metric
from rocpr._results.comparison import Comparison, Pairing, adjusted
from rocpr._results.contrasts import Asked


@dataclass(frozen=True, eq=False)
class SlicedContrasts(Shown):
    """Holm's correction is over all slices and pairs, since among many slices some differ by chance."""

    slices: Mapping[Any, Comparison[Any]]
    asked: Asked
    test: HowToTest

    @cached
    def _results(self) -> list[tuple[Metric, list[tuple[Any, Pairing]], list[str]]]:
        """For each figure: every slice's pairs, and why some slices have none."""
        return [self._result(figure, where) for figure, where in self.asked]

    def _result(self, figure: str, where: Mapping[str, Any]) -> tuple[Metric, list[tuple[Any, Pairing]], list[str]]:
        found: list[tuple[Any, Pairing]] = []
        too_few, refusals = [], []
        for key, models in self.slices.items():
            estimand = models.estimand(next(iter(models)), figure, where)
            if estimand.too_few() or estimand.caution():
                too_few.append(repr(label_of(key)))
                continue
            try:
                found += [(key, pair) for pair in models.pairs(figure, **where, **self.test)]
            except InputError as reason:
                refusals.append(f"In {label_of(key)!r}, {reason}")
        pairs = adjusted([(pair.first, pair.second) for _, pair in found], [pair.difference for _, pair in found])
        said = [f"Too few rows of a class for a test that can be trusted: {listing(too_few)}."] * bool(too_few)
        return estimand.metric, [(key, pair) for (key, _), pair in zip(found, pairs, strict=True)], said + refusals

    def to_dict(self) -> dict[str, Any]:
        return {
            "differences_by_group": [
                {
                    "metric": figure.name,
                    "title": figure.display,
                    "pairs": [{"group": key} | pair.to_dict() for key, pair in pairs],
                    "note": " ".join(said) or None,
                }
                for figure, pairs, said in self._results
            ]
        }

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for figure, pairs, said in self._results:
            interval = f"{percent(self.test.get('level', 0.95))} interval"
            rows = [[label_of(key), *pair.cells(with_adjusted=True)] for key, pair in pairs]
            header = ["In each slice", figure.display, "Difference", interval, "p", "Holm's p"]
            blocks += [TextTable(header, rows, left=2) if rows else "", " ".join(said)]
        return blocks
