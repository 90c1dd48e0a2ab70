"""From files to checked rows and to evaluations: whole if they fit in memory, and otherwise in batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from rocpr.errors import InputError, listing, option, plural, unexpected
from rocpr.evaluation.evaluate import Evaluation
from rocpr.files import outroc
from rocpr.files.budget import PROGRAM_BYTES, Budget
from rocpr.files.choose import choose_columns
from rocpr.files.source import Kind, Source, open_source
from rocpr.inputs.rows import Missing, Options, Origin, Rows, prepare
from rocpr.kernels import ordering
from rocpr.progress import progress
from rocpr.results import cached
from rocpr.streaming.memory import default_memory, parse_size, show_size

if TYPE_CHECKING:
    from rocpr.comparison.compare import Comparison
    from rocpr.streaming.tally import Tally

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


class _Columns(NamedTuple):
    label: str
    scores: list[str]
    keys: list[str]
    wanted: dict[str, Kind]
    notes: list[str]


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
    lower_is_positive_for: str | Sequence[str] = ()
    one_vs_rest: bool = False
    sheet: str | None = None
    encoding: str | None = None
    memory: int | str | None = None

    @cached
    def source(self) -> Source:
        return open_source(self.paths, sheet=self.sheet, encoding=self.encoding)

    @cached
    def memory_bytes(self) -> int:
        return default_memory() if self.memory is None else parse_size(self.memory, "memory")

    @cached
    def gives_rows(self) -> bool:
        """Whether `evaluations` keep their rows, as paired tests need: not from saved counts, or beyond memory."""
        if not self.source.has_rows:
            return False
        if self.cluster is not None or self._is_outroc:
            return True
        mapped = max(reader.mapped_bytes for reader in self.source.readers)
        return self._budget(len(self._own_columns.scores)).holds(self.source.estimated_rows(), mapped)

    def rows(self, keys: Sequence[str] = (), taken: Sequence[str] = (), **how: bool) -> Rows:
        """The checked rows. `keys` name groups; `taken` columns have some other use; `how` goes to `prepare`."""
        source = self.source
        source.require_rows()
        if self._is_outroc:
            self.require_room(1)
            return outroc.read(self, keys)
        columns = self._columns(keys, taken) if keys or taken else self._own_columns
        self.require_room(len(columns.scores), len(keys))
        with ordering.loading_meanwhile(source.estimated_rows() * len(columns.scores)):
            frame = self.read(columns.wanted)
        rows = self._prepare(frame, columns, **how)
        rows.notes = (*columns.notes, *rows.notes)
        turned = self.lower_is_positive_for
        return rows.turned_for([source.resolve(name) for name in ([turned] if isinstance(turned, str) else turned)])

    def read(self, wanted: dict[str, Kind]) -> pl.DataFrame:
        """Every row of these columns, of which there must be some."""
        frame = self.source.read(wanted)
        if frame.is_empty():
            raise InputError(f"{self.source.name} has no rows. It needs a row for each case.")
        return frame

    def extra_columns(self) -> dict[str, str]:
        """The file's column for each of weights, counts and cluster that was given."""
        roles = {"weights": self.weights, "counts": self.counts, "cluster": self.cluster}
        return {role: self.source.resolve(name) for role, name in roles.items() if name is not None}

    def options(self, frame: pl.DataFrame, start: int = 0) -> Options:
        """How to take the rows of a frame that begins at row `start` of the files."""
        extras: Any = {role: frame.get_column(name) for role, name in self.extra_columns().items()}
        options = Options(
            positive=self.positive,
            prevalence=self.prevalence,
            missing=self.missing,
            lower_is_positive=self.lower_is_positive,
            one_vs_rest=self.one_vs_rest,
            origin=Origin(lambda row: self.source.locate(start + row), as_typed=True),
        )
        options.update(extras)
        return options

    def require_one_direction(self, what: str) -> None:
        if self.lower_is_positive_for:
            raise InputError(
                f"{what} have one direction for all scores. Leave out {option('lower_is_positive_for')}, "
                f"and run those scores separately with {option('lower_is_positive', True)}."
            )

    def require_pairing(self) -> None:
        """Refuse at once what could be counted, but not compared row by row."""
        self.source.require_rows()
        if not self.gives_rows:
            self.require_room(len(self._own_columns.scores))

    def require_room(self, scores: int, keys: int = 0) -> None:
        """Refuse to read every row of so many columns if that would take more memory than is allowed."""
        budget, size = self._budget(scores, keys), self.source.estimated_rows()
        if not budget.holds(size):
            raise InputError(
                f"{self.source.name} has about {plural(size, 'row')}, and paired comparisons, slices, classes and "
                f"clusters need them all in memory. That takes about {show_size(budget.needed(size) + PROGRAM_BYTES)}, "
                f"and {show_size(budget.memory)} is allowed. Allow more with {option('memory')}, or use fewer rows."
            )

    def evaluations(self) -> list[Evaluation]:
        """One evaluation for each score column, all on the same rows."""
        if self.gives_rows:
            rows = self.rows()
            return [Evaluation.of(rows, name).warn_if_doubtful() for name in rows.scores]
        tally, notes = self.tally()
        return tally.evaluations(self.prevalence, notes)

    def tally(self, approximate: int | None = None) -> "tuple[Tally, list[str]]":
        """The counts, which may lack a class, and notes on them. What memory cannot hold is on disk."""
        from rocpr.files import saved
        from rocpr.streaming.census import Census
        from rocpr.streaming.tally import Tally, new_pile

        self.require_one_direction("counts that are saved, or taken in batches,")
        if not self.source.has_rows:
            names, is_weighted = saved.models_of(self)
            room = Budget(self.memory_bytes, len(names), is_weighted).batch_rows(approximate=True)  # as any may be
            return saved.add_up(self, names, room, approximate)
        census = Census(self.positive, self.lower_is_positive, self.one_vs_rest, self.missing, as_typed=True)
        if self._is_outroc:
            rows = self.rows()
            tally = Tally(census, {name: new_pile(approximate) for name in rows.scores})
            tally.add(rows)
            tally.census = replace(tally.census, weightless=0)  # the two rows for a probability are not the user's
            return tally, list(rows.notes)
        columns = self._own_columns
        room = self._budget(len(columns.scores)).batch_rows(approximate is not None)
        tally = Tally(census, {name: new_pile(approximate, room) for name in columns.scores})
        self._count(tally, columns, room)
        if self.gives_rows:
            return tally, columns.notes
        note = f"The rows need more than the {show_size(self.memory_bytes)} allowed, so only their counts were kept."
        if self.memory_bytes < PROGRAM_BYTES:
            note += f" The program itself takes up to {show_size(PROGRAM_BYTES)}, whatever is allowed."
        return tally, [*columns.notes, note]

    def _count(self, tally: "Tally", columns: _Columns, batch_rows: int) -> None:
        from rocpr.streaming.census import of_one_batch

        start = 0
        with progress("Counting rows", self.source.estimated_rows()) as advance:
            for frame in self.source.batches(columns.wanted, batch_rows):
                try:
                    batch = self._prepare(frame, columns, start, partial=True)
                except InputError as error:
                    is_all = start == 0 and frame.height < batch_rows
                    raise (error if is_all else of_one_batch(error)) from None
                tally.add(batch, f"column {columns.label!r}")
                start += frame.height
                advance(frame.height)
                del frame, batch  # before the next is read

    @property
    def _is_outroc(self) -> bool:
        return outroc.is_outroc(self.source, self.label, self.scores)

    def _budget(self, models: int, keys: int = 0) -> Budget:
        has_masses = self.weights is not None or self.counts is not None
        return Budget(self.memory_bytes, models, has_masses, keys + (self.cluster is not None))

    @cached
    def _own_columns(self) -> _Columns:
        return self._columns((), ())

    def _columns(self, keys: Sequence[str], taken: Sequence[str]) -> _Columns:
        source = self.source
        extras = self.extra_columns()
        keys = [source.resolve(key) for key in keys]
        label, scores, notes = choose_columns(source, self.label, self.scores, taken=[*extras.values(), *keys, *taken])
        return _Columns(label, scores, keys, column_kinds([label], scores, extras, keys), notes)

    def _prepare(self, frame: pl.DataFrame, columns: _Columns, start: int = 0, **how: Any) -> Rows:
        return prepare(
            frame.get_column(columns.label),
            {name: frame.get_column(name) for name in columns.scores},
            keys=tuple(map(frame.get_column, columns.keys)),
            **self.options(frame, start),
            **how,
        )


