"""An evaluation's methods for how sure its metrics are."""

from typing import Literal, Unpack

from numpy.typing import ArrayLike

from rocpr._base.errors import InputError, warn
from rocpr._base.types import Difference, SkillTest
from rocpr._inference import bands, differences, planning, skill
from rocpr._inference.bands import Band
from rocpr._inference.estimand import Estimand, Term
from rocpr._inference.options import RESAMPLES, TestKeywords, split
from rocpr._inference.planning import Binormal
from rocpr._inputs.rows import Rows
from rocpr._metrics import registry
from rocpr._metrics.registry import Metric, MetricParams
from rocpr._results.core import Core
from rocpr._results.judged import Judged
from rocpr._results.same_cases import refuse_same_cases


class Certainty(Core, Judged):
    """Intervals, tests and bands."""

    def metric(self, name: str, params: MetricParams) -> Metric:
        return registry.metric(name, params, self.name)

    def estimand(self, name: str, params: MetricParams) -> Estimand:
        return Estimand([Term(self.sample, self.metric(name, params))])

    def value(self, figure: str, **where: Unpack[MetricParams]) -> float:
        return float(self.metric(figure, where).value(self.count_table))

    def checked_rows(self) -> Rows | None:
        return self.sample.rows

    def sizes(self) -> tuple[float, float, float]:
        return self.rows, self.positives, self.negatives

    def skill_test(
        self, figure: str = "roc_auc", *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
    ) -> SkillTest:
        """A one-sided test that either headline area beats no skill, with the range that random scores give."""
        return skill.against_chance(self.sample, self.metric(figure, {}), level, resamples, seed)

    def band(
        self,
        kind: Literal["roc", "pr"] = "roc",
        *,
        simultaneous: bool = False,
        x: ArrayLike | None = None,
        level: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> Band:
        """A confidence band at the rates in `x`, by default 0.01 to 0.99: for each alone, or for all at once."""
        return bands.band(self.sample, kind, x, simultaneous, level, resamples, seed)

    def binormal(self) -> Binormal:
        """A smooth ROC curve, fitted by least squares on the probit scale."""
        return planning.binormal(self.count_table)

    def unpaired_difference(
        self, other: "Certainty", figure: str = "roc_auc", **options: Unpack[TestKeywords]
    ) -> Difference:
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
        how, params = split(options)
        result = differences.unpaired(self.estimand(figure, params), other.estimand(figure, params), how)
        if result.note:
            warn(f"{self.name!r} against {other.name!r}: {result.note}.")
        return result
