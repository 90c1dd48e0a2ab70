"""How to make an interval, and how to test a difference."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

from rocpr._base.errors import InputError, option, unknown
from rocpr._inference.bootstrap import check_draws
from rocpr._inputs.masses import check_share
from rocpr._metrics.registry import Metric, MetricParams, only

Method = Literal["adjusted-logit", "logit", "delong", "wald", "wilson", "exact", "jeffreys", "bootstrap", "bca"]
Alternative = Literal["two-sided", "greater", "less"]
RESAMPLES = 2000


class EstimateKeywords(MetricParams, total=False):
    """What narrows a metric down, and how to make its interval; see `Evaluation.interval`."""

    method: Method | None
    level: float
    resamples: int
    stratified: bool
    seed: int


class TestKeywords(EstimateKeywords, total=False):
    """Also how to test a difference; see `Comparison.difference`."""

    alternative: Alternative | None
    margin: float | None


@dataclass(frozen=True)
class IntervalOptions:
    """See `Evaluation.interval` and, for the last two, `Comparison.difference`."""

    level: float = 0.95
    method: Method | None = None
    resamples: int = RESAMPLES
    seed: int = 0
    stratified: bool = True
    alternative: Alternative | None = None
    margin: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", check_share(self.level, "level", 0.95))
        check_draws(self.resamples, self.seed)

    def method_among(self, known: tuple[str, ...], default: str) -> str:
        named: str = self.method or default
        method = {"percentile": "bootstrap", "clopper-pearson": "exact"}.get(named, named)
        if method not in known:
            raise unknown("method", method, known)
        return method

    def hypothesis(self, metric: Metric) -> tuple[Alternative, float]:
        """The alternative, and the difference under the null. A margin asks whether the first is not worse by it."""
        alternative, margin = self.alternative, self.margin
        if alternative is not None and alternative not in get_args(Alternative):
            raise unknown("alternative", alternative, get_args(Alternative))
        if margin is None:
            return alternative or "two-sided", 0.0
        if not isinstance(margin, Real) or not 0 <= margin < math.inf:
            raise InputError(f"a margin must be zero or more, as in {option('margin', 0.01)}, but is {margin!r}.")
        if alternative == "two-sided":
            raise InputError(f"a test against a margin is one-sided. Leave out {option('alternative')}.")
        if metric.better is None:
            raise InputError(f"{metric.title} is neither better high nor better low, so a margin has no direction.")
        if metric.better == "higher":
            return alternative or "greater", -float(margin) + 0.0
        return alternative or "less", float(margin)


def split(keywords: EstimateKeywords) -> tuple[IntervalOptions, MetricParams]:
    """How to estimate or test, and what is left to narrow the metric down."""
    own = keywords.keys() & {each.name for each in fields(IntervalOptions)}
    how: dict[str, Any] = {name: value for name, value in keywords.items() if name in own}
    return IntervalOptions(**how), only(keywords, keywords.keys() - own)


def not_resampled(keywords: EstimateKeywords, is_resampled: bool) -> list[str]:
    """A note, if `resamples` was given in vain."""
    if is_resampled or "resamples" not in keywords:
        return []
    cure = f"For the bootstrap, add {option('method', 'bootstrap')}."
    return [f"Nothing here was resampled, so {option('resamples')} had no effect. {cure}"]
