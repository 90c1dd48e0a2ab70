"""The counts of one or more models on the same rows, and the way from them to evaluations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rocpr.counts import Table, count_cells
from rocpr.errors import cautions, warn
from rocpr.evaluation.evaluate import Evaluation
from rocpr.inputs.rows import Rows
from rocpr.streaming.bins import ApproximateEvaluation, BinnedTable, Bins, approximation_note
from rocpr.streaming.census import Census
from rocpr.streaming.piles import Part, Pile
from rocpr.streaming.spill import Spill, StoredTable


def new_pile(approximate: int | None, room: int | None = None) -> Pile:
    """Bins of `approximate` bytes, if given; otherwise exact, and on disk beyond `room` cells."""
    return Bins(approximate) if approximate else Pile() if room is None else Spill(room)


class Tally:
    """A census of rows, and each model's pile."""

    def __init__(self, census: Census, piles: dict[str, Pile]) -> None:
        self.census, self.piles = census, piles

    def add(self, batch: Rows, labels_name: str = "`labels`") -> None:
        """Count a batch that was prepared by the census's rules, and has a score for each pile in turn."""
        census = self.census.including(batch, labels_name)
        if len(batch.is_positive):
            for model, pile in zip(batch.scores, self.piles.values(), strict=True):
                pile.add(Part(count_cells(batch, model), batch.units), census)
        self.census = census

    def evaluations(self, prevalence: float | None = None, notes: Sequence[str] = ()) -> list[Evaluation]:
        basis = self.census.basis(prevalence)
        tables = {name: pile.table(self.census, basis) for name, pile in self.piles.items()}
        return evaluations_of(tables, self.census, notes)


def evaluations_of(tables: Mapping[str, Table], census: Census, notes: Sequence[str] = ()) -> list[Evaluation]:
    """An evaluation of each finished table. Each carries the notes of all, as models on the same rows do."""
    binned = {name: table for name, table in tables.items() if isinstance(table, BinnedTable)}
    notes = (*notes, *census.notes(), *(approximation_note(*each) for each in binned.items()))
    for caution in cautions(notes):
        warn(caution)
    evaluations = []
    for name, table in tables.items():
        kind, title = (ApproximateEvaluation, f"{name} (approximate)") if name in binned else (Evaluation, name)
        ev = kind(title, table, census.classes, census.rows, census.dropped, notes)
        may_be_labels = isinstance(table, StoredTable) and len(table) == 2
        (replace(ev, count_table=table.in_memory("a look at two scores")) if may_be_labels else ev).warn_if_doubtful()
        evaluations.append(ev)
    return evaluations
