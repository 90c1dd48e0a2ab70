"""The options that say which figures a command is about."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from cyclopts import Group, Parameter

from rocpr._base.errors import InputError, unknown
from rocpr.cli.options import Flag, exact_number

if TYPE_CHECKING:
    from rocpr._inference.options import EstimateKeywords, Method
    from rocpr._metrics.registry import MetricParams

Resamples = Annotated[int | None, Parameter(help="How many resamples a bootstrap draws. The default is 2,000.")]


@Parameter(name="*", group=Group("Figures", sort_key=7))
@dataclass(frozen=True, kw_only=True)
class Metrics:
    metric: list[str] | None = None
    """An area, such as roc_auc or average_precision, or a measure at --threshold, such as recall."""
    threshold: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """Flag rows from this score up. For each model's own, repeat it, as in --threshold old=0.5 --threshold new=0.3."""
    fpr: tuple[float, float] | None = None
    """For a partial ROC area: a range of the false positive rate, such as 0 0.1."""
    tpr: tuple[float, float] | None = None
    """For a partial ROC area: a range of sensitivity, such as 0.9 1."""
    recall: tuple[float, float] | None = None
    """For a partial average precision: a range of recall."""
    standardize: Flag = False
    """Rescale a partial area so that perfect is 1."""
    average: Literal["macro", "weighted", "micro", "hand-till"] | None = None
    """With --score-prefix: how to average over the classes. The default is macro."""

    def params(self, models: Iterable[str]) -> "MetricParams":
        given: Any = {name: value for name, value in vars(self).items() if value and name != "metric"}
        return cast(
            "MetricParams", given | ({"threshold": _cut(self.threshold, list(models))} if self.threshold else {})
        )

    def keywords(
        self, models: Iterable[str], method: "Method | None", level: float, resamples: int | None, seed: int
    ) -> "EstimateKeywords":
        how = {"method": method, "level": level, "seed": seed} | ({} if resamples is None else {"resamples": resamples})
        return cast("EstimateKeywords", {**self.params(models), **how})


NO_METRICS = Metrics()


def _cut(texts: list[str], names: list[str]) -> float | dict[str, float]:
    """The one threshold, or each model's own."""
    from rocpr._io.source import match_name

    if len(texts) == 1 and "=" not in texts[0]:
        return exact_number(texts[0], "--threshold")
    own = {}
    for text in texts:
        typed, equals, value = text.rpartition("=")
        if not equals:
            raise InputError(f"give one --threshold, or name each one's model, as in {names[0]}={text}.")
        if (name := match_name(typed, names, "--threshold")) is None:
            raise unknown("model", typed, names)
        if name in own:
            raise InputError(f"{name!r} has two thresholds. Give it one.")
        own[name] = exact_number(value, "--threshold")
    return own
