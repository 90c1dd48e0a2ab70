"""Saved counts as the input of a command."""

from collections.abc import Sequence
from dataclasses import replace

from rocpr._base.errors import InputError, listing, option, plural, unknown
from rocpr._inputs.labels import find
from rocpr._inputs.options import refuse_unsupported
from rocpr._io.formats.counts import CountsFile
from rocpr._io.options import FileOptions
from rocpr._io.source import match_name
from rocpr._streaming.counts import StreamingCounts, new_store
from rocpr._streaming.saved import SavedCounts


def models_of(request: FileOptions) -> tuple[list[str], bool]:
    """The models asked for, or else all, which every file must hold; and whether they have weights."""
    files = _files(request)
    asked = request.scores or dict.fromkeys(name for file in files for name in file.models)
    for file in files:
        if absent := [name for name in asked if not match_name(name, file.models, file.name)]:
            if request.scores:
                raise InputError(f"{file.name}: {unknown('score', absent[0], file.models)}")
            raise InputError(
                f"{file.name} has no counts of {absent[0]!r}, only of {listing(list(map(repr, file.models)))}. "
                f"Files are added up model by model: give those of one model, or name it with {option('score')}."
            )
    names = list(dict.fromkeys(_own(name, files[0]) for name in asked))
    if len(names) < len(request.scores):
        raise InputError("a score is given twice. Give each once.")
    return names, any(file.metadata.weighted for file in files)


def add_up(
    request: FileOptions, names: Sequence[str], room: int, approximate: int | None
) -> tuple[StreamingCounts, list[str]]:
    """The sum of the files, working on about `room` cells at once, and notes on it."""
    first, *others = files = _files(request)
    metadata = replace(first.metadata, as_typed=True)
    for file in others:
        try:
            metadata = metadata.plus(file.metadata, "the label")
        except InputError as error:
            raise InputError(f"cannot add {file.name} to {first.name}: {error}") from None
    _check_options(request, metadata.labels[0], metadata.lower_is_positive, metadata.one_vs_rest)
    counted = StreamingCounts(metadata, {})
    for name in names:
        size = min(
            filter(None, [approximate, *(file.models[_own(name, file)].approximate for file in files)]), default=None
        )
        counted.stores[name] = new_store(size, room)
        for file in files:
            file.pour(_own(name, file), counted.stores[name], metadata, room)
    return counted, [f"Added up {plural(len(files), 'file')} of saved counts."] if others else []


def _own(name: str, file: SavedCounts) -> str:
    """A model's name as this file spells it. Models are matched as the columns that they came from are."""
    return match_name(name, file.models, file.name) or name


def _files(request: FileOptions) -> list[SavedCounts]:
    return [reader.counts for reader in request.source.readers if isinstance(reader, CountsFile)]


def _check_options(request: FileOptions, positive: object, lower_is_positive: bool, one_vs_rest: bool) -> None:
    """Refuse the options that were settled when the rows were counted, unless they say the same again."""
    if request.cluster is not None:
        raise request.source.readers[0].lacks_rows(option("cluster"))
    differing = {
        "missing": request.missing != "error",
        "positive": request.positive is not None and find(request.positive, [positive], True) is None,
        "lower_is_positive": request.lower_is_positive and not lower_is_positive,
        "one_vs_rest": request.one_vs_rest and not one_vs_rest,
    }
    refuse_unsupported("saved counts", vars(request) | differing, request.source.name)
