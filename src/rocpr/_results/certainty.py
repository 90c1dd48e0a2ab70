"""An evaluation's methods for how sure its figures are."""

from typing import Any, Literal, Unpack

from rocpr._base.errors import InputError, warn
from rocpr._base.types import Difference, Estimate, SkillTest
from rocpr._inference import bands, differences, engine, planning, skill
from rocpr._inference.bands import Band
from rocpr._inference.differences import HowToTest
from rocpr._inference.engine import RESAMPLES, Method
from rocpr._inference.estimand import Estimand
from rocpr._inference.planning import Binormal
from rocpr._metrics import registry
from rocpr._metrics.registry import Metric, MetricParams
from rocpr._results.core import Core
from rocpr._results.same_cases import refuse_same_cases


class Certainty(Core):
    """Intervals, tests and bands."""

    def figure(self, figure: str, **where: Unpack[MetricParams]) -> Metric:
        """What a figure's name and options stand for."""
        return registry.metric(figure, **where)

    def options_of(self, figure: str) -> set[str]:
        """Which options narrow this figure down."""
        return registry.options_of(registry.canonical(figure))

    def estimand(self, figure: str, **where: Unpack[MetricParams]) -> Estimand:
        """A figure, as paired inference takes it."""
        return Estimand.of(self.sample, registry.metric(figure, **where))

    def value(self, figure: str, **where: Unpack[MetricParams]) -> float:
        """Any area or measure by name, as `interval` takes it."""
        return float(registry.metric(figure, **where).value(self.count_table))

    def interval(
        self,
        figure: str = "roc_auc",
        *,
        method: Method | None = None,
        level: float = 0.95,
        resamples: int = RESAMPLES,
        stratified: bool = True,
        seed: int = 0,
        **where: Unpack[MetricParams],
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
        return engine.interval(
            self.sample,
            registry.metric(figure, **where),
            method=method,
            level=level,
            resamples=resamples,
            stratified=stratified,
            seed=seed,
        )

    def estimate(self, figure: str = "roc_auc", **options: Any) -> Estimate:
        """As `interval`, but it never warns, and where there can be no interval gives the value and the reason."""
        where = {key: options.pop(key) for key in list(options) if key in MetricParams.__annotations__}
        return engine.or_reason(self.sample, registry.metric(figure, **where), **options)

    def skill_test(
        self, figure: str = "roc_auc", *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
    ) -> SkillTest:
        """A one-sided test that either headline area beats no skill, with the range that random scores give."""
        return skill.against_chance(self.sample, registry.metric(figure), level, resamples, seed)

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
        return bands.band(self.sample, kind, x, simultaneous, level, resamples, seed)

    def binormal(self) -> Binormal:
        """A smooth ROC curve, fitted by least squares on the probit scale."""
        return planning.binormal(self.count_table)

    def unpaired_difference(self, other: "Certainty", figure: str = "roc_auc", **options: Any) -> Difference:
        """This minus `other`, which must come from separate rows, by Welch's t.

        Takes the options of `Comparison.difference`; `method="wald"` uses the normal distribution.
        """
        if (
            self.sample.rows is not None
            and other.sample.rows is not None
            and self.sample.rows.overlaps(other.sample.rows)
        ):
            raise InputError(
                "these samples share rows or clusters, so they are not separate. Keep each cluster in one sample; "
                "or, for models on the same rows, compare them as such, so that the test is paired."
            )
        refuse_same_cases(self, other)
        test = {key: options.pop(key) for key in list(options) if key in HowToTest.__annotations__}
        result = differences.unpaired(self.sample, other.sample, registry.metric(figure, **options), **test)
        if result.note:
            warn(f"{self.name!r} against {other.name!r}: {result.note}.")
        return result
