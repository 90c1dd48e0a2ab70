"""The counts of one or more models on the same rows, and the way from them to evaluations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rocpr._base.errors import cautions, warn
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.rows import Rows
from rocpr._results.evaluation import Evaluation
from rocpr._streaming.binned_store import ApproximateEvaluation, BinnedStore, BinnedTable, approximation_note
from rocpr._streaming.disk_store import DiskStore, StoredTable
from rocpr._streaming.memory_store import MemoryStore, Part
from rocpr._streaming.metadata import BatchMetadata
from rocpr._table.counts import Table, count_cells


def new_store(approximate: int | None, room: int | None = None) -> MemoryStore:
    """Bins of `approximate` bytes, if given; otherwise exact, and on disk beyond `room` cells."""
    return BinnedStore(approximate) if approximate else MemoryStore() if room is None else DiskStore(room)


class StreamingCounts:
    """What is known of the rows, and each model's store of counts."""

    def __init__(self, metadata: BatchMetadata, stores: dict[str, MemoryStore]) -> None:
        self.metadata, self.stores = metadata, stores

    def add(self, batch: Rows, labels_name: str = "`labels`") -> None:
        """Count a batch that was prepared by the metadata's rules, and has a score for each store in turn."""
        metadata = self.metadata.including(batch, labels_name)
        if len(batch.is_positive):
            for model, store in zip(batch.scores, self.stores.values(), strict=True):
                store.add(Part(count_cells(batch, model), batch.weight_scale), metadata)
        self.metadata = metadata

    def evaluations(self, prevalence: float | None = None, notes: Sequence[str] = ()) -> list[Evaluation]:
        weighting = self.metadata.weighting(prevalence)
        tables = {name: store.table(self.metadata, weighting) for name, store in self.stores.items()}
        return evaluations_of(tables, self.metadata, notes)


def evaluations_of(tables: Mapping[str, Table], metadata: BatchMetadata, notes: Sequence[str] = ()) -> list[Evaluation]:
    """An evaluation of each finished table. Each carries the notes of all, as models on the same rows do."""
    binned = {name: table for name, table in tables.items() if isinstance(table, BinnedTable)}
    notes = (*notes, *metadata.notes(), *(approximation_note(*each) for each in binned.items()))
    for caution in cautions(notes):
        warn(caution)
    evaluations = []
    for name, table in tables.items():
        kind, title = (ApproximateEvaluation, f"{name} (approximate)") if name in binned else (Evaluation, name)
        sample, unscored = (
            ScoredSample(table, name=title),
            metadata.retention.unscored(name) if metadata.retention else 0.0,
        )
        ev = kind(title, sample, metadata.classes, metadata.rows, metadata.dropped, notes, unscored)
        may_be_labels = isinstance(table, StoredTable) and len(table) == 2
        looked_at = replace(ev, sample=ScoredSample(table.in_memory("a look at two scores"))) if may_be_labels else ev
        looked_at.warn_if_doubtful()
        evaluations.append(ev)
    return evaluations
