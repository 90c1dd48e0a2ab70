"""What a command prints, as a library result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rocpr._base.display import Block, Shown
from rocpr._base.types import jsonable

Record = dict[str, object]
"""A JSON object, before `jsonable` has made it strict."""


@dataclass(frozen=True, eq=False, repr=False)
class Printout(Shown):
    """Print it for the text, or call `to_dict` for the JSON. Only the one that is asked for is worked out."""

    text: Callable[[], list[Block]]
    record: Callable[[], Record]
    notes: Sequence[str] = ()

    def blocks(self) -> list[Block]:
        return [*self.text(), *dict.fromkeys(self.notes)]

    def to_dict(self) -> dict[str, Any]:
        found = jsonable(self.record())
        return {**found, "notes": list(dict.fromkeys([*self.notes, *found.get("notes", ())]))}
