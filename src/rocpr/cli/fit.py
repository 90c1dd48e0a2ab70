"""`rocpr fit`."""

import shlex
from typing import TYPE_CHECKING

from rocpr._base.errors import InputError, option, plural
from rocpr.cli.options import NO_READING_OPTIONS, Files, Flag, Json, Level, Output, Reading, Seed
from rocpr.cli.output import printer

if TYPE_CHECKING:
    import polars as pl

    from rocpr._io.source import Source


def fit(
    files: Files,
    /,
    *,
    label: str,
    feature: list[str] | None = None,
    categorical: list[str] | None = None,
    reference: list[str] | None = None,
    output: Output = None,
    name: str = "score",
    keep: list[str] | None = None,
    fold_column: str | None = None,
    folds: int | None = None,
    in_sample: Flag = False,
    seed: Seed = 0,
    level: Level = 0.95,
    json: Json = False,
    reading: Reading = NO_READING_OPTIONS,
) -> None:
    """Markers but no model: fit a logistic regression, print it, and write scores for the other commands.

    Args:
        label: The column of true classes.
        feature: A column of numbers. Repeat it for several.
        categorical: A column of categories. Repeat it for several.
        reference: The level that a category's others are compared with, such as rank=4. The default is the first.
        name: What to call the column of scores.
        keep: A further column to write beside the scores, such as an id. Repeat it for several.
        fold_column: Also write each row's fold, under this name.
        folds: How many folds the out-of-fold scores come from. The default is 5. A --cluster stays in one.
        in_sample: Score the rows with the model that was fitted to them, which flatters it.
    """
    import polars as pl

    from rocpr._base.outputs import check_output
    from rocpr._io.request import column_kinds
    from rocpr._io.write import write_frames
    from rocpr.sklearn._fitting import fit_logistic

    if in_sample and (folds is not None or fold_column):
        raise InputError("in-sample scores have no folds. Leave out either --in-sample, or --folds and --fold-column.")
    if output is None and (keep or fold_column or name != "score"):
        raise InputError("--name, --keep and --fold-column are for the file of scores. Name it with -o.")
    with printer() as out:
        request = reading.request(files)
        source, extras = request.source, request.extra_columns()
        label = source.resolve(label)
        feature, categorical, keep = (list(map(source.resolve, each or ())) for each in (feature, categorical, keep))
        numeric = [each for each in feature if each not in categorical]
        copied = list(dict.fromkeys([label, *extras.values(), *keep]))
        if output:
            check_output(output, inputs=source.paths)
            _check_new_columns(copied, name, fold_column)
        _check_numeric(numeric, source)
        frame = request.read(wanted := column_kinds([label], numeric, extras, [*categorical, *keep]))
        options = request.options(frame, wanted)._asdict()
        del options["prevalence"], options["lower_is_positive"], options["data"]  # there are no scores yet
        result = fit_logistic(
            {cells.name: cells for cells in frame},
            label,
            feature,
            categorical=categorical,
            reference=dict(_reference(text, source) for text in reference or ()),
            folds=5 if folds is None else folds,
            in_sample=in_sample,
            seed=seed,
            level=level,
            **options,
        )
        out.note([*_doubtful_levels(frame, categorical), *result.notes])
        if output:
            columns = {each: frame.get_column(each).gather(result.row_numbers) for each in copied}
            added = {extras.get("counts"): result.counts, fold_column: result.folds, name: result.scores}
            columns |= {each: pl.Series(values) for each, values in added.items() if each}
            write_frames([pl.DataFrame(columns)], output, inputs=source.paths)
            roles = {"label": label, "score": name, "positive": reading.positive, "one_vs_rest": reading.one_vs_rest}
            flags = " ".join(option(role, value) for role, value in (roles | extras).items() if value)
            written = plural(len(result.scores), "score")
            out.note([f"Wrote {written}. Next: rocpr evaluate {shlex.quote(str(output))} {flags}"])
        if json:
            out.json(result.to_dict())
        else:
            out.text(result.tables())


def _check_numeric(features: list[str], source: "Source") -> None:
    """A stray word among numbers is left for the reader to report, with its row."""
    import polars as pl

    from rocpr._io.clean import is_text
    from rocpr._io.numbers import MISSING, looks_numeric

    for cells in source.sample(features) if features else ():
        if is_text(cells):
            found = {cell.strip() for cell in cells.drop_nulls().cast(pl.String)} - MISSING
            if found and not any(looks_numeric(cell) or cell.casefold() in ("true", "false") for cell in found):
                raise InputError(
                    f"column {cells.name!r} holds text, such as {min(found)!r:.40}, and a feature must be numbers. "
                    f"If these are categories, use {option('categorical', cells.name)}."
                )


def _doubtful_levels(frame: "pl.DataFrame", categorical: list[str]) -> list[str]:
    from rocpr._io.numbers import MISSING

    return [
        f"In column {name!r}, {level!r} was taken as a level. If it means missing, empty those cells."
        for name in categorical
        for level in sorted(MISSING.intersection(frame.get_column(name).unique()))
    ]


def _reference(text: str, source: "Source") -> tuple[str, str]:
    column, equals, level = text.partition("=")
    if not equals:
        raise InputError(f"--reference needs a column and its level, such as rank=4, not {text!r}.")
    return source.resolve(column), level


def _check_new_columns(copied: list[str], name: str, fold_column: str | None) -> None:
    for flag, new, others in (("--name", name, copied), ("--fold-column", fold_column, [*copied, name])):
        if new is not None and (not new.strip() or new in others):
            raise InputError(f"the file of scores cannot have a new column named {new!r}. Choose another with {flag}.")
