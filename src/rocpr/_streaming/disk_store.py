"""Exact count tables that are larger than memory.

What does not fit goes to a temporary file as *runs*: tables in order, cut into blocks. To merge runs, their
blocks are taken in the order of their first scores, as many at a time as fit. Whatever comes before the next
block's first score is then complete, and the rest, at most one block a run, waits for the next round.
"""

import contextlib
import mmap
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocpr._base.errors import InputError
from rocpr._base.progress import progress
from rocpr._base.types import Array, Masses
from rocpr._kernels import threads
from rocpr._kernels.plain import Cells
from rocpr._streaming.memory_store import MemoryStore, Part, cut, merge
from rocpr._streaming.metadata import BatchMetadata
from rocpr._table import counts
from rocpr._table.counts import Chunk, CountTable, Result, Table, Weighting, class_sums, lay_out

RUNS_AT_ONCE = 128


def packed(cells: Cells) -> bytes:
    """Cells as bytes that only this job will read again. Counts take the smallest integer type that holds them."""
    sums = cells.sums if len(cells.sums) > 2 else cells.sums.astype(np.min_scalar_type(int(cells.sums.max())))
    return pickle.dumps(tuple(map(np.ascontiguousarray, (cells.scores, sums))), protocol=5)


def unpacked(block: bytes) -> Cells:
    return Cells(*pickle.loads(block))


def restored(block: bytes) -> Cells:
    """`unpacked`, with the masses as floats, which is how formulas take them."""
    scores, sums = unpacked(block)
    return Cells(scores, sums.astype(float, copy=False))


def cells_before(scores: Array, limits: Array | np.generic, lower_is_positive: bool) -> Any:
    """How many of a table's scores are more suspect than each limit."""
    if lower_is_positive:
        return scores.searchsorted(limits)
    return len(scores) - scores[::-1].searchsorted(limits, "right")


class StoredTable(Table):
    """A count table that is kept outside this process's memory, and fetched whole only if it is small."""

    def __init__(self, sums: Sequence[tuple[Masses, Masses]], size: int, weighting: Weighting, fits: int) -> None:
        self.weighting, self.places, self._size, self._fits = weighting, lay_out(sums), size, max(fits, 2)
        self.totals = self.places[0].totals

    def __len__(self) -> int:
        return self._size

    def in_memory(self, purpose: str) -> CountTable:
        if len(self) > self._fits:
            return super().in_memory(purpose)
        scores, sums = zip(*self.map(lambda chunk: (chunk.scores, chunk.sums)), strict=True)
        return CountTable(Cells(np.concatenate(scores), np.hstack(sums)), self.weighting)


class _TempFile:
    """A temporary file with no name, which therefore goes when the process does, however that ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="rocpr-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, content: bytes) -> int:
        start, rest = self._file.tell(), memoryview(content)
        while rest:
            rest = rest[self._file.write(rest) :]
        return start

    def get(self, start: int, length: int) -> bytes:
        # A map needs no position in the file, which threads and forked children would share.
        lead = start % mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(self._file.fileno(), lead + length, offset=start - lead, access=mmap.ACCESS_READ) as mapped:
            return mapped[lead:]


class _Block(NamedTuple):
    file: _TempFile
    start: int
    length: int
    size: int
    first_score: np.generic
    weight_scale: Masses

    def read(self) -> bytes:
        return self.file.get(self.start, self.length)


def _write_blocks(file: _TempFile, part: Part, block_cells: int) -> list[_Block]:
    blocks = []
    for where in threads.slices(part.size, block_cells):
        cells = cut(part.cells, where)
        content, size = packed(cells), len(cells.scores)
        blocks.append(_Block(file, file.put(content), len(content), size, cells.scores[0], part.weight_scale))
    return blocks


class DiskTable(StoredTable):
    """A count table in a temporary file, with a block for each chunk."""

    def __init__(self, pieces: Iterable[Cells], weighting: Weighting, fits: int) -> None:
        file, sums = _TempFile(), []
        self._blocks: list[_Block] = []
        for cells in pieces:
            self._blocks += _write_blocks(file, Part(cells), counts.CHUNK_CELLS)
            for where in threads.slices(len(cells.scores), counts.CHUNK_CELLS):
                sums.append(class_sums(cut(cells, where), weighting.weighted))
            del cells  # before the next is made
        super().__init__(sums, sum(block.size for block in self._blocks), weighting, fits)

    def chunk(self, number: int) -> Chunk:
        return Chunk(restored(self._blocks[number].read()), self.places[number], self.weighting)

    def map(self, work: Callable[[Chunk], Result]) -> list[Result]:
        with progress("Reading the counts", len(self._blocks)) as advance:

            def one(number: int) -> Result:
                advance(1)
                return work(self.chunk(number))

            return threads.run(one, range(len(self._blocks)))


def chunks(table: Table) -> Iterator[Chunk]:
    """A table's chunks one after another, for output that is as large as the table."""
    if isinstance(table, DiskTable):
        yield from map(table.chunk, range(len(table.places)))
        return
    waiting = table.in_memory("writing every threshold").map(lambda chunk: chunk)[::-1]
    while waiting:
        yield waiting.pop()  # so that its running sums go once it is used


