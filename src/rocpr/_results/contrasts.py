"""Differences between models or samples in one metric, as text and as JSON."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from rocpr._base.display import Block, TextTable, number, p_equals, percent, pvalue, signed
from rocpr._base.errors import listing
from rocpr._base.types import Difference, JointTest
from rocpr._inference import differences
from rocpr._inference.engine import FROM_DRAWS
from rocpr._inference.options import TestKeywords, not_resampled
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import Metric
from rocpr._render.printout import Record

MOST_SAMPLES = 20


class Pairing(NamedTuple):
    first: str
    second: str
    difference: Difference
    adjusted_pvalue: float
    """By Holm's method, over all the pairs."""

    def to_dict(self) -> Record:
        names: Record = {"first": self.first, "second": self.second}
        return names | self.difference.to_dict() | {"adjusted_pvalue": self.adjusted_pvalue}

    def cells(self, *, with_adjusted: bool) -> list[str]:
        """A table's row: the names, the difference, its interval and its p-value."""
        gap = self.difference
        cells = [f"{self.first} - {self.second}", signed(gap.value), gap.span(), pvalue(gap.pvalue)]
        return [*cells, pvalue(self.adjusted_pvalue)] if with_adjusted else cells


def adjusted(names: Sequence[tuple[str, str]], found: Sequence[Difference]) -> list[Pairing]:
    pvalues = differences.holm([each.pvalue for each in found]).tolist()
    return [Pairing(*pair, each, holm) for pair, each, holm in zip(names, found, pvalues, strict=True)]


class Contrast(NamedTuple):
    metric: Metric
    pairs: Sequence[Pairing]
    joint: JointTest | None = None
    reason: str | None = None
    """Why there are no pairs, if so."""
    values: Mapping[str, float] | None = None
    """Each model's own value."""
    caution: str = ""
    is_in_summary: bool = False
    """Whether the `values` are shown already."""

    def to_dict(self) -> Record:
        named: Record = {"metric": self.metric.name, "title": self.metric.title}
        return named | {
            "values": self.values,
            "pairs": self.pairs,
            "joint_test": self.joint,
            "note": self.reason or self.caution or None,
        }

    def blocks(self) -> list[Block]:
        if self.reason:
            return [f"{self.metric.title} cannot be compared: {self.reason}."]
        several, first = len(self.pairs) > 1, self.pairs[0].difference
        header = [self.metric.title, "Difference", f"{percent(first.level)} interval", "p", *["Holm's p"] * several]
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
        first_said = "" if self.is_in_summary else f"{self.metric.title} is {own}."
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


class SlicedContrast(NamedTuple):
    metric: Metric
    pairs: Sequence[tuple[Hashable, Pairing]]
    reasons: str
    """Why some slices have no pairs."""

    def to_dict(self) -> Record:
        pairs = [{"group": key, **pair.to_dict()} for key, pair in self.pairs]
        return {"metric": self.metric.name, "title": self.metric.title, "pairs": pairs, "note": self.reasons or None}

    def blocks(self, level: float) -> list[Block]:
        lines = [[label_of(key), *pair.cells(with_adjusted=True)] for key, pair in self.pairs]
        header = ["In each slice", self.metric.title, "Difference", f"{percent(level)} interval", "p", "Holm's p"]
        return [TextTable(header, lines, left=2) if lines else "", self.reasons]


def resampling_note(options: TestKeywords, contrasts: Sequence[Contrast]) -> list[str]:
    is_resampled = any(pair.difference.resamples for each in contrasts for pair in each.pairs)
    return not_resampled(options, is_resampled or options.get("method") in FROM_DRAWS)
