"""An evaluation's methods for how sure its figures are."""

from typing import Any, Literal, Unpack

from rocpr.errors import InputError, warn
from rocpr.evaluation.core import Core
from rocpr.evaluation.same_cases import refuse_same_cases
from rocpr.inference import bands, differences, figures, intervals, planning, skill
from rocpr.inference.bands import Band
from rocpr.inference.blends import Blend
from rocpr.inference.differences import HowToTest
from rocpr.inference.figures import Figure, Where
from rocpr.inference.intervals import RESAMPLES, Method
from rocpr.inference.planning import Binormal
from rocpr.results import Difference, Estimate, SkillTest


class Certainty(Core):
    """Intervals, tests and bands."""

    def figure(self, figure: str, **where: Unpack[Where]) -> Figure:
        """What a figure's name and options stand for."""
        return figures.figure(figure, **where)

    def options_of(self, figure: str) -> set[str]:
        """Which options narrow this figure down."""
        return figures.options_of(figures.canonical(figure))

    def blend(self, figure: str, **where: Unpack[Where]) -> Blend:
        """A figure, as paired inference takes it."""
        return Blend.of(self.model, figures.figure(figure, **where))

    def value(self, figure: str, **where: Unpack[Where]) -> float:
        """Any area or measure by name, as `interval` takes it."""
        return float(figures.figure(figure, **where).value(self.count_table))

    def interval(
        self,
        figure: str = "roc_auc",
        *,
        method: Method | None = None,
        level: float = 0.95,
        resamples: int = RESAMPLES,
        stratified: bool = True,
        seed: int = 0,
        **where: Unpack[Where],
    ) -> Estimate:
        """A confidence interval that allows for weights, counts, a stated prevalence and clusters.

        Args:
            figure: An area, such as "roc_auc" or "average_precision", or any measure with `threshold=`.
            method: By default "adjusted-logit" for areas, "wilson" for proportions and "jeffreys" for other
                measures. Also "logit", "delong" (the plain interval), "exact", "bootstrap" and "bca".
            level: How often such an interval holds the population's value.
            resamples: How many resamples the bootstrap draws.
            stratified: Keep the balance of the classes as observed. If False, the bootstrap varies it too.
            seed: Fixes the random draws.
            where: `threshold=`, `at={"specificity": 0.9}`, or for partial areas `fpr=`, `tpr=`, `recall=` and
                `standardize=`.

        >>> import rocpr
        >>> ev = rocpr.evaluate([0, 1, 0, 0, 1, 1, 0, 1], [12, 34, 46, 21, 58, 93, 71, 82])
        >>> print(ev.interval("recall", threshold=50))
        0.750 (95% interval 0.301 to 0.954, wilson)
        """
        return intervals.interval(
            self.model,
            figures.figure(figure, **where),
            method=method,
            level=level,
            resamples=resamples,
            stratified=stratified,
            seed=seed,
        )

    def estimate(self, figure: str = "roc_auc", **options: Any) -> Estimate:
        """As `interval`, but it never warns, and where there can be no interval gives the value and the reason."""
        where = {key: options.pop(key) for key in list(options) if key in Where.__annotations__}
        return intervals.or_reason(self.model, figures.figure(figure, **where), **options)

    def skill_test(
        self, figure: str = "roc_auc", *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
    ) -> SkillTest:
        """A one-sided test that either headline area beats no skill, with the range that random scores give."""
        return skill.against_chance(self.model, figures.figure(figure), level, resamples, seed)

    def band(
        self,
        kind: Literal["roc", "pr"] = "roc",
        *,
        simultaneous: bool = False,
        x: Any = None,
        level: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> Band:
        """A confidence band at the rates in `x`, by default 0.01 to 0.99: for each alone, or for all at once."""
        return bands.band(self.model, kind, x, simultaneous, level, resamples, seed)

    def binormal(self) -> Binormal:
        """A smooth ROC curve, fitted by least squares on the probit scale."""
        return planning.binormal(self.count_table)

    def unpaired_difference(self, other: "Certainty", figure: str = "roc_auc", **options: Any) -> Difference:
        """This minus `other`, which must come from separate rows, by Welch's t.

        Takes the options of `Comparison.difference`; `method="wald"` uses the normal distribution.
        """
        if self.sample is not None and other.sample is not None and self.sample.overlaps(other.sample):
            raise InputError(
                "these samples share rows or clusters, so they are not separate. Keep each cluster in one sample; "
                "or, for models on the same rows, compare them as such, so that the test is paired."
            )
        refuse_same_cases(self, other)
        test = {key: options.pop(key) for key in list(options) if key in HowToTest.__annotations__}
        result = differences.unpaired(self.model, other.model, figures.figure(figure, **options), **test)
        if result.note:
            warn(f"{self.name!r} against {other.name!r}: {result.note}.")
        return result
