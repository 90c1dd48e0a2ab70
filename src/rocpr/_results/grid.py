"""`ResultGrid`: results by model, by slice or fold, and by class. Pictures, pages and commands all read this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, cast

from rocpr._base.display import Block
from rocpr._base.errors import InputError, listing
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import MetricParams
from rocpr._render.estimates import Estimates
from rocpr._results.evaluation import Evaluation
from rocpr._results.judged import Asked, Judged, Keys, Result
from rocpr._results.mean_of_folds import Folded, MeanOfFolds
from rocpr._results.sliced import Member, Sliced
from rocpr._results.summary import Summary

if TYPE_CHECKING:
    from rocpr._results.multiclass import Averages

OneModel = Judged | Sliced[Judged]
Results = Result | Mapping[Any, object] | Sequence[object]
"""Any result, or a list or mapping of them."""


class Curve(NamedTuple):
    keys: Keys
    evaluation: Evaluation

    def title(self, group: str) -> str:
        """What sets it apart, in words. `group` is what to call a slice."""
        return ", ".join(f"{group if kind == 'group' else kind} {str(name)!r}" for kind, name in self.keys.items())


class ResultGrid(Mapping[str, Member], Result, Generic[Member]):
    """Each model's result on all rows, by name. `rocpr.read_grid` makes it; `estimates` has all that it holds."""

    is_paired = True
    """Whether the models share their rows."""
    from_confidence = False
    """Whether the scores were worked out from confidence in a predicted class."""

    def __init__(self, members: Sequence[OneModel] | Mapping[str, OneModel]) -> None:
        self.members = dict(members) if isinstance(members, Mapping) else {each.name: each for each in members}

    @staticmethod
    def of(result: object) -> "ResultGrid[Judged]":
        if isinstance(result, ResultGrid):
            return result
        if isinstance(result, Mapping) and not isinstance(result, Result):
            named = [(label_of(key), each) for key, each in result.items()]
        else:
            given = result if isinstance(result, list | tuple) else [result]
            named = [(str(getattr(each, "name", place)), each) for place, each in enumerate(given, 1)]
        members: dict[str, OneModel] = {}
        for name, each in named:
            if isinstance(each, Mapping) and not isinstance(each, Judged | Sliced):
                each = Sliced(name, dict(ResultGrid.of(each).items()) if each else {})
            if not isinstance(each, Judged | Sliced):
                raise InputError(
                    f"this needs a result, not a value of type {type(each).__name__}. "
                    "Pass what rocpr.evaluate, compare, evaluate_groups, evaluate_folds or evaluate_classes returns."
                )
            members[f"{name} ({len(members) + 1})" if name in members else name] = each
        if not members:
            raise InputError("there is no curve to draw. Give a model, or slices of which one has both classes.")
        grid = ResultGrid[Judged](members)
        grid.is_paired = len(members) == 1
        return grid

    def __getitem__(self, name: str) -> Member:
        member = self.members[name]
        return cast("Member", member.whole if isinstance(member, Sliced) else member)

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(map(repr, self))}>"

    @property
    def pooled(self) -> dict[str, Judged]:
        # Each model on all its rows together, even where it has folds.
        both = self.members.items()
        return {name: (each.overall if isinstance(each, Sliced) else each).pooled for name, each in both}

    @property
    def first(self) -> Judged:
        return next(iter(self.pooled.values()))

    @property
    def parts(self) -> dict[str, Sliced[Judged]]:
        # Each model's slices, or else its folds, as far as it has any.
        found = {name: each.folded if isinstance(each, MeanOfFolds) else each for name, each in self.members.items()}
        return {name: each for name, each in found.items() if isinstance(each, Sliced)}

    @property
    def slices(self) -> dict[str, Sliced[Judged]]:
        return {name: each for name, each in self.parts.items() if not isinstance(each, Folded)}

    @property
    def has_folds(self) -> bool:
        return any(isinstance(each, Folded) or each.unfolded is not None for each in self.parts.values())

    def tested(self) -> list[Judged]:
        # As its values, but folds that are too few for a mean are refused rather than pooled.
        return [each.mean if isinstance(each, Folded) else self[name] for name, each in self.members.items()]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.first.notes

    def left_out(self) -> list[str]:
        return next((each.left_out() for each in self.parts.values()), [])

    def notes_within(self) -> list[str]:
        notes = [note for each in self.members.values() if isinstance(each, Judged) for note in each.notes]
        for each in self.parts.values():
            absent = each.undefined()
            notes += [*each.notes_within(), *([f"No curve for {listing(absent)}: {each.lack}."] if absent else [])]
        return list(dict.fromkeys(notes))

    def curves(self) -> list[Curve]:
        found = [
            Curve(({"model": name} if len(self) > 1 else {}) | keys, cast("Evaluation", curve))
            for name, member in self.members.items()
            for keys, curve in member.curves()
        ]
        if not found:
            raise InputError("no slice has both classes, so there is no curve. Slice more coarsely.")
        return found

    def summary(self, params: MetricParams, level: float = 0.95) -> "Summary | Averages":
        models: list[Any] = list(self.pooled.values())
        if not self.first.has_classes:
            return Summary(models, params, level)
        from rocpr._results.multiclass import Averages

        return Averages(models, params, level)

    def ask(self, names: Sequence[str], params: MetricParams, also_used: Sequence[str] = ()) -> list[Asked]:
        return next(iter(self.members.values())).ask(names, params, also_used)

    def tables(self, asked: Sequence[Asked], options: IntervalOptions) -> Iterator[Estimates]:
        for name, member in self.members.items():
            whole, *parts = member.tables(asked, options)
            yield replace(whole, names=[name])
            yield from (replace(each, within={**each.within, "model": name}) for each in parts)

    def blocks(self) -> list[Block]:
        return [block for member in self.members.values() for block in member.blocks()]
