"""From the names that a user types to the files that they stand for: each once, and none that is stale."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from rocpr._base.errors import InputError, listing, plural
from rocpr._io.disk import reading

_UNFINISHED = "_temporary"
"""Where Spark and Hadoop keep the output of tasks that may fail, or be run twice."""
_MARKER = re.compile(r"_SUCCESS|_(?:common_)?metadata|_(?:started|committed)_\w+|_spark_metadata|.*\.crc")
_NOT_PARQUET = "only Parquet files are read"
_HIDDEN = "a name that starts with _ or . is hidden, and read only if you name it"
_PART = re.compile(r"part[-_.]?\d.*|\d+_\d+(?:_.*)?")
_TABLES = {
    "Delta": "_delta_log",
    "Hudi": ".hoodie",
    "Iceberg": "metadata/*.metadata.json*",
    "Paimon": "snapshot/LATEST",
}
"""Tables that keep replaced and deleted rows in their parts, and what lies in the root of each."""


class Found(NamedTuple):
    """An input file, and the folder that it is a part of if the user named one."""

    name: str
    folder: Path | None = None


def find(names: Sequence[str]) -> tuple[list[Found], list[str]]:
    """Expand patterns and folders. Gives the files, and notes on any that were passed over."""
    strays: dict[str, list[str]] = {_NOT_PARQUET: [], _HIDDEN: []}
    found = [each for name in names for each in _expand(name, strays)]
    notes = [f"Passed over {listing(own)}: in a folder, {reason}." for reason, own in strays.items() if own]
    if [each.name for each in found] != [names[0]]:  # one file, named by itself, is taken as meant
        _refuse_tables(found)
        finished = _finished(found, names)
        if unfinished := len(found) - len(finished):
            notes.append(f"Passed over {plural(unfinished, 'file')} that a Spark job wrote and never committed.")
        found = finished
    _refuse_repeats(found)
    return found, notes


def _expand(name: str, strays: dict[str, list[str]]) -> list[Found]:
    if name == "-":
        return [Found(name)]
    if re.match(r"[A-Za-z][\w+.-]+://", name):
        raise InputError(f"{name} is a URL, and only local files are read. Download it first.")
    if not name:
        raise InputError("the file name is empty. Give the path of a file, or - for standard input.")
    name = os.path.expanduser(name)  # noqa: PTH111 (Path would respell the name, and raise on ~nobody)
    matches = [name] if os.path.lexists(name) else sorted(glob.glob(name, recursive=True))  # noqa: PTH207
    if matches != [name]:
        matches = [match for match in matches if not _MARKER.fullmatch(Path(match).name)]
    if not matches:
        problem = f"no file matches {name}" if re.search(r"[*?[]", name) else f"there is no file {name}"
        raise InputError(f"{problem}. Check the name and the current folder.")
    found = [each for match in matches for each in (_parts(match, strays) if Path(match).is_dir() else [Found(match)])]
    if not found:
        raise InputError(
            f"{name} is a folder with no Parquet parts. Name a file, or a pattern such as {Path(matches[0], '*.csv')}."
        )
    return found


def _parts(name: str, strays: dict[str, list[str]]) -> list[Found]:
    """A folder's Parquet files, whatever they are called. The names of the rest go into `strays`, by reason."""
    parts, others = [], []
    with reading(name):
        for path in _walk(Path(name), ()):
            if _is_hidden(path):
                if not _MARKER.fullmatch(path.name) and (path.is_dir() or path.suffix.lower() in (".parquet", ".pq")):
                    strays[_HIDDEN].append(path.name)
            elif _is_parquet(path):
                parts.append(Found(str(path), Path(name)))
            elif path.stat().st_size:  # Hive leaves empty files for tasks that had no rows
                others.append(path)
    _refuse_tables(parts)
    odd = [path for path in others if _PART.fullmatch(path.name) or "=" in path.parent.name]
    if parts and odd:
        raise InputError(
            f"{odd[0]} lies among the parts of {name} but is not Parquet, and its rows would be lost. "
            "Name the files with a pattern, or move it away."
        )
    strays[_NOT_PARQUET] += [path.name for path in others]
    return parts


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Every file, through links too. A hidden folder comes as itself."""
    if (real := folder.resolve()) in above:
        raise InputError(f"{folder} is a link to a folder that holds it, so its rows would count twice. Remove it.")
    for path in sorted(folder.iterdir()):
        yield from _walk(path, (*above, real)) if not _is_hidden(path) and path.is_dir() else [path]


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "_")) and "=" not in path.name and path.name != _UNFINISHED


def _is_parquet(path: Path) -> bool:
    if path.suffix.lower() in (".parquet", ".pq"):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        start = stream.read(4)
    is_packed = start.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd"))
    return start == b"PAR1" or (is_packed and ".parquet" in map(str.lower, path.suffixes))


def _refuse_tables(found: Sequence[Found]) -> None:
    """Refuse the parts of a table, wherever above them its root is."""
    examples = {Path(os.path.realpath(each.name)).parent: each.name for each in found if _is_part(each.name)}
    for folder, name in {above: name for own, name in examples.items() for above in (own, *own.parents)}.items():
        for kind, marker in _TABLES.items():
            if any(folder.glob(marker)):
                raise InputError(
                    f"{name} is a part of the {kind} table in {folder}, whose parts can hold deleted and replaced "
                    "rows. Export the table as plain Parquet."
                )


def _is_part(name: str) -> bool:
    with reading(name):
        return name != "-" and _is_parquet(Path(name))


def _finished(found: Sequence[Found], names: Sequence[str]) -> list[Found]:
    """Without what Spark wrote and never committed, unless that is all that the user named."""
    is_meant = all(_UNFINISHED in Path(name).parts for name in names)

    @cache
    def streamed(folder: Path) -> set[str] | None:
        """The names of the files that a streaming job has committed, if this is the output of one."""
        if not (log := folder / "_spark_metadata").is_dir():
            return None if folder == folder.parent else streamed(folder.parent)
        with reading(str(log)):
            entries = "".join(path.read_text(errors="replace") for path in log.glob("[0-9]*"))
        return set(map(unquote, re.findall(r'"path":"[^"]*/([^"/]*)"', entries)))

    def is_finished(path: Path) -> bool:
        committed = streamed(path.absolute().parent)
        return (is_meant or _UNFINISHED not in path.parts) and (committed is None or path.name in committed)

    if not (kept := [each for each in found if each.name == "-" or is_finished(Path(each.name))]):
        raise InputError(f"{found[0].name} is output that a Spark job never committed. Run the job again.")
    return kept


def _refuse_repeats(found: Sequence[Found]) -> None:
    seen: dict[object, str] = {}
    for name, _ in found:
        with reading(name):
            status = None if name == "-" else Path(name).stat()
        identity = status and (status.st_dev, status.st_ino or os.path.realpath(name))
        if identity in seen:
            again = "" if seen[identity] == name else f" (also as {seen[identity]})"
            raise InputError(f"{name} is given twice{again}, so its rows would count twice. Give it once.")
        seen[identity] = name
