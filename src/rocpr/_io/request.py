"""From files to checked rows and to evaluations: whole if they fit in memory, and otherwise in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from rocpr._base.errors import InputError, option, plural
from rocpr._base.progress import progress
from rocpr._base.types import Array, cached
from rocpr._inputs.options import Origin, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Rows
from rocpr._io import outroc
from rocpr._io.budget import PROGRAM_BYTES, Budget
from rocpr._io.choose import check_for_confidence, choose_columns, id_columns
from rocpr._io.clean import is_text
from rocpr._io.options import FileOptions
from rocpr._io.predictions import Confidence
from rocpr._io.source import Kind
from rocpr._kernels import ordering
from rocpr._results.evaluation import Evaluation
from rocpr._streaming.sizes import show_size

if TYPE_CHECKING:
    from rocpr._streaming.counts import StreamingCounts


class _Columns(NamedTuple):
    label: str
    scores: list[str]
    keys: list[str]
    wanted: dict[str, Kind]
    notes: list[str]
    confidences: dict[str, Confidence]


@dataclass(frozen=True, eq=False)
class Request(FileOptions):
    """Reading what the options name."""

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
        rows.source.notes = (*columns.notes, *rows.source.notes)
        return rows.turned_for(self.turned)

    @cached
    def turned(self) -> list[str]:
        """The columns in `lower_is_positive_for`."""
        named = self.lower_is_positive_for
        return [self.source.resolve(name) for name in ([named] if isinstance(named, str) else named)]

    def read(self, wanted: dict[str, Kind]) -> pl.DataFrame:
        """Every row of these columns, of which there must be some."""
        mapped = max(reader.mapped_bytes for reader in self.source.readers)
        frame = self.source.read(wanted, at_once=self._budget(len(wanted)).holds(self.source.estimated_rows(), mapped))
        if frame.is_empty():
            raise InputError(f"{self.source.name} has no rows. It needs a row for each case.")
        return frame

    def possible_ids(self, keys: Sequence[str]) -> dict[str, Array]:
        """The unused columns that may name the cases, with each value as a number that stands for it."""
        names = id_columns(self.source, self._columns(keys, ()).wanted)
        return {name: self.source.read({name: "key"}).to_series().alias("").hash().to_numpy() for name in names}

    def extra_columns(self) -> dict[str, str]:
        """The file's column for each of weights, counts and cluster that was given."""
        roles = {"weights": self.weights, "counts": self.counts, "cluster": self.cluster}
        return {role: self.source.resolve(name) for role, name in roles.items() if name is not None}

    def options(self, frame: pl.DataFrame, wanted: Mapping[str, Kind], start: int | None = None) -> RowOptions:
        """How to take a frame of the `wanted` columns: all rows, or a batch that begins at row `start`."""
        extras: Any = {role: frame.get_column(name) for role, name in self.extra_columns().items()}
        label = next(name for name, kind in wanted.items() if kind == "label")
        # Text is matched against the whole column here, or a batch that lacks 'A' would settle for 'a'.
        positive = self.source.label_named(label, self.positive)
        as_typed = start is None or not is_text(frame.get_column(label))
        return RowOptions(
            **extras,
            positive=positive,
            prevalence=self.prevalence,
            missing=self.missing,
            lower_is_positive=self.lower_is_positive,
            one_vs_rest=self.one_vs_rest,
            origin=Origin(lambda row: self.source.locate((start or 0) + row), as_typed, self.source.notes(wanted)),
        )

    def require_one_direction(self, what: str) -> None:
        if self.lower_is_positive_for:
            raise InputError(
                f"{what} have one direction for all scores. Leave out {option('lower_is_positive_for')}, "
                f"and run those scores separately with {option('lower_is_positive', True)}."
            )

    def require_room(self, scores: int, keys: int = 0, pooled: bool = False) -> None:
        """Refuse to read every row of so many columns if that would take more memory than is allowed."""
        budget, size = replace(self._budget(scores, keys), pooled=pooled), self.source.estimated_rows()
        if not budget.holds(size):
            raise InputError(
                f"{self.source.name} has about {plural(size, 'row')}, and paired comparisons, slices, classes and "
                f"clusters need them all in memory. That takes about {show_size(budget.needed(size) + PROGRAM_BYTES)}, "
                f"and {show_size(budget.memory)} is allowed. Allow more with {option('memory')}, or use fewer rows."
            )

    def evaluations(self) -> list[Evaluation]:
        """One evaluation for each score column, all on the same rows."""
        if self.gives_rows:
            return Evaluation.of_each(self.rows())
        counted, notes = self.counted()
        return counted.evaluations(self.prevalence, notes)

    def counted(self, approximate: int | None = None) -> "tuple[StreamingCounts, list[str]]":
        """The counts, which may lack a class, and notes on them. What memory cannot hold is on disk."""
        from rocpr._io import saved
        from rocpr._streaming.counts import StreamingCounts, new_store
        from rocpr._streaming.metadata import BatchMetadata

        self.require_one_direction("counts that are saved, or taken in batches,")
        if not self.source.has_rows:
            names, is_weighted = saved.models_of(self)
            room = Budget(self.memory_bytes, len(names), is_weighted).batch_rows(approximate=True)  # as any may be
            return saved.add_up(self, names, room, approximate)
        metadata = BatchMetadata(self.positive, self.lower_is_positive, self.one_vs_rest, self.missing, as_typed=True)
        if self._is_outroc:
            rows = self.rows()
            counted = StreamingCounts(metadata, {name: new_store(approximate) for name in rows.scores})
            counted.add(rows)
            counted.metadata = replace(
                counted.metadata, weightless=0
            )  # the two rows for a probability are not the user's
            return counted, list(rows.source.notes)
        columns = self._own_columns
        room = self._budget(len(columns.scores)).batch_rows(approximate is not None)
        counted = StreamingCounts(metadata, {name: new_store(approximate, room) for name in columns.scores})
        self._count(counted, columns, room)
        notes = [*columns.notes, *self.source.notes(columns.wanted)]
        if self.gives_rows:
            return counted, notes
        note = f"The rows need more than the {show_size(self.memory_bytes)} allowed, so only their counts were kept."
        if self.memory_bytes < PROGRAM_BYTES:
            note += f" The program itself takes up to {show_size(PROGRAM_BYTES)}, whatever is allowed."
        return counted, [*notes, note]

    def _count(self, counted: "StreamingCounts", columns: _Columns, batch_rows: int) -> None:
        from rocpr._streaming.metadata import of_one_batch

        start = 0
        with progress("Counting rows", self.source.estimated_rows()) as advance:
            for frame in self.source.batches(columns.wanted, batch_rows):
                if start == 0:  # within one source each label has one spelling, and two spellings are two labels
                    own = self.options(frame, columns.wanted, start)
                    counted.metadata = replace(counted.metadata, positive=own.positive, as_typed=own.origin.as_typed)
                try:
                    batch = self._prepare(frame, columns, start, partial=True)
                except InputError as error:
                    is_all = start == 0 and frame.height < batch_rows
                    raise (error if is_all else of_one_batch(error)) from None
                counted.add(batch, f"column {columns.label!r}")
                start += frame.height
                advance(frame.height)
                del frame, batch  # before the next is read
        counted.metadata = replace(counted.metadata, as_typed=True)

    def score_batches(self, rows: int) -> Iterator[dict[str, pl.Series]]:
        """Each model's scores in every row of the files, whatever else the row lacks."""
        self.source.require_rows()
        if self._is_outroc:
            raise InputError(f"{self.source.name} is a finished SAS OUTROC table, which has no rows to flag.")
        if self.label is None and self.scores and not self.predicted:  # scores alone need no labels
            wanted: dict[str, Kind] = dict.fromkeys(map(self.source.resolve, self.scores), "number")
            yield from (frame.to_dict() for frame in self.source.batches(wanted, rows))
            return
        columns = self._own_columns
        used = [*columns.scores, *(each.predicted for each in columns.confidences.values())]
        for frame in self.source.batches({name: columns.wanted[name] for name in used}, rows):
            yield _scores(frame, columns)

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
        given = [self.predicted] if isinstance(self.predicted, str) else self.predicted or ()
        predicted = [source.resolve(name) for name in given]
        others = [*extras.values(), *keys, *taken, *predicted]
        label, scores, notes = choose_columns(source, self.label, self.scores, taken=others)
        if self.predicted is None and not self.lower_is_positive:
            check_for_confidence(source, label, scores)
        if predicted and (len(predicted) != len(scores) or label in predicted or set(predicted) & set(scores)):
            raise InputError(f"give {option('predicted')} a column of its own for each score, in the same order.")
        if predicted and (self.lower_is_positive or self.lower_is_positive_for):
            raise InputError(
                f"with {option('predicted')}, higher means positive. Leave out the option that says lower."
            )
        confidences = {
            score: Confidence.of(source, label, score, own, self.positive)
            for score, own in zip(scores, predicted, strict=False)
        }
        notes += [each.note(score) for score, each in confidences.items()]
        return _Columns(
            label, scores, keys, column_kinds([label, *predicted], scores, extras, keys), notes, confidences
        )

    def _prepare(self, frame: pl.DataFrame, columns: _Columns, start: int | None = None, **how: Any) -> Rows:
        return prepare(
            frame.get_column(columns.label),
            _scores(frame, columns),
            self.options(frame, columns.wanted, start),
            keys=tuple(map(frame.get_column, columns.keys)),
            **how,
        )


def _scores(frame: pl.DataFrame, columns: _Columns) -> dict[str, pl.Series]:
    scores = {name: frame.get_column(name) for name in columns.scores}
    return scores | {name: each.of_positive(scores[name], frame) for name, each in columns.confidences.items()}


def column_kinds(
    labels: Sequence[str], numbers: Sequence[str], extras: Mapping[str, str], keys: Sequence[str]
) -> dict[str, Kind]:
    """How to read each column. One with several uses is read for the strictest."""
    clusters = [name for role, name in extras.items() if role == "cluster"]
    wanted: dict[str, Kind] = dict.fromkeys([*labels, *keys, *clusters], "key")
    wanted |= dict.fromkeys([*(name for role, name in extras.items() if role != "cluster"), *numbers], "number")
    return wanted | dict.fromkeys(labels, "label")
