"""All that a gate asks, of all rows and of each slice."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocpr._base.errors import InputError, cautions
from rocpr._inputs.rows import Rows
from rocpr._inputs.slices import Slices, label_of
from rocpr._metrics.registry import for_model
from rocpr._results.comparison import Comparison
from rocpr._results.contrasts import Asked
from rocpr._results.gate import Requirement, Verdict, against_baseline
from rocpr._results.groups import Groups
from rocpr._results.multiclass import Multiclass

MOST_UNSCORED = 0.05
"""The share of the rows that the baseline scores which a model may leave without a score."""
_DROPPED = {"metric": None, "dropped_rows": True}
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
        dropped = [Verdict(False, f"{each[0].lower()}{each[1:-1]}", _DROPPED) for each in cautions(models[0].notes)]
        if len(models) > 1 and (rows := _rows_of(models[0])).source.gaps is not None:
            new, baseline = (rows.source.gaps.is_unscored[each.name] for each in models)
            lacking = int(np.count_nonzero(new & ~baseline))
            if lacking > MOST_UNSCORED * (scored := lacking + len(rows.is_positive)):
                reason = f"has no score in {lacking:,} of the {scored:,} rows that {models[1].name!r} scores"
                dropped = [Verdict(False, f"{models[0].name!r} {reason}", _DROPPED)]
        return dropped + self._required(models[0]) + [self._against(models, *each, slices) for each in self.compared]

    def judge_slices(
        self, whole: Any, sliced: Sequence[Mapping[Any, Any]], slices: Slices
    ) -> tuple[list[Verdict], list[Any]]:
        """The verdicts in each slice, and the slices that lack a figure, for having one class or no weight.

        `sliced` has each model's results by slice, as far as there are any. A figure that a slice does not have
        fails only if `strict`. One that it has, or would have but for missing values, must be shown to pass.
        """
        first, verdicts, unjudged = sliced[0], [], []
        sizes = dict(zip(slices.names, slices.sizes.tolist(), strict=True)) | dict.fromkeys(slices.emptied, 0)
        without_a_class, gaps = self._without_a_class(first), _rows_of(whole).source.gaps
        for key, size in sizes.items():
            lacking = []
            if has_figures := bool(first.get(key)):
                found = self._in_slice([each[key] for each in sliced], len(sizes))
            else:
                own = without_a_class.get(key, {})
                found = list(own.values())
                lacking = self._all_but(own, "there is only one class" if size else "no rows are left")
            if gaps is not None and key in slices.left_out:
                is_lost = gaps.is_unscored[whole.name] if has_figures else gaps.is_dropped
                if (lost := int(is_lost[slices.left_out[key]].sum())) > size:
                    found, lacking = [Verdict(False, f"{lost:,} of {lost + size:,} rows were dropped", _DROPPED)], []
            if lacking:
                unjudged.append(key)
            verdicts += [
                Verdict(passed, f"in slice {label_of(key)!r}, {reason}", details | {"group": key})
                for passed, reason, details in (found + lacking if self.strict else found)
            ]
        if not verdicts:
            raise InputError("no slice has enough of both classes to be checked. Slice more coarsely.")
        return verdicts, unjudged

    def _in_slice(self, models: Sequence[Any], slices: int) -> list[Verdict]:
        found = self._required(models[0])
        for figure, where in self.compared:
            try:
                found.append(self._against(models, figure, where, slices))
            except InputError as reason:
                why = f"there is too little data to test against the baseline: {str(reason).partition('. ')[0]}"
                found.append(Verdict(False, why, {"metric": figure, "too_little_data": True}))
        return found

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

    def _without_a_class(self, groups: Mapping[Any, Any]) -> dict[Any, dict[int, Verdict]]:
        """By slice, and by the requirement's place. With one class there are no areas, but there may be a recall."""
        if not isinstance(groups, Groups):
            return {
                key: {
                    place: requirement.judge(part, where, self.confidence, self.seed)
                    for place, (requirement, where) in enumerate(self.requirements)
                    if not math.isnan(part.value(requirement.figure, **for_model(part.name, where)))
                }
                for key, part in groups.items()
                if not part
            }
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


def _rows_of(model: Any) -> Rows:
    model = getattr(model, "pooled", model)
    return model.data.rows if isinstance(model, Multiclass) else model.sample.require_rows("this check")[1]
