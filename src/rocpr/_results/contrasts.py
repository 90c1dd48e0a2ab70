"""The summary of a comparison: each model's figures, then their differences."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

from rocpr._base.display import Block, Shown, TextTable, number, p_equals, percent
from rocpr._base.errors import InputError, listing, plural
from rocpr._base.types import Array, Difference, JointTest, cached
from rocpr._inference.differences import HowToTest
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import Metric
from rocpr._results.class_summary import Averages
from rocpr._results.comparison import Comparison, Pairing, adjusted
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import Groups
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._results.same_cases import refuse_same_cases
from rocpr._results.summary import HEADLINES, Summary, describe, facts

Asked = Sequence[tuple[str, Mapping[str, Any]]]
"""Figures to compare: each one's name, and what narrows it down."""

BOTH_AREAS: Asked = (("roc_auc", {}), ("average_precision", {}))
MOST_SAMPLES = 20
UNPAIRED = "These tests are unpaired: they take each sample to be of other cases, and are wrong for the same cases."


class Contrast(NamedTuple):
    figure: Metric
    pairs: Sequence[Pairing]
    joint: JointTest | None = None
    reason: str | None = None
    """Why there are no pairs, if so."""
    values: Mapping[str, float] | None = None
    """Each model's own figure."""
    caution: str = ""

    def to_dict(self) -> dict[str, Any]:
        named = {"metric": self.figure.name, "title": self.figure.display}
        return named | {
            "values": self.values,
            "pairs": self.pairs,
            "joint_test": self.joint,
            "note": self.reason or self.caution or None,
        }

    def blocks(self) -> list[Block]:
        if self.reason:
            return [f"{self.figure.display} cannot be compared: {self.reason}."]
        several, first = len(self.pairs) > 1, self.pairs[0].difference
        header = [self.figure.display, "Difference", f"{percent(first.level)} interval", "p", *["Holm's p"] * several]
        rows = [pair.cells(with_adjusted=several) for pair in self.pairs]
        said = [_hypothesis(first), *(self._verdict(pair) for pair in self.pairs if not several)]
        if self.joint is not None:
            freedom = self.joint.degrees_of_freedom
            test = f"chi-square {number(self.joint.statistic)} on {freedom} df, {p_equals(self.joint.pvalue)}"
            said.append(f"Joint test that all are equal: {test}.")
        said += [f"For {one!r} and {other!r}, {gap.note}." for one, other, gap, _ in self.pairs if gap.note]
        own = listing(
            [f"{number(value)} for {name!r}" for name, value in (self.values or {}).items()], most=MOST_SAMPLES
        )
        is_in_summary = re.fullmatch(
            rf"({'|'.join(each.display for each in HEADLINES)})( \([\w-]+\))?", self.figure.display
        )
        first_said = "" if is_in_summary else f"{self.figure.display} is {own}."
        return [first_said, TextTable(header, rows), " ".join(filter(None, [*said, self.caution]))]

    def _verdict(self, pair: Pairing) -> str:
        one, other, gap, _ = pair
        is_shown = gap.pvalue < 1 - gap.level
        if gap.null:
            by = "less" if (gap.alternative == "greater") == (gap.null < 0) else "more"
            claim = f"{one!r} is {by} than {abs(gap.null):g} worse than {other!r}"
            return f"These rows {'show' if is_shown else 'do not show'} that {claim}."
        if is_shown:
            return f"{one!r} is {'higher' if gap.value > 0 else 'lower'} than {other!r} by more than chance explains."
        return "These rows do not show a difference, which is no proof that there is none."


def _hypothesis(gap: Difference) -> str:
    if gap.alternative == "two-sided":
        return ""
    side = "above" if gap.alternative == "greater" else "below"
    return f"One-sided: p is small when the difference is {side} {gap.null:g}."


