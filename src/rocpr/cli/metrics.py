"""The options that say which figures a command is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from rocpr._base.errors import InputError, listing, unknown
from rocpr.cli.options import Flag, exact_number
from rocpr.cli.subjects import Subjects

BOTH_AREAS = ("roc_auc", "average_precision")
Resamples = Annotated[int | None, Parameter(help="How many resamples a bootstrap draws. The default is 2,000.")]
NOT_RESAMPLED = "Nothing here was resampled, so --resamples had no effect. For the bootstrap, add --method bootstrap."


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

    def cut(self, subjects: Subjects) -> float | dict[str, float] | None:
        """The one threshold, or each model's own."""
        from rocpr._io.source import match_name

        if not self.threshold or (len(self.threshold) == 1 and "=" not in self.threshold[0]):
            return exact_number(self.threshold[0], "--threshold") if self.threshold else None
        names, own = [model.name for model in subjects.models], {}
        for text in self.threshold:
            typed, equals, value = text.rpartition("=")
            if not equals:
                raise InputError(f"give one --threshold, or name each one's model, as in {names[0]}={text}.")
            if (name := match_name(typed, names, "--threshold")) is None:
                raise unknown("model", typed, names)
            if name in own:
                raise InputError(f"{name!r} has two thresholds. Give it one.")
            own[name] = exact_number(value, "--threshold")
        return own

    def names(self, default: Sequence[str]) -> Sequence[str]:
        """The figures that are named, or else that a range implies, or else the default."""
        implied = ["roc_auc"] * bool(self.fpr or self.tpr) + ["average_precision"] * bool(self.recall)
        names = self.metric or implied or default
        return names if self.metric or self.average != "hand-till" else names[:1]

    def asked(
        self, names: Sequence[str], subjects: Subjects, *, threshold_is_used: bool = False
    ) -> list[tuple[str, dict[str, Any]]]:
        """Each figure with the options that apply to it. An option that applies to none is refused."""
        if self.average and not subjects.has_classes:
            raise InputError("--average is for several classes. Add --score-prefix, or leave it out.")
        ranges = {name: limits for name in ("fpr", "tpr", "recall") if (limits := getattr(self, name))}
        given = ranges | ({} if self.threshold is None else {"threshold": self.cut(subjects)})
        asked: list[tuple[str, dict[str, Any]]] = []
        for name in names:
            where = {key: value for key, value in given.items() if key in subjects.models[0].options_of(name)}
            where |= {"standardize": True} if self.standardize and where.keys() & ranges.keys() else {}
            asked.append((name, where | ({"average": self.average} if self.average else {})))
        used = {key for _, where in asked for key in where} | ({"threshold"} if threshold_is_used else set())
        if unused := [f"--{key}" for key in (*given, *["standardize"] * self.standardize) if key not in used]:
            why = " With classes, accuracy and its like go by each row's highest score." * subjects.has_classes
            raise InputError(
                f"{listing(unused)} applies to none of these figures. Drop it, or add a --metric that takes it.{why}"
            )
        return asked


NO_METRICS = Metrics()
