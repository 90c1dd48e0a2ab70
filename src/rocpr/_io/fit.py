"""A logistic regression on the columns of a file, and the file of its scores."""

import shlex
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

import polars as pl

from rocpr._base.errors import InputError, on_command_line, option, plural, refuse_unexpected
from rocpr._base.outputs import check_output
from rocpr._inputs.options import Missing
from rocpr._io.clean import is_text
from rocpr._io.numbers import MISSING, looks_numeric
from rocpr._io.options import Paths
from rocpr._io.request import Request, column_kinds
from rocpr._io.source import Source
from rocpr._io.write import write_frames
from rocpr.sklearn._fitting import LogisticFit, distinct_names, fit_logistic


class ReadingKeywords(TypedDict, total=False):
    """The options of `evaluate_file` that apply to rows with no scores yet."""

    positive: Hashable
    one_vs_rest: bool
    weights: str | None
    counts: str | None
    cluster: str | None
    missing: Missing
    sheet: str | None
    encoding: str | None
    header: bool | None


def fit_file(
    paths: Paths,
    *,
    label: str,
    features: Sequence[str] = (),
    categorical: Sequence[str] = (),
    reference: Mapping[str, Hashable] | None = None,
    folds: int | None = None,
    in_sample: bool = False,
    seed: int = 0,
    level: float = 0.95,
    output: str | PathLike[str] | None = None,
    name: str = "score",
    keep: Sequence[str] = (),
    fold_column: str | None = None,
    **options: Unpack[ReadingKeywords],
) -> LogisticFit:
    """Fit a logistic regression to the columns of a file, as `rocpr fit` does, and write its scores if asked.

    The model's arguments are those of `rocpr.sklearn.fit_logistic`, with 5 folds by default. `positive`,
    `one_vs_rest`, `weights`, `counts`, `cluster`, `missing`, `sheet`, `encoding` and `header` are as in
    `evaluate_file`.

    Args:
        output: A file for the label, any weight, count and cluster columns, and the scores.
        name: What to call its column of scores.
        keep: Further columns to copy to it, such as an id.
        fold_column: Also write each row's fold, under this name.
    """
    refuse_unexpected(options, ReadingKeywords.__annotations__)
    if in_sample and (folds is not None or fold_column):
        raise InputError(
            f"in-sample scores have no folds. Leave out either {option('in_sample', True)}, "
            f"or {option('folds')} and {option('fold_column')}."
        )
    if output is None and (keep or fold_column or name != "score"):
        raise InputError(
            f"{option('name')}, {option('keep')} and {option('fold_column')} are for the file of scores. "
            f"Name it with {'-o' if on_command_line.get() else option('output')}."
        )
    request = Request(paths, **options)
    source, extras = request.source, request.extra_columns()
    label = source.resolve(label)
    features, categorical, keep = (
        list(map(source.resolve, distinct_names(each))) for each in (features, categorical, keep)
    )
    numeric = [each for each in features if each not in categorical]
    copied = distinct_names([label, *extras.values(), *keep])
    if output is not None:
        check_output(Path(output), inputs=source.paths)
        _check_new_columns(copied, name, fold_column)
    _check_numeric(numeric, source)
    frame = request.read(wanted := column_kinds([label], numeric, extras, [*categorical, *keep]))
    row_options = request.options(frame, wanted)._asdict()
    del row_options["prevalence"], row_options["lower_is_positive"], row_options["data"]  # there are no scores yet
    result = fit_logistic(
        {cells.name: cells for cells in frame},
        label,
        features,
        categorical=categorical,
        reference={source.resolve(column): base for column, base in (reference or {}).items()},
        folds=5 if folds is None else folds,
        in_sample=in_sample,
        seed=seed,
        level=level,
        **row_options,
    )
    notes = [*_doubtful_levels(frame, categorical), *result.notes]
    if output is not None:
        columns = {each: frame.get_column(each).gather(result.row_numbers) for each in copied}
        added = {extras.get("counts"): result.counts, fold_column: result.folds, name: result.scores}
        columns |= {each: pl.Series(values) for each, values in added.items() if each}
        write_frames([pl.DataFrame(columns)], Path(output), inputs=source.paths)
        if on_command_line.get():
            roles = {"label": label, "score": name, "positive": request.positive, "one_vs_rest": request.one_vs_rest}
            flags = " ".join(option(role, value) for role, value in (roles | extras).items() if value)
            written = plural(len(result.scores), "score")
            notes.append(f"Wrote {written}. Next: rocpr evaluate {shlex.quote(str(output))} {flags}")
    return replace(result, notes=tuple(notes))


def _check_numeric(features: list[str], source: Source) -> None:
    """A stray word among numbers is left for the reader to report, with its row."""
    for cells in source.sample(features) if features else ():
        if is_text(cells):
            found = {cell.strip() for cell in cells.drop_nulls().cast(pl.String)} - MISSING
            if found and not any(looks_numeric(cell) or cell.casefold() in ("true", "false") for cell in found):
                raise InputError(
                    f"column {cells.name!r} holds text, such as {min(found)!r:.40}, and a feature must be numbers. "
                    f"If these are categories, use {option('categorical', cells.name)}."
                )


def _doubtful_levels(frame: pl.DataFrame, categorical: list[str]) -> list[str]:
    return [
        f"In column {name!r}, {level!r} was taken as a level. If it means missing, empty those cells."
        for name in categorical
        for level in sorted(MISSING.intersection(frame.get_column(name).unique()))
    ]


def _check_new_columns(copied: list[str], name: str, fold_column: str | None) -> None:
    for role, new, others in (("name", name, copied), ("fold_column", fold_column, [*copied, name])):
        if new is not None and (not new.strip() or new in others):
            raise InputError(
                f"the file of scores cannot have a new column named {new!r}. Choose another with {option(role)}."
            )
