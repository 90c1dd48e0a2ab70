"""Saved counts, as one of the formats that a file may have."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from rocpr._io.disk import File
from rocpr._io.reader import Kind, Reader
from rocpr._streaming.saved import SavedCounts


class CountsFile(Reader):
    """A file of saved counts. It has no rows to give, and says so."""

    has_rows = False
    columns = ()

    def __init__(self, file: File) -> None:
        self.name = file.name
        self.file = file  # a temporary copy lasts as long as this does
        self.counts = SavedCounts(file.path, file.name)

    def pieces(self, wanted: Mapping[str, Kind], rows: int | None) -> Iterator[pl.DataFrame]:
        raise self.lacks_rows()

    def sample(self, names: Sequence[str]) -> pl.DataFrame:
        raise self.lacks_rows()

    def estimated_rows(self) -> int:
        return self.counts.metadata.rows
