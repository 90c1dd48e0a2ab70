"""The public functions that take files."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from rocpr._base import forks
from rocpr._base.errors import InputError, listing, option, plural, refuse_unexpected
from rocpr._base.outputs import check_output
from rocpr._base.types import Threshold
from rocpr._inputs.rows import Rows
from rocpr._io.elsewhere import in_new_process
from rocpr._io.options import Paths
from rocpr._io.request import Request
from rocpr._render.printout import Printout, Record
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import OneModel, ResultGrid
from rocpr._results.judged import Judged
from rocpr._streaming.sizes import parse_size, watching
from rocpr._table.points import check_threshold

if TYPE_CHECKING:
    from rocpr._results.build import Layout
    from rocpr._results.comparison import Comparison
    from rocpr._results.folds import Folds
    from rocpr._results.groups import Groups
    from rocpr._results.multiclass import Multiclass

_BREAKDOWN = ("by", "period", "folds", "score_prefix", "label_prefix")


def read_grid(paths: Paths, *, scores: str | Sequence[str] = (), **options: Any) -> ResultGrid[Any]:
    """Evaluate any number of models in a file, as every command does first. Takes the options of `evaluate_file`.

    Give the result to `rocpr.summarize`, `rocpr.check`, `rocpr.advise`, a plot or the report.
    """
    request = _request(paths, scores, options)
    with watching(request.memory):
        return grid_of(request)


@overload
def evaluate_file(paths: Paths, *, by: str | Sequence[str], **options: Any) -> "Groups": ...
@overload
def evaluate_file(paths: Paths, *, folds: str, **options: Any) -> "Folds": ...
@overload
def evaluate_file(paths: Paths, **options: Any) -> Evaluation: ...
def evaluate_file(paths: Paths, *, label: str | None = None, score: str | None = None, **options: Any) -> OneModel:
    """Evaluate one column of scores in a file, several files, a pattern or a folder of Parquet parts.

    Takes the options of `rocpr.evaluate`, with `weights`, `counts` and `cluster` as column names, and also
    `sheet` for a workbook, `encoding` for text that is not UTF-8, and `header` where that is in doubt. `predicted`
    names the column of predicted classes, if the score is the confidence in that class. A column that is not named is
    used only if it is the sole candidate, which the result's `notes` then say. Files of saved counts are added up.

    `by`, `period` and `folds` name columns, and give what `rocpr.evaluate_groups` and `rocpr.evaluate_folds` do.
    `score_prefix` is the start of the columns that hold a score for each class, and `label_prefix` that of their 0/1
    columns where a row can have several; they give what `rocpr.evaluate_classes` does, or with `by` its `slices()`.

    Rows that need more than `memory`, such as "2GB", are counted in batches with the help of a temporary file,
    and the result is as exact. The default comes from what the machine or container allows.
    """
    if score is not None and not isinstance(score, str):
        raise InputError(f"score must name one column, not {score!r}. For several, use rocpr.compare_file.")
    grid = read_grid(paths, label=label, scores=() if score is None else score, **options)
    if len(grid) > 1:
        raise InputError(f"these scores are of {listing(list(map(repr, grid)))}. Name one with {option('score')}.")
    return next(iter(grid.members.values()))


def compare_file(
    paths: Paths, *, scores: Sequence[str] = (), label: str | None = None, **options: Any
) -> "Comparison[Any]":
    """Compare several columns of scores in a file. Takes the options of `evaluate_file`, such as `by`."""
    from rocpr._results.comparison import Comparison

    request = _request(paths, scores, {"label": label, **options})
    with watching(request.memory):
        return Comparison(grid_of(request, paired=True).members)


def flag_file(
    paths: Paths,
    output: str | PathLike[str],
    thresholds: Mapping[str, Threshold],
    *,
    column: str = "flagged",
    **options: Any,
) -> None:
    """Write a file's rows again, with a `column` that says which are flagged, as `rocpr threshold -o` does.

    `thresholds` maps each column of scores to its own. Every row with a score is judged, and no labels are needed.
    Takes the options of `evaluate_file` for one model on all rows.
    """
    from rocpr._io.flagged import write_flagged

    request = _request(paths, list(thresholds), options, _BREAKDOWN)
    check_output(output, inputs=request.source.paths)
    own = {request.source.resolve(name): check_threshold(each) for name, each in thresholds.items()}
    write_flagged(request, own, column, Path(output))


def count_file(
    paths: Paths,
    output: str | PathLike[str],
    *,
    scores: str | Sequence[str] = (),
    approximate: int | str | None = None,
    **options: Any,
) -> Printout:
    """Save the counts at each score, or add up saved counts, as `rocpr count` does. Gives what that prints.

    `approximate`, such as "16MB", keeps each model within that size. Takes the options of `flag_file`.
    """
    from rocpr._streaming import saved
    from rocpr._streaming.binned_store import BinnedStore

    request = _request(paths, scores, options, _BREAKDOWN)
    if request.prevalence is not None:
        raise InputError(f"counts are saved as they were observed. Give {option('prevalence')} where they are read.")
    if request.cluster is not None:
        raise InputError(
            f"counts cannot tell which rows belong together. Use {option('cluster')} on the rows themselves."
        )
    size = None if approximate is None else parse_size(approximate, "approximate")
    check_output(output, inputs=request.source.paths, suffixes=[saved.SUFFIX])
    counted, notes = request.counted(size)
    saved.write(counted, output, inputs=request.source.paths)
    metadata, binned = counted.metadata, {name: isinstance(each, BinnedStore) for name, each in counted.stores.items()}
    notes += metadata.notes()
    notes += ["These counts lack a class, so they can be evaluated only together with others."] * (
        0 in metadata.observations
    )
    record: Record = {"output": str(output), "rows": metadata.rows, "dropped": metadata.dropped}
    record |= {"positive_label": metadata.labels.positive, "observations": metadata.observations._asdict()}
    record["models"] = [{"name": name, "approximate": is_binned} for name, is_binned in binned.items()]
    names = listing([repr(name) + " (approximate)" * is_binned for name, is_binned in binned.items()])
    rows = "{}, {:,} positive and {:,} negative".format(plural(metadata.rows, "row"), *metadata.observations)
    return Printout(lambda: [f"Saved the counts of {names} to {output}: {rows}."], lambda: record, notes)


def grid_of(request: Request, *, paired: bool = False, pooled: bool = True) -> ResultGrid[Judged]:
    """`paired` says that the rows must be kept, and `pooled` that classes need room for their micro average."""
    members: Sequence[OneModel]
    if request.label_prefix is not None and not request.score_prefix:
        raise InputError(
            f"{option('label_prefix')} needs {option('score_prefix')}, for a column of scores for each label."
        )
    if paired or request.by or request.folds or request.period or request.score_prefix:
        found, layout = in_new_process(_rows, request, pooled) if forks.inherits_polars else _rows(request, pooled)
        members = layout.members(found)
    else:
        members = _evaluations_after_fork(request) if forks.inherits_polars else request.evaluations()
    grid = ResultGrid[Judged](members)
    grid.from_confidence = bool(request.predicted)
    return grid


def _rows(request: Request, pooled: bool) -> "tuple[Rows | list[Multiclass], Layout]":
    from rocpr._io.classes import class_models
    from rocpr._results.build import Layout

    by, prefixes = request.by, request.score_prefix
    keys = [*by, *([] if request.folds is None else [request.folds])]
    found = class_models(request, prefixes, keys, pooled) if prefixes else request.rows(keys)
    names = tuple(map(request.source.resolve, keys))
    return found, Layout(names[: len(by)], request.period, None if request.folds is None else names[-1])


def _evaluations_after_fork(request: Request) -> list[Evaluation]:
    with tempfile.TemporaryDirectory(prefix="rocpr-") as folder:
        found = in_new_process(_rows_or_counts, request, counts := Path(folder, "counts.rocpr"))
        if isinstance(found, Rows):
            return Evaluation.of_each(found)
        return Request(counts, memory=request.memory).counted()[0].evaluations(request.prevalence, found)


def _rows_or_counts(request: Request, counts: Path) -> Rows | list[str]:
    """The rows; or else notes, once the counts are saved, since a table on disk cannot leave its process."""
    from rocpr._streaming.saved import write

    if request.gives_rows:
        return request.rows()
    counted, notes = request.counted()
    write(counted, counts)
    return notes


def _request(paths: Paths, scores: str | Sequence[str], options: dict[str, Any], but: Sequence[str] = ()) -> Request:
    known = [field.name for field in fields(Request) if field.name not in ("paths", "scores", *but)]
    refuse_unexpected(options, known)
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in (given := given | {"scores": scores}).items():
        given[name] = [value] if name in ("scores", "by", "score_prefix") and isinstance(value, str) else value
    return Request(paths, **given)
