"""All that a gate asks, of all rows and of each slice."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocpr.comparison.compare import Comparison
from rocpr.comparison.gate import Requirement, Verdict, against_baseline
from rocpr.comparison.summary import Asked
from rocpr.errors import InputError
from rocpr.groups.evaluate import Groups
from rocpr.groups.ledger import label_of
from rocpr.inference.figures import for_model


@dataclass(frozen=True)
class Checklist:
    """Requirements, each with what narrows its figure down, and the figures to compare with a baseline.

    Models are given as the one to check and then, if there is one, the baseline.
    """

    requirements: Sequence[tuple[Requirement, Mapping[str, Any]]]
    compared: Asked = ()
    margin: float = 0.0
    confidence: float = 0.95
    strict: bool = False
    seed: int = 0

    def judge(self, models: Sequence[Any], slices: int = 0) -> list[Verdict]:
        """The verdicts on all rows, given how many slices are tested too."""
        return self._required(models[0]) + [self._against(models, *each, slices) for each in self.compared]

    def judge_slices(self, sliced: Sequence[Mapping[Any, Any]]) -> tuple[list[Verdict], list[Any]]:
        """The verdicts in each slice, and the slices that have too little data for some of them."""
        first, verdicts, unjudged = sliced[0], [], []
        names = first.slices.names if isinstance(first, Groups) else list(first)
        without_a_class = self._without_a_class(first) if isinstance(first, Groups) else {}
        for key in names:
            models = [each[key] for each in sliced] if first.get(key) else []
            found = self._required(models[0]) if models else without_a_class.get(key, [])
            for figure, where in self.compared:
                try:
                    found += (
                        [self._against(models, figure, where, len(names))]
                        if models
                        else self._untested(figure, "there is only one class")
                    )
                except InputError as reason:
                    found += self._untested(figure, str(reason).partition(". ")[0])
            if len(found) < len(self.requirements) + len(self.compared):
                unjudged.append(key)
            verdicts += [
                Verdict(passed, f"in slice {label_of(key)!r}, {reason}", details | {"group": key})
                for passed, reason, details in found
            ]
        if not verdicts:
            raise InputError("no slice has enough of both classes to be checked. Slice more coarsely.")
        return verdicts, unjudged

    def _required(self, model: Any) -> list[Verdict]:
        return [each.judge(model, where, self.confidence, self.seed) for each, where in self.requirements]

    def _against(self, models: Sequence[Any], figure: str, where: Mapping[str, Any], slices: int) -> Verdict:
        how: dict[str, Any] = {name: getattr(self, name) for name in ("margin", "confidence", "strict", "seed")}
        return against_baseline(Comparison(models), figure, where, among=1 + slices, **how)

    def _untested(self, figure: str, why: str) -> list[Verdict]:
        """Where no test is possible, only a strict gate has a verdict."""
        said = f"nothing can be shown against the baseline: {why}"
        return [Verdict(False, said, {"metric": figure, "strict": True})] if self.strict else []

    def _without_a_class(self, groups: Groups) -> dict[Any, list[Verdict]]:
        """A slice with one class has no areas, but may well have a recall or a false positive rate."""
        found: dict[Any, list[Verdict]] = {key: [] for key in groups.slices.names if key not in groups}
        for requirement, where in self.requirements if found else ():
            figure = groups.overall.figure(requirement.figure, **for_model(groups.name, where))
            if figure.measure is None or figure.threshold is None:
                continue
            values = figure.measure(groups.counts_at(figure.threshold)[1])
            why = "a slice with one class has no intervals" if requirement.end else ""
            for key, value in zip(groups.slices.names, values, strict=True):
                if key in found and not math.isnan(value):
                    shown = math.nan if requirement.end else value
                    found[key].append(requirement.verdict(groups.name, figure, shown, self.confidence, why))
        return found
