"""An evaluation's methods for how sure its figures are."""

from typing import Unpack

from rocpr.evaluation.core import Core
from rocpr.inference import figures, intervals
from rocpr.inference.figures import Where
from rocpr.inference.intervals import RESAMPLES, Method
from rocpr.inference.variance import Model
from rocpr.results import Estimate, cached


class Certainty(Core):
    """Intervals, tests and bands."""

    @cached
    def model(self) -> Model:
        """The table and the rows, as inference takes them."""
        return Model(self.count_table, self.sample, self.name)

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
