"""Which files and columns to evaluate, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal

from rocpr._base.types import cached
from rocpr._inputs.options import Missing
from rocpr._inputs.slices import Period
from rocpr._io.source import Source, open_source
from rocpr._streaming.sizes import default_memory, parse_size

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True, eq=False)
class FileOptions:
    """The options of `rocpr.evaluate_file`."""

    paths: Paths
    label: str | None = None
    scores: Sequence[str] = ()
    positive: object = None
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
    header: bool | None = None
    predicted: str | Sequence[str] | Literal[False] | None = None
    by: Sequence[str] = ()
    period: Period | None = None
    folds: str | None = None
    score_prefix: Sequence[str] = ()
    label_prefix: str | None = None

    @cached
    def source(self) -> Source:
        return open_source(self.paths, sheet=self.sheet, encoding=self.encoding, header=self.header)

    @cached
    def memory_bytes(self) -> int:
        return default_memory() if self.memory is None else parse_size(self.memory, "memory")
