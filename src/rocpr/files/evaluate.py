"""From files to checked rows and to evaluations."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from rocpr.errors import InputError
from rocpr.evaluation.evaluate import Evaluation
from rocpr.files import outroc
from rocpr.files.choose import choose_columns
from rocpr.files.source import Kind, Source, open_source
from rocpr.inputs.rows import Missing, Origin, Rows, prepare
from rocpr.results import cached

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True, eq=False)
class Request:
    """Which files and columns to evaluate, and how. The options are those of `evaluate_file`."""

    paths: Paths
    label: str | None = None
    scores: Sequence[str] = ()
    positive: Any = None
    weights: str | None = None
    counts: str | None = None
    prevalence: float | None = None
    cluster: str | None = None
    missing: Missing = "error"
    lower_is_positive: bool = False
    one_vs_rest: bool = False
    sheet: str | None = None
    encoding: str | None = None

    @cached
    def source(self) -> Source:
        return open_source(self.paths, sheet=self.sheet, encoding=self.encoding)

    def rows(self, keys: Sequence[str] = (), taken: Sequence[str] = (), **how: bool) -> Rows:
        """The checked rows. `keys` name groups; `taken` columns have some other use; `how` goes to `prepare`."""
        if outroc.is_outroc(self.source, self.label, self.scores):
            return outroc.read(self, keys)
        source = self.source
        roles: dict[str, tuple[str | None, Kind]] = {
            "weights": (self.weights, "number"),
            "counts": (self.counts, "number"),
            "cluster": (self.cluster, "key"),
        }
        extras = {role: (source.resolve(name), kind) for role, (name, kind) in roles.items() if name is not None}
        keys = [source.resolve(key) for key in keys]
        others = [*(name for name, _ in extras.values()), *keys, *taken]
        label, scores, notes = choose_columns(source, self.label, self.scores, taken=others)
        wanted: dict[str, Kind] = dict.fromkeys(keys, "key")
        wanted.update(reversed(extras.values()))
        wanted.update((name, "number") for name in scores)
        wanted[label] = "label"
        frame = source.read(wanted)
        if frame.is_empty():
            raise InputError(f"{source.name} has no rows. It needs a row for each case.")
        columns: dict[str, Any] = {role: frame.get_column(name) for role, (name, _) in extras.items()}
        rows = prepare(
            frame.get_column(label),
            {name: frame.get_column(name) for name in scores},
            positive=self.positive,
            prevalence=self.prevalence,
            missing=self.missing,
            lower_is_positive=self.lower_is_positive,
            one_vs_rest=self.one_vs_rest,
            origin=Origin(source.locate, as_typed=True),
            keys=tuple(map(frame.get_column, keys)),
            **columns,
            **how,
        )
        rows.notes = (*notes, *rows.notes)
        return rows

    def evaluations(self) -> list[Evaluation]:
        """One evaluation for each score column, all on the same rows."""
        rows = self.rows()
        return [Evaluation.of(rows, name).warn_if_doubtful() for name in rows.scores]


def evaluate_file(paths: Paths, *, label: str | None = None, score: str | None = None, **options: Any) -> Evaluation:
    """Evaluate one column of scores in a file, several files, a pattern or a folder of Parquet parts.

    Takes the options of `rocpr.evaluate`, with `weights`, `counts` and `cluster` as column names, and also
    `sheet` for a workbook and `encoding` for text that is not UTF-8. A column that is not named is used only
    if it is the sole candidate, which the result's `notes` then say.
    """
    if score is not None and not isinstance(score, str):
        raise InputError(f"score must name one column, not {score!r}. For several, use rocpr.compare_file.")
    return Request(paths, label, [] if score is None else [score], **options).evaluations()[0]
