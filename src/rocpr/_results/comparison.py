"""`Comparison`, the object that holds several models on the same rows."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

from rocpr._base.display import Block
from rocpr._base.errors import InputError, listing, unknown, warn
from rocpr._base.types import Difference, JointTest, cached
from rocpr._inference import differences, variance
from rocpr._inference.estimand import Estimand
from rocpr._inference.options import RESAMPLES, IntervalOptions, TestKeywords, split
from rocpr._inference.planning import SampleSize, Study
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import MetricParams
from rocpr._render.printout import Printout, Record
from rocpr._results.contrasts import Contrast, Pairing, SlicedContrast, adjusted, resampling_note
from rocpr._results.dominance import Dominance, dominance
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import OneModel, ResultGrid
from rocpr._results.judged import Asked, Names, areas, named, tabulate
from rocpr._results.sliced import Member

if TYPE_CHECKING:
    import polars as pl


class Comparison(ResultGrid[Member]):
    """Models on the same rows, by name. `rocpr.compare` makes it; print it for a summary.

    A figure is named as for `Evaluation.interval`, and with classes also takes `average=`. A `threshold=` may map
    each model's name to its own.
    """

    def __init__(self, members: Sequence[OneModel] | Mapping[str, OneModel]) -> None:
        if len(members) < 2:
            raise InputError(f"a comparison needs two or more models, but there {'is 1' if members else 'are none'}.")
        super().__init__(members)
        self.tested()

    @property
    def notes(self) -> tuple[str, ...]:
        return next(iter(self.values())).notes

    @cached
    def groups(self) -> "dict[Hashable, Comparison[Member]]":
        """With `by=`: the comparison within each slice that has figures."""
        slices = list(self.slices.values())
        return {key: Comparison([each[key] for each in slices]) for key in (slices[0].defined if slices else ())}

    def difference(
        self, first: str, second: str, figure: str = "roc_auc", **options: Unpack[TestKeywords]
    ) -> Difference:
        """First minus second, with an interval and a test that allow for their sharing the rows.

        Options:
            alternative: "two-sided", or "greater" or "less" for a one-sided test and bound.
            margin: Test for non-inferiority: a small p-value shows that `first` is not worse by this much.
            level: The interval's level, 0.95 by default.
            method: By default "wald", which for ROC AUC is DeLong's test, and which uses Student's t if there
                are few clusters. "delong" never does. "bootstrap" and "bca" take `resamples` and `seed`.

        >>> import rocpr
        >>> y, old, new = [0, 1, 0, 0, 1, 1, 0, 1], [3, 2, 5, 3, 5, 9, 8, 6], [1, 3, 4, 2, 5, 9, 7, 8]
        >>> print(rocpr.compare(y, {"old": old, "new": new}).difference("new", "old"))
        0.219 (95% interval 0.00076 to 0.437, wald), p = 0.049
        """
        how, params = split(options)
        result = self._difference(first, second, Asked(figure, params), how)
        if result.note:
            warn(f"{first!r} against {second!r}: {result.note}.")
        return result

    def pairs(self, figure: str = "roc_auc", **options: Unpack[TestKeywords]) -> list[Pairing]:
        """Each later model minus each earlier one, with Holm's correction. Takes the options of `difference`."""
        how, params = split(options)
        return self._pairs(Asked(figure, params), how)

    def differences(self, metrics: Names = (), **options: Unpack[TestKeywords]) -> Printout:
        """What `rocpr compare` prints, for any metrics, by default both areas. Takes the options of `difference`.

        Within slices, Holm's correction is over all slices and pairs, since among many some differ by chance.
        """
        how, params = split(options)
        asked = self.ask(named(metrics, params), params)
        average = params.get("average", "macro")
        summary = self.summary({"average": average} if self.first.has_classes else {}, how.level)
        contrasts = [self.contrast(each, how) for each in asked]
        sliced = [self._in_slices(each, how) for each in asked if self.groups]

        def text() -> list[Block]:
            folds = "Those figures pool the folds' rows. These are means of each fold's own." * self.has_folds
            within = (block for each in sliced for block in each.blocks(how.level))
            return [*summary.headline_blocks(), folds, *self.contrast_blocks(contrasts), *within]

        def record() -> Record:
            found = summary.record() | {"paired": True, "differences": contrasts, "dominance": self._dominance()}
            return found | ({"differences_by_group": sliced} if sliced else {})

        notes = [*self.first.notes, *self.left_out(), *self.notes, *resampling_note(options, contrasts)]
        return Printout(text, record, notes)

    def joint_test(
        self, figure: str = "roc_auc", *, resamples: int = RESAMPLES, seed: int = 0, **where: Unpack[MetricParams]
    ) -> JointTest:
        """Test that the figure is the same for all the models."""
        estimands = [self.estimand(name, Asked(figure, where)) for name in self]
        return differences.joint(estimands, IntervalOptions(resamples=resamples, seed=seed))

    def covariance(self, first: str, second: str, figure: str = "roc_auc", **where: Unpack[MetricParams]) -> float:
        """The covariance of two models' figures: for ROC AUC, DeLong's."""
        estimands = [self.estimand(name, Asked(figure, where)) for name in (first, second)]
        estimands[0].require_enough()
        if estimands[0].metric.influence is None:
            raise InputError(f"{estimands[0].metric.title} has no covariance in closed form. Use difference().")
        rows, influences = estimands[0].rows, [estimand.influence() for estimand in estimands]
        return float(variance.covariance(rows, influences, estimands[0].strata)[0, 1])

    def dominance(self, first: str, second: str) -> Dominance:
        """Whether one model's curve lies wholly above the other's in this sample, or where they cross."""
        return dominance(self._binary(first), self._binary(second))

    def sample_size(
        self, first: str, second: str, *, power: float = 0.8, alpha: float = 0.05, alternative: str = "two-sided"
    ) -> SampleSize:
        """How many rows like these would show this difference in ROC AUC (Obuchowski and McClish 1997)."""
        return self._study(first, second).sample_size(power, alpha, alternative)

    def power(
        self,
        first: str,
        second: str,
        *,
        positives: float | None = None,
        alpha: float = 0.05,
        alternative: str = "two-sided",
    ) -> float:
        """The chance that a study with this many `positives`, by default as here, would show this difference."""
        positives = self._binary(first).observations[0] if positives is None else positives
        return self._study(first, second).power(positives, alpha, alternative)

    def table(self, level: float = 0.95) -> "pl.DataFrame":
        """A Polars frame with a row for each model: both areas and their intervals."""
        import polars as pl

        return pl.DataFrame({"model": list(self), **tabulate("model", self, areas(), IntervalOptions(level)).ends()})

    def blocks(self) -> list[Block]:
        return self.differences().blocks()

    def to_dict(self) -> dict[str, Any]:
        """The summary as `rocpr compare --json` prints it."""
        return self.differences().to_dict()

    def estimand(self, name: str, asked: Asked) -> Estimand:
        estimand = self._named(name).estimand(*asked)
        if not isinstance(thresholds := asked.params.get("threshold"), Mapping):
            return estimand
        title = estimand.metric.display.removesuffix(str(thresholds[name])) + "each model's threshold"
        terms = [term._replace(metric=term.metric._replace(display=title)) for term in estimand.terms]
        return estimand._replace(terms=terms)

    def contrast(self, asked: Asked, how: IntervalOptions) -> Contrast:
        estimands = {name: self.estimand(name, asked) for name in self}
        first = next(iter(estimands.values()))
        if reason := first.too_few():
            return Contrast(first.metric, [], reason=reason)
        pairs = self._pairs(asked, how)
        # The joint test needs variation in every difference, and a pair's note says where there is none.
        is_testable = len(self) > 2 and all(pair.difference.se or not pair.difference.value for pair in pairs)
        joint = differences.joint(list(estimands.values()), how) if is_testable else None
        values = {name: each.value() for name, each in estimands.items()}
        is_shown = not self.has_folds and Asked(first.metric.name, asked.params) in areas(asked.params)
        return Contrast(first.metric, pairs, joint, None, values, first.caution(), is_shown)

    def contrast_blocks(self, contrasts: Sequence[Contrast]) -> list[Block]:
        return [*(block for contrast in contrasts for block in contrast.blocks()), str(self._dominance() or "")]

    def _dominance(self) -> Dominance | None:
        is_pair = len(self) == 2 and not self.first.has_classes and not self.has_folds
        return self.dominance(*self) if is_pair else None

    def _in_slices(self, asked: Asked, how: IntervalOptions) -> SlicedContrast:
        found: list[tuple[Hashable, Pairing]] = []
        too_few, refusals = [], []
        for key, models in self.groups.items():
            estimand = models.estimand(next(iter(models)), asked)
            if estimand.too_few() or estimand.caution():
                too_few.append(repr(label_of(key)))
                continue
            try:
                found += [(key, pair) for pair in models._pairs(asked, how)]
            except InputError as reason:
                refusals.append(f"In {label_of(key)!r}, {reason}")
        pairs = adjusted([(pair.first, pair.second) for _, pair in found], [pair.difference for _, pair in found])
        said = [f"Too few rows of a class for a test that can be trusted: {listing(too_few)}."] * bool(too_few)
        own = [(key, pair) for (key, _), pair in zip(found, pairs, strict=True)]
        metric = self.estimand(next(iter(self)), asked).metric
        return SlicedContrast(
            metric._replace(over=("mean of folds",)) if self.has_folds else metric, own, " ".join(said + refusals)
        )

    def _pairs(self, asked: Asked, how: IntervalOptions) -> list[Pairing]:
        names = [(later, earlier) for earlier, later in combinations(self, 2)]
        return adjusted(names, [self._difference(*pair, asked, how) for pair in names])

    def _named(self, name: str) -> Member:
        if name not in self.members:
            raise unknown("model", name, self.members)
        return self[name]

    def _binary(self, name: str) -> Evaluation:
        member: object = self._named(name)
        if not isinstance(member, Evaluation):
            raise InputError("this is for one curve a model, and these models have a curve for each class or fold.")
        return member

    def _difference(self, first: str, second: str, asked: Asked, how: IntervalOptions) -> Difference:
        return differences.paired(self.estimand(first, asked), self.estimand(second, asked), how)

    def _study(self, first: str, second: str) -> Study:
        positives, negatives = self._binary(first).observations
        gap = self._difference(first, second, Asked("roc_auc", {}), IntervalOptions())
        # Under the null, both curves are taken to vary as the first does.
        null_variance = 2 * (self.covariance(first, first) - self.covariance(first, second))
        if gap.value == 0 or gap.se == 0:
            raise InputError("these models do not differ in a way that varies, so no study can be planned from them.")
        null_variance = null_variance if null_variance > 0 else gap.se**2
        return Study(gap.value, positives * null_variance, positives * gap.se**2, negatives / positives)
