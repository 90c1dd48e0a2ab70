"""`rocpr fit`."""

from rocpr._base.errors import InputError
from rocpr.cli.options import NO_READING_OPTIONS, Files, Flag, Json, Level, Output, Reading, Seed
from rocpr.cli.output import printer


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
    from rocpr._io.fit import fit_file

    with printer() as out:
        result = fit_file(
            files,
            label=label,
            features=feature or (),
            categorical=categorical or (),
            reference=dict(map(_reference, reference or ())),
            folds=folds,
            in_sample=in_sample,
            seed=seed,
            level=level,
            output=output,
            name=name,
            keep=keep or (),
            fold_column=fold_column,
            **reading.keywords(),
        )
        out.note(result.notes)
        if json:
            out.json(result.to_dict())
        else:
            out.text(result.tables())


def _reference(text: str) -> tuple[str, str]:
    column, equals, level = text.partition("=")
    if not equals:
        raise InputError(f"--reference needs a column and its level, such as rank=4, not {text!r}.")
    return column, level