class DiskStore(MemoryStore):
    """Exact, and never working on much more than `room` cells at once."""

    def __init__(self, room: int) -> None:
        super().__init__()
        self._room = room
        self._block_cells = min(max(room // 2 // RUNS_AT_ONCE, 1), counts.CHUNK_CELLS)
        self._runs: list[list[_Block]] = []

    def table(self, metadata: BatchMetadata, weighting: Weighting) -> Table:
        if not self._runs:
            return super().table(metadata, weighting)
        if (rest := self.whole(metadata)) is not None:
            self._spill(rest)
            self._hold([])
        with _room_on_disk():
            while len(self._runs) > RUNS_AT_ONCE:
                file, groups = _TempFile(), threads.slices(len(self._runs), RUNS_AT_ONCE)
                self._runs = [self._merged_run(self._runs[some], file, metadata) for some in groups]
            runs, self._runs = self._runs, []
            return DiskTable(self._in_order(runs, metadata), weighting, self._room)

    def _keep(self, part: Part, metadata: BatchMetadata) -> None:
        if part.size > self._room // 2:
            self._spill(part)
            return
        super()._keep(part, metadata)
        if len(self.parts) == 1 and self.held > self._room // 3:
            self._spill(self.parts[0])
            self._hold([])

    def _is_due(self) -> bool:
        return self.held > self._room // 2 or super()._is_due()

    def _spill(self, part: Part) -> None:
        with _room_on_disk():
            file = self._runs[0][0].file if self._runs else _TempFile()
            self._runs.append(_write_blocks(file, part, self._block_cells))

    def _merged_run(self, runs: list[list[_Block]], file: _TempFile, metadata: BatchMetadata) -> list[_Block]:
        parts = (Part(cells, metadata.weight_scale) for cells in self._in_order(runs, metadata))
        return [block for part in parts for block in _write_blocks(file, part, self._block_cells)]

    def _in_order(self, runs: list[list[_Block]], metadata: BatchMetadata) -> Iterator[Cells]:
        assert self.score_type is not None
        lower, blocks = metadata.lower_is_positive, [block for run in runs for block in run]
        firsts = np.array([block.first_score.astype(self.score_type.dtype) for block in blocks])
        order = firsts.argsort()[:: 1 if lower else -1]
        waiting: list[Cells] = []
        with progress("Merging the counts", len(blocks)) as advance:
            for some in threads.slices(len(blocks), max(self._room // 2 // self._block_cells, 1)):
                for block in map(blocks.__getitem__, order[some]):
                    waiting.append(self._conformed(Part(unpacked(block.read()), block.weight_scale), metadata))
                ready, waiting = waiting, []
                if some.stop < len(blocks):
                    ends = [cells_before(each.scores, firsts[order[some.stop]], lower) for each in ready]
                    waiting = [cut(each, slice(end, None)) for each, end in zip(ready, ends, strict=True)]
                    ready = [cut(each, slice(end)) for each, end in zip(ready, ends, strict=True) if end]
                    waiting = [each for each in waiting if len(each.scores)]
                if ready:
                    yield merge(ready, lower)
                advance(some.stop - some.start)


@contextlib.contextmanager
def _room_on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot keep the counts in the folder for temporary files: {error.strerror or error}. "
            "Set TMPDIR to a folder with room, about 20 bytes a row, or 80 with weights."
        ) from error
