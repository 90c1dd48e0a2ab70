"""Printing: results to standard output, and notes to standard error."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rocpr._base.display import Block, as_text, printable
from rocpr._base.errors import Caution, DataWarning
from rocpr._streaming.sizes import watching

if TYPE_CHECKING:
    from rocpr._io.request import Request
    from rocpr._render.printout import Printout
    from rocpr._results.grid import ResultGrid
    from rocpr._results.judged import Judged


class Printer:
    """Gathers a command's notes, data warnings among them, and prints them with its result."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}
        self._cautions: list[str] = []

    def note(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self.notes:
                self.notes[note] = None
                if isinstance(note, Caution):
                    self._cautions.append(note)
                else:
                    print(f"note: {printable(note)}", file=sys.stderr)

    def take_cautions(self) -> list[str]:
        """The cautions that have not been shown, for a caller that will show them."""
        taken, self._cautions = self._cautions, []
        return taken

    def text(self, blocks: Sequence[Block]) -> None:
        """Cautions go with the figures, so that they are kept wherever those are."""
        print(as_text([*self.take_cautions(), *blocks]))

    def show(self, result: "Printout", json: bool) -> None:
        self.note(result.notes)
        if json:
            self.json(result.record())
        else:
            self.text(result.text())

    def read(self, request: "Request", *, paired: bool = False, pooled: bool = False) -> "ResultGrid[Judged]":
        """`rocpr.read_grid`, with its notes shown before anything else can fail."""
        from rocpr._io.results import grid_of

        self.note((grid := grid_of(request, paired=paired, pooled=pooled)).notes)
        return grid

    def json(self, result: dict[str, Any]) -> None:
        from rocpr._base.types import jsonable

        notes = list(dict.fromkeys([*self.notes, *result.get("notes", ())]))
        print(json.dumps(jsonable(result | {"notes": notes}), indent=2, allow_nan=False))


@contextlib.contextmanager
def printer(memory: str | None = None) -> Iterator[Printer]:
    """Within this, a `DataWarning` becomes a note. So does it, if the process takes more than the `memory` allowed."""
    out = Printer()
    with warnings.catch_warnings():
        show_others = warnings.showwarning

        def show(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if issubclass(category, DataWarning):
                out.note(message.args[:1])
            else:
                show_others(message, category, *where, **more)

        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = show
        try:
            with watching(memory):
                yield out
        finally:
            for caution in out.take_cautions():
                print(f"note: {printable(caution)}", file=sys.stderr)
