"""Printing: results to standard output, and notes to standard error."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rocpr.display import Block, as_text, printable
from rocpr.errors import DataWarning


class Printer:
    """Gathers a command's notes, data warnings among them, and prints them with its result."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}

    def note(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self.notes:
                self.notes[note] = None
                print(f"note: {printable(note)}", file=sys.stderr)

    def text(self, blocks: Sequence[Block]) -> None:
        print(as_text(blocks))

    def json(self, result: dict[str, Any]) -> None:
        from rocpr.results import jsonable

        notes = list(dict.fromkeys([*self.notes, *result.get("notes", ())]))
        print(json.dumps(jsonable(result | {"notes": notes}), indent=2, allow_nan=False))


@contextlib.contextmanager
def printer() -> Iterator[Printer]:
    """Within this, a `DataWarning` becomes a note."""
    out = Printer()
    with warnings.catch_warnings():
        show_others = warnings.showwarning

        def show(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if issubclass(category, DataWarning):
                out.note([str(message)])
            else:
                show_others(message, category, *where, **more)

        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = show
        yield out
