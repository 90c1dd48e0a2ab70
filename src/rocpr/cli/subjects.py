"""What a command is about: one or more models, perhaps by slice, fold or class."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cyclopts import Group, Parameter

from rocpr._base.errors import InputError, listing

if TYPE_CHECKING:
    from rocpr._inputs.slices import Slices
    from rocpr._io.request import Request
    from rocpr._results.evaluation import Evaluation


@Parameter(name="*", group=Group("Slices, folds and classes", sort_key=8))
@dataclass(frozen=True, kw_only=True)
class Breakdown:
    by: list[str] | None = None
    """A column to slice the rows by. Repeat it for several."""
    period: Literal["day", "week", "month"] | None = None
    """How to group a --by column of dates. The default is by day."""
    fold: str | None = None
    """A column that says which fold of a cross-validation each row was scored in."""
    score_prefix: list[str] | None = None
    """Instead of --score: the start of the columns that hold a score for each class, such as p_ for p_cat."""
    label_prefix: str | None = None
    """Instead of --label, where a row can have several classes: the start of their 0/1 columns."""


NO_BREAKDOWN = Breakdown()


class Subjects(NamedTuple):
    models: list[Any]
    """An `Evaluation` for each score column, or a `Multiclass` for each prefix."""
    groups: list[Any]
    """With --by or --fold, and two classes: each model's `Groups` or `Folds`."""
    notes: tuple[str, ...]
    inputs: tuple[Path, ...]
    class_slices: "list[dict[Any, Any]]"
    """With --by or --fold, and several classes: each model's `Multiclass` in each slice."""

    @property
    def has_classes(self) -> bool:
        return hasattr(self.models[0], "is_multilabel")

    @property
    def slices(self) -> list[Any]:
        """Each model's results by slice or fold, which may be none."""
        return self.groups or self.class_slices or [{}] * len(self.models)

    def slicing(self, how: Breakdown) -> "Slices":
        """Every slice, whether or not it has figures, or any rows left."""
        from rocpr._inputs.slices import Slices

        slices: Slices = self.groups[0].slices if self.groups else Slices.of(self.models[0].data.rows, how.period)
        return slices

    @property
    def defined(self) -> list[Any]:
        """The slices or folds that have two or more classes."""
        first = self.slices[0]
        return [key for key in first if not self.has_classes or first[key]]

    def by_slice(self) -> dict[Any, list[Any]]:
        """For each `defined` slice, every model's result."""
        return {key: [own[key] for own in self.slices] for key in self.defined}

    def means_of_folds(self) -> list[Any]:
        from rocpr._results.mean_of_folds import MeanOfFolds

        return [each.mean for each in self.groups] or [
            MeanOfFolds(model, {key: own[key] for key in self.defined})
            for model, own in zip(self.models, self.class_slices, strict=True)
        ]

    def undefined(self) -> list[str]:
        """A note on the slices that have no figures, if there are any."""
        left_out = [repr(name) for each in self.groups[:1] for name in each.slices.names if name not in each]
        left_out += [repr(name) for each in self.class_slices[:1] for name, part in each.items() if not part]
        return [f"Left out, for having only one class: {listing(left_out)}."] if left_out else []

    def curves(self) -> "list[tuple[dict[str, Any], Evaluation]]":
        """Every single curve, with what sets it apart: its model, if there are several, its slice and its class."""
        found: list[tuple[dict[str, Any], Evaluation]] = []
        for model, own in zip(self.models, self.slices, strict=True):
            named = {"model": model.name} if len(self.models) > 1 else {}
            is_sliced = self.groups or self.class_slices
            for where, part in [({"group": k}, each) for k, each in own.items()] if is_sliced else [({}, model)]:
                classes = [({"class": k}, each) for k, each in part.items()] if self.has_classes else [({}, part)]
                found += [(named | where | which, ev) for which, ev in classes]
        if not found:
            raise InputError("no slice has both classes, so there is no curve. Slice more coarsely.")
        return found


def title_of(which: dict[str, Any], group: str) -> str:
    """What sets one of `Subjects.curves` apart, in words. `group` is what to call a slice."""
    return ", ".join(f"{group if kind == 'group' else kind} {str(name)!r}" for kind, name in which.items())


def load(request: "Request", how: Breakdown, *, pooled: bool = False) -> Subjects:
    """`pooled` says that classes will have their micro average taken, which needs the most memory."""
    if how.by and how.fold:
        raise InputError("give either --by or --fold. To slice by fold as well, give its column as another --by.")
    if how.period and not how.by:
        raise InputError("--period says how to group a --by column of dates. Add --by, or leave it out.")
    if how.label_prefix is not None and not how.score_prefix:
        raise InputError("--label-prefix needs --score-prefix, for a column of scores for each label.")
    keys = how.by or ([how.fold] if how.fold else [])
    models: list[Any]
    groups, class_slices = [], []
    if how.score_prefix:
        from rocpr._io.classes import class_models
        from rocpr._results.mean_of_folds import warn_of_leaks

        models = class_models(request, how.score_prefix, how.label_prefix, keys, pooled)
        class_slices = [model.slices(how.period) for model in models if keys]
        if how.fold:
            warn_of_leaks(models[0].data.rows)
    elif keys:
        from rocpr._results.folds import Folds
        from rocpr._results.groups import Groups

        rows, by = request.rows(keys), tuple(map(request.source.resolve, keys))
        groups = [(Folds if how.fold else Groups)(rows, name, by, how.period) for name in rows.scores]
        models = [each.overall.warn_if_doubtful() for each in groups]
    else:
        models = request.evaluations()
    return Subjects(models, groups, models[0].notes, request.source.paths, class_slices)
