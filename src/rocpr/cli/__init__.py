"""The `rocpr` command. Each command is one file that parses, calls the library and prints."""

import atexit
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from rocpr._base.display import printable
from rocpr._base.errors import InputError, on_command_line

COMMANDS = ("evaluate", "curve", "area", "threshold", "compare", "check", "plot", "report", "fit", "count")
"""Each is a function of that name in a module of that name. Modules import the library only when they run."""
_DEBUG = "ROCPR_DEBUG"


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status: 0 done, 1 a failed check, 2 anything else."""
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
    if sys.stdout is None:
        return _fail("standard output is closed. Send it to a file, or to /dev/null.")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # loading libraries makes many objects and no garbage
    atexit.register(gc.freeze)  # nor is there any point in collecting them at the end
    try:
        _silence_native_code()
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again at exit
        if not isinstance(error, BrokenPipeError):
            return _fail(f"{error}.")
        return 2 if sys.argv[1:2] == ["check"] else 0  # a verdict that nobody heard is no pass
    except SystemExit:
        raise
    except BaseException as error:  # a Rust panic is no Exception, and Python's own status of 1 means a failed check
        if os.environ.get(_DEBUG):
            sys.excepthook(type(error), error, error.__traceback__)
        return _fail(
            f"rocpr itself failed ({type(error).__name__}: {error}), which says nothing of the model. "
            f"Please report it, with what the command prints when {_DEBUG}=1 is set."
        )
    return status


def _silence_native_code() -> None:
    """Give Python a standard error of its own. Rust prints a backtrace for a panic, even one that we then explain."""
    if sys.stderr is not None and not os.environ.get(_DEBUG):
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _fail(message: str) -> int:
    with contextlib.suppress(OSError):  # the status must still get out
        print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 2


def _version() -> str:
    from importlib.metadata import version

    return version("rocpr")
