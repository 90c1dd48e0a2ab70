"""`Comparison`, the object that holds several models on the same rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, Unpack

from rocpr._base.display import Block, Shown, pvalue, signed
from rocpr._base.errors import InputError, unknown, warn
from rocpr._base.types import Difference, JointTest, jsonable
from rocpr._inference import differences, variance
from rocpr._inference.differences import HowToTest
from rocpr._inference.engine import RESAMPLES
from rocpr._inference.estimand import Estimand
from rocpr._inference.planning import SampleSize, Study
from rocpr._inputs.columns import named_columns
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Rows
from rocpr._metrics import registry
from rocpr._results.dominance import Dominance, dominance
from rocpr._results.evaluation import Evaluation
from rocpr._results.folds import Folds
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._results.multiclass import Multiclass, several_models
from rocpr._results.summary import HEADLINES

if TYPE_CHECKING:
    import polars as pl

Member = TypeVar("Member", Evaluation, Multiclass, MeanOfFolds)


class Pairing(NamedTuple):
    first: str
    second: str
    difference: Difference
    adjusted_pvalue: float
    """By Holm's method, over all the pairs."""

    def to_dict(self) -> dict[str, Any]:
        names = {"first": self.first, "second": self.second}
        return names | self.difference.to_dict() | {"adjusted_pvalue": self.adjusted_pvalue}

    def cells(self, *, with_adjusted: bool) -> list[str]:
        """A table's row: the names, the difference, its interval and its p-value."""
        gap = self.difference
        cells = [f"{self.first} - {self.second}", signed(gap.value), gap.span(), pvalue(gap.pvalue)]
        return [*cells, pvalue(self.adjusted_pvalue)] if with_adjusted else cells


def adjusted(names: Sequence[tuple[str, str]], found: Sequence[Difference]) -> list[Pairing]:
    pvalues = differences.holm([each.pvalue for each in found]).tolist()
    return [Pairing(*pair, each, holm) for pair, each, holm in zip(names, found, pvalues, strict=True)]


