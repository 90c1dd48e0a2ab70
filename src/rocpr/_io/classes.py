"""From files with a column of scores for each class to their results."""

from collections.abc import Sequence

from rocpr._base.errors import InputError, listing, option
from rocpr._inputs.options import refuse_unsupported
from rocpr._io.request import Request, column_kinds
from rocpr._results.multiclass import Multiclass, several_models


def class_models(request: Request, prefixes: Sequence[str], keys: Sequence[str], pooled: bool) -> list[Multiclass]:
    """A model for each prefix: its columns are named the prefix, then a class. An empty prefix takes the
    columns that are named for the labels. `pooled` says that there must be room for the micro average.
    """
    label_prefix = request.label_prefix
    if request.scores or (request.label is None) == (label_prefix is None):
        raise InputError(
            f"{option('score_prefix')} takes the place of {option('score')}, and needs either {option('label')} "
            f"or, where a row can have several classes, {option('label_prefix')}."
        )
    if len(set(prefixes)) < len(prefixes):
        raise InputError("a prefix is given twice. Give each once.")
    refuse_unsupported("classes", {"predicted": request.predicted})
    request.require_one_direction("several classes")
    source = request.source
    extras = request.extra_columns()
    keys = [source.resolve(key) for key in keys]
    label = None if request.label is None else source.resolve(request.label)
    free = [name for name in source.columns if name not in (label, *extras.values(), *keys)]
    every_prefix = [*prefixes, *([] if label_prefix is None else [label_prefix])]
    if "" in prefixes and label is not None:
        spelled = {str(each).casefold() for each in source.read({label: "label"}).get_column(label).unique()}
        free = [name for name in free if name.casefold() in spelled or any(p and _starts(name, p) for p in prefixes)]
    columns = {prefix: _with_prefix(free, prefix, every_prefix, source.name) for prefix in every_prefix}

    truths = [str(label)] if label_prefix is None else list(columns[label_prefix].values())
    scores = [name for prefix in prefixes for name in columns[prefix].values()]
    request.require_room(len(scores), len(keys), pooled)
    frame = request.read(wanted := column_kinds(truths, scores, extras, keys))

    def read(prefix: str) -> dict[str, object]:
        return {name: frame.get_column(column) for name, column in columns[prefix].items()}

    labels = frame.get_column(str(label)) if label_prefix is None else read(label_prefix)
    models = {_name_for(prefix): read(prefix) for prefix in prefixes}
    return several_models(labels, models, None, request.options(frame, wanted), tuple(map(frame.get_column, keys)))


def _name_for(prefix: str) -> str:
    return prefix.rstrip("_.: -") or "scores"


def _starts(name: str, prefix: str) -> bool:
    return name.casefold().startswith(prefix.casefold()) and len(name) > len(prefix)


def _with_prefix(names: Sequence[str], prefix: str, prefixes: Sequence[str], where: str) -> dict[str, str]:
    """Each class's column. One that several prefixes fit belongs to the longest."""
    longer = [other for other in prefixes if len(other) > len(prefix)]
    found: dict[str, str] = {}
    for name in names:
        if _starts(name, prefix) and not any(_starts(name, other) for other in longer):
            label = name[len(prefix) :].lstrip("_.: ")
            if (first := found.setdefault(label, name)) != name:
                raise InputError(f"{where}: columns {first!r} and {name!r} are both for class {label!r}. Rename one.")
    if len(found) < 2:
        raise InputError(
            f"{where}: fewer than two columns are named {prefix!r} followed by a class. "
            f"The columns are {listing([repr(name) for name in names], most=20) or 'all in use'}."
        )
    return found
