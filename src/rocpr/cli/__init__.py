"""The `rocpr` command. Each command is one file that parses, calls the library and prints."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from rocpr.display import printable
from rocpr.errors import InputError, on_command_line

COMMANDS = ("evaluate", "curve", "area", "threshold", "compare", "check", "plot", "report", "fit", "count")
"""Each is a function of that name in a module of that name. Modules import the library only when they run."""


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status: 0 done, 1 a failed check, 2 bad input or usage."""
    from cyclopts import App, CycloptsError, Parameter

    app = App(
        name="rocpr",
        help="How good a classifier is, how sure you can be, whether it beats another, and which threshold to use.",
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    named = arguments[0] if arguments and arguments[0] in COMMANDS else None
    for position, name in enumerate(COMMANDS):
        if named in (None, name):
            app.command(getattr(import_module(f"rocpr.cli.{name}"), name), sort_key=position)
    spelling = on_command_line.set(True)
    try:
        status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except CycloptsError as error:
        return _fail(f"{error}\nSee {f'rocpr {named}' if named else 'rocpr'} --help.")
    except MemoryError:
        return _fail("out of memory. Free some, or give fewer rows or columns.")
    finally:
        on_command_line.reset(spelling)
    return int(status or 0)


def main() -> int:
    """`run` as a process: a closed pipe, a full disk and Ctrl-C each end without a traceback."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that temporary files go
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here needs its threads, which are slow to start
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # loading libraries makes many objects and no garbage
    atexit.register(gc.freeze)  # nor is there any point in collecting them at the end
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again at exit
        if not isinstance(error, BrokenPipeError):
            return _fail(f"{error}.")
        return 1 if sys.argv[1:2] == ["check"] else 0  # a verdict that nobody heard is no pass
    return status


def _fail(message: str) -> int:
    print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 2


def _version() -> str:
    from importlib.metadata import version

    return version("rocpr")