class Comparison(Mapping[str, Member], Shown, Generic[Member]):
    """Models on the same rows, by name. `rocpr.compare` makes it; print it for a summary.

    A figure is named as for `Evaluation.interval`, and with classes also takes `average=`. A `threshold=` may map
    each model's name to its own.
    """

    def __init__(self, members: Sequence[Member]) -> None:
        if len(members) < 2:
            raise InputError(f"a comparison needs two or more models, but there {'is 1' if members else 'are none'}.")
        self._members: dict[str, Member] = {member.name: member for member in members}

    @staticmethod
    def of(rows: Rows) -> "Comparison[Evaluation]":
        """Compare the models in checked rows, which must be ours to keep."""
        return Comparison([Evaluation.of(rows, name).warn_if_doubtful() for name in rows.scores])

    def __getitem__(self, name: str) -> Member:
        return self._members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(map(repr, self))}>"

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(next(iter(self.values())).notes)

    def difference(self, first: str, second: str, figure: str = "roc_auc", **options: Any) -> Difference:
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
        result = self._difference(first, second, figure, options)
        if result.note:
            warn(f"{first!r} against {second!r}: {result.note}.")
        return result

    def pairs(self, figure: str = "roc_auc", **options: Any) -> list[Pairing]:
        """Each later model minus each earlier one, with Holm's correction. Takes the options of `difference`."""
        names = [(later, earlier) for earlier, later in combinations(self, 2)]
        return adjusted(names, [self._difference(*pair, figure, options) for pair in names])

    def joint_test(
        self, figure: str = "roc_auc", *, resamples: int = RESAMPLES, seed: int = 0, **where: Any
    ) -> JointTest:
        """Test that the figure is the same for all the models."""
        return differences.joint([self.estimand(name, figure, where) for name in self], resamples=resamples, seed=seed)

    def covariance(self, first: str, second: str, figure: str = "roc_auc", **where: Any) -> float:
        """The covariance of two models' figures: for ROC AUC, DeLong's."""
        estimands = [self.estimand(name, figure, where) for name in (first, second)]
        estimands[0].require_enough()
        if not estimands[0].is_analytic:
            raise InputError(f"{estimands[0].metric.display} has no covariance in closed form. Use difference().")
        influences = [estimand.influence() for estimand in estimands]
        return float(variance.covariance(estimands[0].rows, influences, estimands[0].strata)[0, 1])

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

        def row(member: Member) -> dict[str, Any]:
            found = {each.name: member.estimate(each.name, level=level) for each in HEADLINES}
            parts = (("", "value"), ("_low", "low"), ("_high", "high"))
            return {name + end: getattr(each, part) for name, each in found.items() for end, part in parts}

        return pl.DataFrame([{"model": name} | row(member) for name, member in self.items()])

    def blocks(self) -> list[Block]:
        from rocpr._results.contrasts import Contrasts

        return [*Contrasts(self).blocks(), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        """The summary as `rocpr compare --json` prints it."""
        from rocpr._results.contrasts import Contrasts

        return dict(jsonable(Contrasts(self)))

    def estimand(self, name: str, figure: str, where: Mapping[str, Any]) -> Estimand:
        """One model's figure, as inference takes it."""
        estimand = self._named(name).estimand(figure, **registry.for_model(name, where))
        if isinstance(thresholds := where.get("threshold"), Mapping):
            title = estimand.metric.display.replace(f"at {thresholds[name]}", "at each model's threshold")
            return estimand._replace(
                terms=[term._replace(metric=term.metric._replace(display=title)) for term in estimand.terms]
            )
        return estimand

    def _named(self, name: str) -> Member:
        if name not in self._members:
            raise unknown("model", name, self._members)
        return self._members[name]

    def _binary(self, name: str) -> Evaluation:
        member: object = self._named(name)
        if not isinstance(member, Evaluation):
            raise InputError("this is for one curve a model, and these models have a curve for each class or fold.")
        return member

    def _difference(self, first: str, second: str, figure: str, options: Mapping[str, Any]) -> Difference:
        test = {key: value for key, value in options.items() if key in HowToTest.__annotations__}
        where = {key: value for key, value in options.items() if key not in test}
        return differences.paired(self.estimand(first, figure, where), self.estimand(second, figure, where), **test)

    def _study(self, first: str, second: str) -> Study:
        positives, negatives = self._binary(first).observations
        gap = self._difference(first, second, "roc_auc", {})
        # Under the null, both curves are taken to vary as the first does.
        null_variance = 2 * (self.covariance(first, first) - self.covariance(first, second))
        if gap.value == 0 or gap.se == 0:
            raise InputError("these models do not differ in a way that varies, so no study can be planned from them.")
        null_variance = null_variance if null_variance > 0 else gap.se**2
        return Study(gap.value, positives * null_variance, positives * gap.se**2, negatives / positives)


def compare(
    labels: Any,
    models: Any,
    *,
    classes: Sequence[Any] | None = None,
    folds: Any = None,
    lower_is_positive_for: str | Sequence[str] = (),
    **options: Unpack[RowKeywords],
) -> Comparison[Any]:
    """Evaluate several models on the same rows, so that their differences can be tested.

    `models` maps each name to its scores. It may also be a frame of score columns, or a list of column names in
    `data=`. With `classes`, each model has a column for each class, as for `rocpr.evaluate_classes`. Takes the
    options of `rocpr.evaluate`; with `missing="drop"`, all are judged on the rows that all have.

    With each row's fold as `folds`, figures are means over the folds. `lower_is_positive_for` names the models for
    which lower scores mean positive, if they differ in that.
    """
    if isinstance(models, list | tuple) and all(isinstance(name, str) for name in models):
        if len(set(models)) < len(models):
            raise InputError("a model is named twice. Name each once.")
        models = {name: name for name in models}
    if (named := named_columns(models)) is None:
        raise InputError('name the models, as in {"old": old_scores, "new": new_scores}.')
    named = {str(name): scores for name, scores in named.items()}
    keys = () if folds is None else (folds,)
    if classes is not None or any(
        len(getattr(scores, "shape", ())) == 2 and scores.shape[1] > 2 for scores in named.values()
    ):
        if lower_is_positive_for:
            raise InputError(
                "several classes have one direction for all scores. Use lower_is_positive=True, or negate."
            )
        members = several_models(labels, named, classes, RowOptions.of(options), keys)
        return Comparison([each.mean_of_folds() for each in members]) if keys else Comparison(members)
    rows = prepare(labels, named, RowOptions.of(options), keys=keys).owned().turned_for(lower_is_positive_for)
    if not keys:
        return Comparison.of(rows)
    means = [Folds(rows, name, ("fold",)).mean for name in named]
    for mean in means:
        mean.pooled.warn_if_doubtful()
    return Comparison(means)
