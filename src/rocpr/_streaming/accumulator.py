"""`Accumulator`, for rows that come a batch at a time."""

from collections.abc import Hashable
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from rocpr._base.errors import InputError, listing, option, plural, unknown
from rocpr._inputs.columns import title
from rocpr._inputs.options import Missing, Origin
from rocpr._inputs.prepare import prepare
from rocpr._results.evaluation import Evaluation, model_name
from rocpr._streaming import saved
from rocpr._streaming.binned_store import USUAL_SIZE, BinnedStore
from rocpr._streaming.counts import StreamingCounts, new_store
from rocpr._streaming.memory_store import MemoryStore
from rocpr._streaming.metadata import BatchMetadata
from rocpr._streaming.sizes import parse_size, show_size

_ROW_OF_BATCH = "row {} of this batch (counting from 0)"


class Accumulator:
    """Counts that grow batch by batch, and give what `rocpr.evaluate` would on all the rows at once.

    It keeps each distinct score with the mass of each class at it, and no rows. Accumulators add with `+`,
    pickle, and save to a file. One accumulator is for one thread; give each its own, and add them up.

    Args:
        positive: The label of the event. Inferred only for 0/1, -1/1, booleans, true/false and yes/no.
        missing: "error" refuses a batch with missing values; "drop" leaves their rows out and counts them.
        lower_is_positive: Lower scores mean positive.
        one_vs_rest: Accept more than two labels, and count all but `positive` as negative.
        approximate: Hold no more than this, such as "4MB", or 16 MB if True, by putting neighbouring scores
            in one bin. The result then has `bounds()`, which are certain to hold the exact areas.
        name: What to call the model. The default is the name of the first batch's score column.

    >>> first, second = Accumulator(), Accumulator()
    >>> first.update([0, 0], [0.1, 0.4])
    >>> second.update([1, 1], [0.35, 0.8])
    >>> (first + second).evaluate().roc_auc()
    0.75
    """

    def __init__(
        self,
        *,
        positive: Hashable = None,
        missing: Missing = "error",
        lower_is_positive: bool = False,
        one_vs_rest: bool = False,
        approximate: bool | int | str = False,
        name: str | None = None,
    ) -> None:
        positive = positive.item() if isinstance(positive, np.generic) else positive
        self.name = name
        self._metadata = BatchMetadata(positive, bool(lower_is_positive), bool(one_vs_rest), missing)
        size = USUAL_SIZE if approximate is True else parse_size(approximate, "approximate") if approximate else None
        self._store = new_store(size)
        prepare([], {}, self._metadata.rules(), partial=True)  # bad options are refused now, not at the first batch

    @property
    def rows(self) -> int:
        """How many rows have been counted, not including those `dropped`."""
        return self._metadata.rows

    @property
    def dropped(self) -> int:
        """How many rows were left out for a missing value."""
        return self._metadata.dropped

    @property
    def approximate(self) -> int | None:
        """The most bytes that the approximate form holds, or None for the exact form."""
        return self._store.size if isinstance(self._store, BinnedStore) else None

    def update(
        self, labels: object, scores: object, *, weights: object = None, counts: object = None, data: object = None
    ) -> None:
        """Count a batch, which may have one class or no rows. A batch that is refused changes nothing.

        The arguments are those of `rocpr.evaluate`. Give `weights` with every batch or with none.
        """
        name, origin = model_name(scores), Origin(_ROW_OF_BATCH.format, self._metadata.as_typed)
        options = self._metadata.rules()._replace(weights=weights, counts=counts, data=data, origin=origin)
        batch = prepare(labels, {name: scores}, options, partial=True)
        counted = self._counted()
        counted.add(batch, f"column {labels!r}" if isinstance(labels, str) else title(labels, "labels"))
        self._metadata = counted.metadata
        if self.name is None and batch.source.given:
            self.name = name

    def evaluate(self, *, prevalence: float | None = None) -> Evaluation:
        """The results so far, which later batches do not change. `prevalence` is the share expected in use."""
        return self._counted().evaluations(prevalence)[0]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the counts, whole or not at all, for `rocpr.load` and the commands. End the name with .rocpr."""
        saved.write(self._counted(), path)

    def __add__(self, other: "Accumulator") -> Self:
        """The counts of both. If either is approximate the sum is too, in the smaller size."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        metadata = self._metadata.plus(other._metadata)
        size = min(filter(None, (self.approximate, other.approximate)), default=None)
        smaller, larger = (self, other) if self._store.held < other._store.held else (other, self)
        store, parts = larger._store.copy(), smaller._store.parts
        if size != larger.approximate:
            store, parts = new_store(size), store.parts + parts
        for part in parts:
            store.add(part, metadata)
        return self._of(other.name if self.name is None else self.name, metadata, store)

    def __radd__(self, other: int) -> Self:
        """So that `sum` works."""
        return self.__copy__() if type(other) is int and other == 0 else NotImplemented

    def __copy__(self) -> Self:
        return self._of(self.name, self._metadata, self._store.copy())

    def __repr__(self) -> str:
        form = f"approximate in {show_size(self.approximate)}" if self.approximate else "exact"
        return f"<Accumulator {self.name or 'scores'!r}: {plural(self.rows, 'row')}, {form}>"

    @classmethod
    def _of(cls, name: str | None, metadata: BatchMetadata, store: MemoryStore) -> Self:
        made = cls.__new__(cls)
        made.name, made._metadata, made._store = name, metadata, store
        return made

    def _counted(self) -> StreamingCounts:
        return StreamingCounts(self._metadata, {str(self.name or "scores"): self._store})


def load(path: str | PathLike[str], *, score: str | None = None) -> Accumulator:
    """The counts that `Accumulator.save` or `rocpr count` wrote. `score` picks one model, if there are several.

    Nothing in the file is run as code, and one that is cut short, damaged or too new is refused.
    """
    file = saved.SavedCounts(Path(path).expanduser(), str(path))
    first, *others = file.models
    if score is None and others:
        names = listing([repr(name) for name in file.models])
        raise InputError(f"{path} holds the counts of {names}. Name one, for example {option('score', first)}.")
    if (name := first if score is None else score) not in file.models:
        raise InputError(f"{path}: {unknown('score', name, file.models)}")
    store = new_store(file.models[name].approximate)
    file.pour(name, store, file.metadata)
    return Accumulator._of(name, file.metadata, store)
