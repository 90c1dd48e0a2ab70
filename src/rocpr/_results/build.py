"""From labels and scores to results by model, by slice and by fold."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack, cast, overload

from rocpr._base.errors import InputError, option
from rocpr._inputs.columns import named_columns
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Key, Rows
from rocpr._inputs.slices import Period, as_keys
from rocpr._results.comparison import Comparison
from rocpr._results.evaluation import Evaluation, model_name
from rocpr._results.folds import Folds
from rocpr._results.grid import OneModel
from rocpr._results.groups import Groups
from rocpr._results.judged import Judged
from rocpr._results.mean_of_folds import Folded, MeanOfFolds, warn_of_leaks
from rocpr._results.multiclass import Multiclass, several_models
from rocpr._results.sliced import Sliced


class Layout(NamedTuple):
    """What the keys of some rows are for: first one for each of `by`, and then the fold's if there is one."""

    by: tuple[str, ...] = ()
    period: Period | None = None
    fold: str | None = None

    def members(self, found: Rows | Sequence[Multiclass], doubts: bool = True) -> Sequence[OneModel]:
        """Each model's result. `doubts` says to warn of scores that look wrong, which orders all the rows."""
        if not self.by and self.period is not None:
            raise InputError(
                f"{option('period')} says how to group a {option('by')} column of dates. "
                f"Add {option('by')}, or leave it out."
            )
        rows = found if isinstance(found, Rows) else found[0].data.rows
        if not rows.keys:
            return Evaluation.of_each(found) if isinstance(found, Rows) else found
        source = replace(rows.source, keys_left_out=rows.source.keys_left_out[: len(self.by) or 1])
        outer = replace(rows, keys=rows.keys[: len(self.by) or 1], source=source)
        sliced: Sequence[Sliced[Judged]]
        if isinstance(found, Rows):
            kind, by = (Groups, self.by) if self.by else (Folds, (str(self.fold),))
            sliced = groups = [kind(outer, name, by, self.period) for name in rows.scores]
            for each in groups if doubts else ():
                each.overall.warn_if_doubtful()
        else:
            models = (Multiclass(each.name, each.data._replace(rows=outer)) for each in found)
            sliced = [each.split(Sliced if self.by else Folded, self.by or ("fold",), self.period) for each in models]
        if self.fold is not None:
            warn_of_leaks(rows, rows.keys[-1])
        return [self._means(each, rows.keys[-1]) for each in sliced] if self.by and self.fold is not None else sliced

    def _means(self, sliced: Sliced[Judged], folds: Key) -> Sliced[MeanOfFolds]:
        def folded(model: Judged, key: Key) -> Folded[Judged]:
            rows = model.checked_rows()
            assert rows is not None
            rows = replace(rows, keys=(key,), source=replace(rows.source, keys_left_out=()))
            if isinstance(model, Multiclass):
                return Multiclass(model.name, model.data._replace(rows=rows)).split(Folded, ("fold",))
            return Folds(rows, model.name, (str(self.fold),))

        slices, defined = sliced.slices, set(sliced.defined)
        each = {
            name: folded(sliced[name], Key(folds.codes[slices.rows_of(place)], folds.levels))
            for place, name in enumerate(slices.names)
            if name in defined
        }
        means = {name: own.mean for name, own in each.items() if len(own.defined) > 1}
        found = Sliced(sliced.name, means, sliced.by, folded(sliced.overall, folds).mean, slices)
        found.unfolded, found.lack = sliced, "under two folds with both classes"
        return found


def build(
    labels: object,
    models: Mapping[str, object],
    options: RowKeywords,
    *,
    by: object = None,
    period: Period | None = None,
    folds: object = None,
    classes: Sequence[Hashable] | None = None,
    lower_is_positive_for: str | Sequence[str] = (),
    doubts: bool = True,
) -> Sequence[OneModel]:
    """Each model's result, from columns in memory."""
    slicing, folding = ({} if by is None else _key_columns(by, options)), ({} if folds is None else as_keys(folds))
    if len(folding) > 1:
        raise InputError("the folds are one column. To slice the rows as well, add by=.")
    layout = Layout(tuple(slicing), period, next(iter(folding), None))
    keys, how = (*slicing.values(), *folding.values()), RowOptions.of(options)
    shapes: Iterable[Sequence[int]] = (getattr(scores, "shape", ()) for scores in models.values())
    if classes is None and not (doubts and any(len(shape) == 2 and shape[1] > 2 for shape in shapes)):
        return layout.members(prepare(labels, models, how, keys=keys).owned().turned_for(lower_is_positive_for), doubts)
    if lower_is_positive_for:
        raise InputError("several classes have one direction for all scores. Use lower_is_positive=True, or negate.")
    return layout.members(several_models(labels, models, classes, how, keys))