@dataclass(frozen=True, eq=False)
class Contrasts(Shown):
    comparison: Comparison[Any]
    asked: Asked = BOTH_AREAS
    test: HowToTest = field(default_factory=HowToTest)

    @property
    def _has_folds(self) -> bool:
        return isinstance(next(iter(self.comparison.values())), MeanOfFolds)

    @cached
    def each_model(self) -> Summary | Averages:
        members = [each.pooled if self._has_folds else each for each in self.comparison.values()]
        level = self.test.get("level", 0.95)
        if isinstance(members[0], Evaluation):
            return Summary(members, None, level)
        return Averages(members, level, [self.asked[0][1].get("average", "macro")])

    @cached
    def contrasts(self) -> list[Contrast]:
        return [self._contrast(figure, where) for figure, where in self.asked]

    def _contrast(self, figure: str, where: Mapping[str, Any]) -> Contrast:
        comparison = self.comparison
        estimand = comparison.estimand(next(iter(comparison)), figure, where)
        if reason := estimand.too_few():
            return Contrast(estimand.metric, [], reason=reason)
        pairs = comparison.pairs(figure, **where, **self.test)
        # The joint test needs variation in every difference, and a pair's note says where there is none.
        is_testable = len(comparison) > 2 and all(pair.difference.se or not pair.difference.value for pair in pairs)
        draws: dict[str, Any] = {key: value for key, value in self.test.items() if key in ("resamples", "seed")}
        joint = comparison.joint_test(figure, **where, **draws) if is_testable else None
        values = {name: comparison.estimand(name, figure, where).value() for name in comparison}
        return Contrast(estimand.metric, pairs, joint, None, values, estimand.caution())

    def _dominance(self) -> Any:
        is_pair = len(self.comparison) == 2 and isinstance(self.each_model, Summary) and not self._has_folds
        return self.comparison.dominance(*self.comparison) if is_pair else None

    def to_dict(self) -> dict[str, Any]:
        return self.each_model.to_dict() | {
            "paired": True,
            "differences": self.contrasts,
            "dominance": self._dominance(),
        }

    def difference_blocks(self) -> list[Block]:
        return [*(block for contrast in self.contrasts for block in contrast.blocks()), str(self._dominance() or "")]

    def blocks(self) -> list[Block]:
        folds = "Those figures pool the folds' rows. These are means of each fold's own." * self._has_folds
        return [*self.each_model.headline_blocks(), folds, *self.difference_blocks()]


@dataclass(frozen=True, eq=False)
class UnpairedContrasts(Shown):
    """One model, between separate samples."""

    samples: Groups
    asked: Asked = BOTH_AREAS
    test: HowToTest = field(default_factory=HowToTest)
    ids: Mapping[str, Array] = field(default_factory=dict)
    """Columns that may name the cases, with a value for each row that was given."""

    @cached
    def contrasts(self) -> list[Contrast]:
        if not 2 <= len(self.samples) <= MOST_SAMPLES:
            raise InputError(
                f"{plural(len(self.samples), 'sample')} with both classes cannot be compared pair by pair. "
                f"Name a column with 2 to {MOST_SAMPLES} values."
            )
        return [self._contrast(figure, where) for figure, where in self.asked]

    def _contrast(self, figure: str, where: Mapping[str, Any]) -> Contrast:
        samples = self.samples
        names = [(later, earlier) for earlier, later in combinations(samples, 2)]
        found = []
        for one, other in names:
            try:
                self._refuse_same_cases(samples[one], samples[other])
                found.append(samples[one].unpaired_difference(samples[other], figure, **where, **self.test))
            except InputError as error:
                raise InputError(f"between {label_of(one)!r} and {label_of(other)!r}: {error}") from None
        pairs = adjusted([(str(a), str(b)) for a, b in names], found)
        values = {str(name): ev.value(figure, **where) for name, ev in samples.items()}
        return Contrast(samples.overall.figure(figure, **where), pairs, values=values)

    def _refuse_same_cases(self, one: Evaluation, other: Evaluation) -> None:
        kept = self.samples.overall.sample.require_rows("samples")[1].source.kept
        parts = [ev.sample.rows.source.part_of for ev in (one, other) if ev.sample.rows is not None]
        for name, ids in self.ids.items() if all(parts) else ():
            first, second = ((ids if kept is None else ids[kept])[part[1]] for part in parts if part)
            refuse_same_cases(one, other, (first, second), f"by column {name!r}")

    def to_dict(self) -> dict[str, Any]:
        samples = self.samples.to_dict(level=self.test.get("level", 0.95))
        return facts(self.samples.overall) | samples | {"paired": False, "differences": self.contrasts}

    def blocks(self) -> list[Block]:
        differences = [block for contrast in self.contrasts for block in contrast.blocks()]
        samples = self.samples.ledger(level=self.test.get("level", 0.95)).blocks(self.samples.name)
        return [describe(self.samples.overall), *samples, UNPAIRED, *differences]
