"""A gate for pipelines: whether a model meets requirements, and is not worse than a baseline."""

import math
import operator
import re
from typing import NamedTuple

from rocpr._base.display import count, number, percent, signed
from rocpr._base.errors import InputError, option
from rocpr._base.types import Difference
from rocpr._inference import differences
from rocpr._inference.estimand import Estimand
from rocpr._inference.options import Alternative, IntervalOptions
from rocpr._inference.variance import critical_value
from rocpr._metrics import registry
from rocpr._metrics.registry import Metric, MetricParams
from rocpr._render.printout import Record
from rocpr._results.comparison import Comparison
from rocpr._results.judged import Asked, Judged

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_REQUIREMENT = re.compile(r"\s*(?P<name>[\w+\-.]+?)(?:\.(?P<end>low|high))?\s*(?P<relation>[<>]=?)\s*(?P<limit>\S+)\s*")


class Verdict(NamedTuple):
    passed: bool
    reason: str
    details: Record

    def to_dict(self) -> Record:
        return {"passed": self.passed, "reason": self.reason, **self.details}


class Requirement(NamedTuple):
    """Such as `roc_auc>=0.8`; or `roc_auc.low>=0.8`, for the one-sided confidence bound."""

    name: str
    end: str | None
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = _REQUIREMENT.fullmatch(text)
        try:
            limit = float(match["limit"]) if match else math.nan
        except ValueError:
            limit = math.nan
        if not match or math.isnan(limit):
            raise InputError(
                f"cannot read the requirement {text!r}. Write it like 'roc_auc>=0.8' or 'recall.low>=0.7', "
                "in quotes, so that the shell leaves the > alone."
            )
        registry.canonical(match["name"])  # refuses a misspelt name before any file is read
        return cls(match["name"], match["end"], match["relation"], limit)

    def __str__(self) -> str:
        return f"{self.name}{f'.{self.end}' if self.end else ''} {self.relation} {self.limit}"

    def judge(self, model: Judged, params: MetricParams, confidence: float, seed: int) -> Verdict:
        """An undefined value meets no requirement."""
        metric = model.metric(self.name, params)
        if self.end is None:
            return self.verdict(model.name, metric, model.value(self.name, **params), confidence)
        estimate = model.estimate(self.name, level=2 * confidence - 1, seed=seed, **params)
        bound = getattr(estimate, self.end)
        return self.verdict(model.name, metric, bound, confidence, estimate.note if math.isnan(bound) else "")

    def verdict(self, name: str, metric: Metric, value: float, confidence: float, why_undefined: str = "") -> Verdict:
        """On a `value` of the metric, or of its bound."""
        title, (floor, top) = metric.title, metric.bounds
        if not floor <= self.limit <= top:
            raise InputError(
                f"{title} lies from {floor:g} to {top:g}, so it cannot be held to {self.limit:g}. Correct the limit."
            )
        if self.end is not None:
            title = f"The {percent(confidence)} {'lower' if self.end == 'low' else 'upper'} bound of {title}"
        holds = _RELATIONS[self.relation]
        passed = bool(holds(value, self.limit))
        # Enough digits that the figure as printed gives the same verdict.
        digits = next((k for k in range(3, 17) if bool(holds(round(value, k), self.limit)) == passed), 17)
        claim = f"{'meets' if passed else 'misses'} {self.relation} {self.limit}"
        shown = number(value, digits) + f" ({why_undefined})" * bool(why_undefined)
        details: Record = {"metric": metric.name, "bound": self.end, "value": value}
        details |= {"relation": self.relation, "limit": self.limit}
        return Verdict(passed, f"{title} of {name!r} is {shown}, which {claim}", details)


def against_baseline(
    comparison: Comparison[Judged], asked: Asked, margin: float, confidence: float, strict: bool, among: int, seed: int
) -> Verdict:
    """Fail if the first model is shown to be worse than the second by more than `margin`; or, if `strict`,
    unless it is shown not to be. Also fail if the rows are too few to rule out a gross loss.

    Any one of `among` such tests could fail a good model by chance, so without `strict` they share the risk.
    """
    names = list(comparison)
    new, baseline = (comparison.estimand(name, asked) for name in names)
    not_worse, null = IntervalOptions(margin=margin).hypothesis(new.metric)
    worse: Alternative = "less" if not_worse == "greater" else "greater"
    side = not_worse if strict else worse
    level = confidence if strict or among == 1 else 1 - (1 - confidence) / among
    gap = differences.paired(new, baseline, IntervalOptions(level, seed=seed, alternative=side, margin=margin))
    bound = gap.low if side == "greater" else gap.high
    passed = bound >= null if not_worse == "greater" else bound <= null
    claims = {
        (False, True): "is not shown to be worse than",
        (False, False): "is worse than",
        (True, True): "is shown to be no worse than",
        (True, False): "may be worse than",
    }
    ours, theirs = new.value(), baseline.value()
    by = f" by more than {margin:g}" if margin else ""
    figures_are = f"{new.metric.title} is {number(ours)} against {number(theirs)}"
    details: Record = {"metric": new.metric.name, "value": ours, "baseline": theirs, "margin": margin}
    details |= {"strict": strict, "difference": gap}
    if passed and (lack := _lack_of_data(new, baseline, gap, margin, confidence, seed)):
        reason = f"there is too little data to tell whether {names[0]!r} is worse than {names[1]!r}: {figures_are}"
        return Verdict(False, f"{reason}, {lack}", details | {"too_little_data": True})
    limit = f"at {'least' if side == 'greater' else 'most'} {signed(bound)} with {percent(level)} confidence"
    reason = f"{names[0]!r} {claims[strict, passed]} {names[1]!r}{by}: {figures_are}"
    reason += f", a difference of {signed(gap.value)} and {limit}"
    reason += f" ({caution[0].lower()}{caution[1:-1]})" if (caution := new.caution()) else ""
    return Verdict(passed, reason, details)


def _lack_of_data(
    new: Estimand, baseline: Estimand, gap: Difference, margin: float, confidence: float, seed: int
) -> str:
    """Why the rows do not rule out losing half of the baseline's lead over no skill, or the margin if that is more."""
    # A model that is blind to half of a class shows none of that in n rows with chance 2^-n, and no variance can tell.
    if 0.5 ** (rows := new.effective_rows()) > 1 - confidence:
        needed = math.ceil(-math.log2(1 - confidence))
        return f"which rests on {count(rows)} of the rarer class, and it takes at least {needed}"
    sign = 1 if new.metric.better == "higher" else -1
    half = sign * (baseline.value() - baseline.no_skill()) / 2
    if gap.se:
        worst = sign * gap.value - critical_value(2 * confidence - 1, gap.degrees_of_freedom) * gap.se
    else:
        both = differences.paired(new, baseline, IntervalOptions(2 * confidence - 1, seed=seed))
        worst = min(sign * both.low, sign * both.high)
    if -worst <= (half if half > margin else margin):
        return ""
    loss = f"{number(half)}, half of the baseline's lead over no skill" if half > margin else f"{margin:g}, the margin"
    loss += f" (state the loss that you accept as {option('margin')})" * (half <= margin == 0)
    return f"and with {percent(confidence)} confidence the loss may be {number(-worst)}, which is over {loss}"