@overload
def evaluate_groups(
    labels: object, scores: object, *, by: object, period: Period | None = None, **options: Unpack[RowKeywords]
) -> Groups: ...
@overload
def evaluate_groups(
    labels: object,
    scores: object,
    *,
    by: object,
    folds: object,
    period: Period | None = None,
    **options: Unpack[RowKeywords],
) -> Sliced[MeanOfFolds]: ...
def evaluate_groups(
    labels: object,
    scores: object,
    *,
    by: object,
    period: Period | None = None,
    folds: object = None,
    **options: Unpack[RowKeywords],
) -> OneModel:
    """Evaluate a model within each slice of the rows. Takes the options of `rocpr.evaluate`.

    `by` is a column, or a list, mapping or frame of columns. Dates are grouped by `period`: "day" (the default),
    "week" or "month". A stated `prevalence` is that of all rows together. With each row's fold as `folds`, each
    slice's result is a `MeanOfFolds`.

    >>> groups = evaluate_groups([0, 1, 0, 1, 0, 0], [1, 2, 4, 3, 5, 6], by=["a", "a", "b", "b", "c", "c"])
    >>> groups.table().select("group", "roc_auc", "note").rows()
    [('a', 1.0, 'no interval: too few of a class'), ('b', 0.0, 'no interval: too few of a class'),
     ('c', nan, 'undefined: no positives')]
    """
    _require(by, "by", "slice")
    return build(labels, {model_name(scores): scores}, options, by=by, period=period, folds=folds, doubts=False)[0]


def evaluate_folds(labels: object, scores: object, *, folds: object, **options: Unpack[RowKeywords]) -> Folds:
    """Evaluate out-of-fold scores, given each row's fold. Takes the options of `rocpr.evaluate`.

    >>> folds = evaluate_folds([0, 1, 0, 1], [0.1, 0.2, 0.8, 0.9], folds=[1, 1, 2, 2])
    >>> folds.spread("roc_auc").mean, folds.pooled.roc_auc()
    (1.0, 0.75)
    """
    _require(folds, "folds", "fold")
    keys, name = _key_columns(folds, options), model_name(scores)
    rows = prepare(labels, {name: scores}, RowOptions.of(options), keys=tuple(keys.values())).owned()
    warn_of_leaks(rows, rows.keys[0])
    return Folds(rows, name, tuple(keys))


def _key_columns(given: object, options: RowKeywords) -> Mapping[str, object]:
    """With `data=`, a list of text is a list of names, and not one column."""
    is_names = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    if is_names and options.get("data") is not None:
        return {name: name for name in cast("Sequence[str]", given)}
    return as_keys(given)


def _require(column: object, keyword: str, part: str) -> None:
    if column is None:
        raise InputError(f"{keyword}= is None. Give the column that says which {part} each row is in.")


def compare(
    labels: object,
    models: object,
    *,
    classes: Sequence[Hashable] | None = None,
    by: object = None,
    period: Period | None = None,
    folds: object = None,
    lower_is_positive_for: str | Sequence[str] = (),
    **options: Unpack[RowKeywords],
) -> Comparison[Any]:
    """Evaluate several models on the same rows, so that their differences can be tested.

    `models` maps each name to its scores. It may also be a frame of score columns, or a list of column names in
    `data=`. With `classes`, each model has a column for each class, as for `rocpr.evaluate_classes`. Takes the
    options of `rocpr.evaluate`; with `missing="drop"`, all are judged on the rows that all have.

    With `by` and `period`, as for `rocpr.evaluate_groups`, they are also compared within each slice. With each row's
    fold as `folds`, figures are means over the folds. `lower_is_positive_for` names the models for which lower scores
    mean positive, if they differ in that.
    """
    if isinstance(models, list | tuple) and all(isinstance(name, str) for name in models):
        if len(set(models)) < len(models):
            raise InputError("a model is named twice. Name each once.")
        models = {name: name for name in models}
    if (columns := named_columns(models)) is None:
        raise InputError('name the models, as in {"old": old_scores, "new": new_scores}.')
    named, turned = {str(name): scores for name, scores in columns.items()}, lower_is_positive_for
    return Comparison(
        build(labels, named, options, by=by, period=period, folds=folds, classes=classes, lower_is_positive_for=turned)
    )
