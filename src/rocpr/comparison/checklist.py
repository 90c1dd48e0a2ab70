"""All that a gate asks, of all rows and of each slice."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocpr.comparison.compare import Comparison
from rocpr.comparison.gate import Requirement, Verdict, against_baseline
from rocpr.comparison.summary import Asked
from rocpr.errors import InputError
from rocpr.groups.evaluate import Groups
from rocpr.inference.figures import for_model
from rocpr.inputs.slices import label_of

_NO_TEST = "nothing can be shown against the baseline"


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

    def judge_slices(
        self, sliced: Sequence[Mapping[Any, Any]], names: Sequence[Any]
    ) -> tuple[list[Verdict], list[Any]]:
        """The verdicts in each named slice, and the slices that have too little data for some of them.

        `sliced` has each model's results by slice, as far as there are any. What cannot be checked fails if `strict`.
        """
        first, verdicts, unjudged = sliced[0], [], []
        without_a_class = self._without_a_class(first) if isinstance(first, Groups) else {}
        for key in names:
            if first.get(key):
                found, lacking = self._in_slice([each[key] for each in sliced], len(names))
            else:
                why = "there is only one class" if key in first or key in without_a_class else "no rows are left"
                own = without_a_class.get(key, {})
                found, lacking = list(own.values()), self._all_but(own, why)
            if lacking:
                unjudged.append(key)
            verdicts += [
                Verdict(passed, f"in slice {label_of(key)!r}, {reason}", details | {"group": key})
                for passed, reason, details in (found + lacking if self.strict else found)
            ]
        if not verdicts:
            raise InputError("no slice has enough of both classes to be checked. Slice more coarsely.")
        return verdicts, unjudged

    def _in_slice(self, models: Sequence[Any], slices: int) -> tuple[list[Verdict], list[Verdict]]:
        """The verdicts, and the tests that there are too few rows for."""
        found, lacking = self._required(models[0]), []
        for figure, where in self.compared:
            try:
                found.append(self._against(models, figure, where, slices))
            except InputError as reason:
                lacking.append(_unchecked(figure, _NO_TEST, str(reason).partition(". ")[0]))
        return found, lacking

    def _all_but(self, judged: Container[int], why: str) -> list[Verdict]:
        """As unchecked: every test, and the requirements whose places are not among `judged`."""
        others = [each for place, (each, _) in enumerate(self.requirements) if place not in judged]
        lacking = [_unchecked(each.figure, f"{each} cannot be checked", why) for each in others]
        return lacking + [_unchecked(figure, _NO_TEST, why) for figure, _ in self.compared]

    def _required(self, model: Any) -> list[Verdict]:
        return [each.judge(model, where, self.confidence, self.seed) for each, where in self.requirements]

    def _against(self, models: Sequence[Any], figure: str, where: Mapping[str, Any], slices: int) -> Verdict:
        how: dict[str, Any] = {name: getattr(self, name) for name in ("margin", "confidence", "strict", "seed")}
        return against_baseline(Comparison(models), figure, where, among=1 + slices, **how)

    def _without_a_class(self, groups: Groups) -> dict[Any, dict[int, Verdict]]:
        """By slice, and by the requirement's place. With one class there are no areas, but there may be a recall."""
        found: dict[Any, dict[int, Verdict]] = {key: {} for key in groups.slices.names if key not in groups}
        for place, (requirement, where) in enumerate(self.requirements if found else ()):
            figure = groups.overall.figure(requirement.figure, **for_model(groups.name, where))
            if figure.measure is None or figure.threshold is None:
                continue
            values = figure.measure(groups.counts_at(figure.threshold)[1])
            why = "a slice with one class has no intervals" if requirement.end else ""
            for key, value in zip(groups.slices.names, values, strict=True):
                if key in found and not math.isnan(value):
                    shown = math.nan if requirement.end else value
                    found[key][place] = requirement.verdict(groups.name, figure, shown, self.confidence, why)
        return found


def _unchecked(figure: str, what: str, why: str) -> Verdict:
    return Verdict(False, f"{what}: {why}", {"metric": figure, "strict": True})
