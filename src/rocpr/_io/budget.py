"""How much of a file fits in the memory allowed."""

from dataclasses import dataclass

PROGRAM_BYTES = 330 * 10**6
"""What Python and the libraries take before there is any data, with the kernels being compiled."""
FEWEST_ROWS = 1 << 15
_MOST_ROWS = 1 << 24


@dataclass(frozen=True)
class Budget:
    """The memory for a job with this many columns. The bytes for a row are measured peaks, rounded up."""

    memory: int
    models: int
    has_masses: bool
    keys: int = 0
    pooled: bool = False
    """Whether the scores are those of classes, and their micro average is wanted too."""

    @property
    def _for_data(self) -> int:
        return max(self.memory - PROGRAM_BYTES, self.memory // 8)

    @property
    def _fewest_rows(self) -> int:
        """So few that they fit in what the program takes anyway."""
        return max(FEWEST_ROWS // -(-self.models // 4), 1)

    def needed(self, rows: int) -> int:
        """The bytes that it takes to hold these rows and their tables."""
        per_model = 40 + 24 * self.has_masses + 24 * (self.models > 1)  # paired tests need each row's place
        per_model += (48 + 32 * self.has_masses) * (self.keys > 0) + 96 * self.pooled  # each has tables of its own
        return rows * (24 + self.models * per_model + 40 * self.has_masses + 32 * self.keys)

    def holds(self, rows: int, more_bytes: int = 0) -> bool:
        return rows <= self._fewest_rows or self.needed(rows) + more_bytes <= self._for_data

    def batch_rows(self, approximate: bool = False) -> int:
        """How many rows to count at once, beside what is waiting to go to disk."""
        per_row = (100 + 40 * self.models + 100 * approximate) * (2 if self.has_masses else 1)
        return min(max(self._for_data // per_row, self._fewest_rows), _MOST_ROWS)
