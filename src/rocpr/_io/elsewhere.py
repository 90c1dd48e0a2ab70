"""Making one call in a new Python process, for a forked one that cannot use Polars itself."""

import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from rocpr._base.errors import warn

Result = TypeVar("Result")

_PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; from rocpr._io.elsewhere import answer; answer(sys.argv[1])"


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, with its warnings and any error. Standard input is shared."""
    with tempfile.TemporaryDirectory(prefix="rocpr-") as folder:
        message = Path(folder, "message")
        message.write_bytes(pickle.dumps((function, arguments)))
        subprocess.run([sys.executable, "-c", _PROGRAM, message, *sys.path], check=True)
        with message.open("rb") as stream:
            result, caught = pickle.load(stream)
    for text, category in caught:
        warn(text, category)
    if isinstance(result, Exception):
        raise result
    return result  # type: ignore[no-any-return]


def answer(message: str) -> None:
    """In the new process: replace the call in this file with its outcome."""
    function, arguments = pickle.loads(Path(message).read_bytes())
    with warnings.catch_warnings(record=True) as caught:
        try:
            result = function(*arguments)
        except Exception as error:
            result = error
    with Path(message).open("wb") as stream:
        pickle.dump(
            (result, [(cast(Warning, each.message).args[0], each.category) for each in caught]), stream, protocol=5
        )