def column_kinds(
    labels: Sequence[str], numbers: Sequence[str], extras: Mapping[str, str], keys: Sequence[str]
) -> dict[str, Kind]:
    """How to read each column. One with several uses is read for the strictest."""
    wanted: dict[str, Kind] = dict.fromkeys(
        [*keys, *(name for role, name in extras.items() if role == "cluster")], "key"
    )
    wanted |= dict.fromkeys([*(name for role, name in extras.items() if role != "cluster"), *numbers], "number")
    return wanted | dict.fromkeys(labels, "label")


def evaluate_file(paths: Paths, *, label: str | None = None, score: str | None = None, **options: Any) -> Evaluation:
    """Evaluate one column of scores in a file, several files, a pattern or a folder of Parquet parts.

    Takes the options of `rocpr.evaluate`, with `weights`, `counts` and `cluster` as column names, and also
    `sheet` for a workbook and `encoding` for text that is not UTF-8. A column that is not named is used only
    if it is the sole candidate, which the result's `notes` then say. Files of saved counts are added up.

    Rows that need more than `memory`, such as "2GB", are counted in batches with the help of a temporary file,
    and the result is as exact. The default comes from what the machine or container allows.
    """
    if score is not None and not isinstance(score, str):
        raise InputError(f"score must name one column, not {score!r}. For several, use rocpr.compare_file.")
    first, *others = _request(paths, label, [] if score is None else [score], options).evaluations()
    if others:
        names = listing([repr(ev.name) for ev in (first, *others)])
        raise InputError(f"these saved counts are of {names}. Name one with {option('score')}.")
    return first


def compare_file(
    paths: Paths, *, scores: Sequence[str], label: str | None = None, **options: Any
) -> "Comparison[Evaluation]":
    """Compare several columns of scores in a file. Takes the options of `evaluate_file`."""
    from rocpr.comparison.compare import Comparison

    return Comparison.of(_request(paths, label, [scores] if isinstance(scores, str) else scores, options).rows())


def _request(paths: Paths, label: str | None, scores: Sequence[str], options: dict[str, Any]) -> Request:
    known = [field.name for field in fields(Request)[3:]]
    if strange := [name for name in options if name not in known]:
        raise unexpected(strange[0], known)
    return Request(paths, label, scores, **options)
