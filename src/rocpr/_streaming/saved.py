"""Saved counts: a ZIP file that holds a JSON description and a NumPy array for each model.

docs/scale.md defines the format. Every later release must go on reading each version that was ever written.
"""

import contextlib
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from rocpr._base.errors import InputError
from rocpr._base.outputs import atomic
from rocpr._base.types import Array, PerClass
from rocpr._inputs.dropped import Dropped, Retention
from rocpr._kernels.plain import Cells
from rocpr._streaming.binned_store import COARSEST, BinnedStore, BinnedTable
from rocpr._streaming.counts import StreamingCounts
from rocpr._streaming.disk_store import chunks
from rocpr._streaming.memory_store import MemoryStore, Part
from rocpr._streaming.metadata import BatchMetadata
from rocpr._table.counts import Chunk, Table

SUFFIX = ".rocpr"
FORMAT, VERSION = "rocpr counts", 1
DESCRIPTION = "rocpr.json"

_LONGEST_DESCRIPTION = 1 << 24
_SUMS = ("positive", "negative", "positive_squares", "negative_squares")
_LABEL = (str, int, float, bool, type(None))
_Check = Callable[[object], bool]


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _is_flag(value: object) -> bool:
    return type(value) is bool


def _is_label(value: object) -> bool:
    return isinstance(value, _LABEL) and not (isinstance(value, float) and not math.isfinite(value))


def _is_power_of_two(value: object) -> bool:
    return isinstance(value, int | float) and not _is_flag(value) and math.frexp(value)[0] == 0.5


def _two(check: _Check) -> _Check:
    return lambda pair: type(pair) is list and len(pair) == 2 and all(map(check, pair))


_FIELDS: dict[str, _Check] = {
    "labels": _two(_is_label),
    "observations": _two(_is_count),
    "rows": _is_count,
    "dropped": _is_count,
    "weightless": _is_count,
    "weighted": _is_flag,
    "units": _two(_is_power_of_two),
    "lower_is_positive": _is_flag,
    "one_vs_rest": _is_flag,
    "positive": _is_label,
    "as_typed": _is_flag,
    "missing": lambda value: value in ("error", "drop"),
}
"""The description's keys that are fields of `BatchMetadata`, and what each may hold."""
_RENAMED = {"units": "weight_scale"}


def write(counted: StreamingCounts, path: str | PathLike[str], *, inputs: Collection[Path] = ()) -> None:
    """Save counts, which may lack a class or have no rows."""
    metadata = counted.metadata
    if odd := [label for label in (*metadata.labels, metadata.positive) if not _is_label(label)]:
        raise InputError(f"the label {odd[0]!r} cannot be saved. Use text, finite numbers or booleans as labels.")
    weighting = metadata.partial_weighting()
    tables = [store.table(metadata, weighting) if store.score_type else None for store in counted.stores.values()]
    models = [_model_as_json(number, *each) for number, each in enumerate(counted.stores.items())]
    description: dict[str, object] = {"format": FORMAT, "version": VERSION}
    description |= {key: getattr(metadata, _RENAMED.get(key, key)) for key in _FIELDS}
    if (retention := metadata.retention) is not None:
        # An accumulator's one model may have had another name in its batches.
        names = retention.scores if len(counted.stores) > 1 else counted.stores
        own = dict(zip(names, retention.scores.values(), strict=False))
        description["retention"] = _retention_as_json(retention.labels)
        for model in models:
            if model["name"] in own:
                model["retention"] = _retention_as_json(own[str(model["name"])])
    with atomic(path, inputs=inputs) as temporary, temporary.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            # A bare ZipInfo has a fixed date, so that the same counts give the same bytes.
            archive.writestr(zipfile.ZipInfo(DESCRIPTION), json.dumps(description | {"models": models}, indent=2))
            for model, table in zip(models, tables, strict=True):
                with archive.open(zipfile.ZipInfo(str(model["array"])), "w", force_zip64=True) as member:
                    _write_array(member, table, _columns(metadata, bool(model["approximate"])))
        file.flush()
        os.fsync(file.fileno())  # the rows may be gone by the time that the counts are next needed


def _model_as_json(number: int, name: str, store: MemoryStore) -> dict[str, object]:
    bins = {"size": store.size, "coarseness": store.coarseness} if isinstance(store, BinnedStore) else None
    return {"name": name, "array": f"model-{number}.npy", "approximate": bins}


def _retention_as_json(retention: Retention) -> dict[str, object]:
    lows, sums = (np.nan_to_num(values).tolist() for values in (retention.lows, retention.sums))
    return {"lows": lows, "sums": sums, "shift": retention.shift}


def _retention(entry: dict[str, Any]) -> Retention:
    found = Retention(np.array(entry["lows"], float), np.array(entry["sums"], float), entry["shift"])
    is_sound: object = found.sums.shape == (4, *found.lows.shape) and found.lows.ndim == 1 and _is_count(found.shift)
    is_sound = is_sound and (found.sums >= 0).all() and found.sums[:2].sum() < 2**63 and not np.isnan(found.lows).any()
    _require(is_sound and found.shift <= 63, "its record of dropped rows makes no sense")
    return found


def _columns(metadata: BatchMetadata, approximate: bool) -> tuple[str, ...]:
    return ("score", *_SUMS[: 4 if metadata.weighted else 2], *(["mixed"] if approximate else []))


def _write_array(member: IO[bytes], table: Table | None, columns: tuple[str, ...]) -> None:
    def survey(chunk: Chunk) -> tuple[int, float, np.dtype[np.generic]]:
        return len(chunk.scores), chunk.sums.max(), chunk.scores.dtype

    sizes, peaks, dtypes = zip(*(table.map(survey) if table is not None else [(0, 0, np.dtype(float))]), strict=True)
    if dtypes[0].itemsize > 8:
        raise InputError(f"scores of type {dtypes[0]} differ from one machine to another. Convert them to float64.")
    mass = float if _SUMS[-1] in columns else np.min_scalar_type(int(max(peaks)))
    record = np.dtype([(name, {"score": dtypes[0], "mixed": bool}.get(name, mass)) for name in columns])
    record = record.newbyteorder("<")
    npy.write_array_header_1_0(member, {"descr": record.descr, "fortran_order": False, "shape": (sum(sizes),)})
    start = 0
    for chunk in chunks(table) if table is not None else ():
        records = np.empty(len(chunk.scores), record)
        mixed = [table.mixed[start : start + len(records)]] if isinstance(table, BinnedTable) else []
        for name, values in zip(columns, [chunk.scores, *chunk.sums, *mixed], strict=True):
            records[name] = values
        member.write(records.tobytes())
        start += len(records)


class SavedModel(NamedTuple):
    array: str
    approximate: int | None
    coarseness: int


class _Damaged(Exception):
    pass


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise _Damaged(fault)


class SavedCounts:
    """A saved file, of which so far only the description has been read. `name` is what messages call it."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self.name = path, name
        with self._open() as archive:
            self._content = _description_in(archive)
            description = json.loads(self._content)
            _require(description["format"] == FORMAT and _is_count(description["version"]), "it is of another kind")
            if description["version"] > VERSION:
                raise InputError(
                    f"{name} was saved by a newer rocpr, in version {description['version']} of the format, "
                    f"and this one reads up to version {VERSION}. Upgrade rocpr."
                )
            for key, check in _FIELDS.items():
                _require(check(description[key]), f"its {key!r} makes no sense")
            pairs = {key: PerClass(*description[key]) for key in _FIELDS if type(description[key]) is list}
            self.metadata = BatchMetadata(**{_RENAMED.get(key, key): (description | pairs)[key] for key in _FIELDS})
            _require(self.metadata.weighted or self.metadata.weight_scale == (1, 1), "it has units but no weights")
            models = description["models"]
            self.models = {model["name"]: _model(model) for model in models}
            _require(len(self.models) == len(models) > 0, "it does not name each model once")
            if "retention" in description:
                by_score = {each["name"]: _retention(each["retention"]) for each in models if "retention" in each}
                retention = Dropped(by_score, _retention(description["retention"]))
                self.metadata = replace(self.metadata, retention=retention)

    def pour(self, model: str, store: MemoryStore, metadata: BatchMetadata, cells_at_once: int = 1 << 22) -> None:
        """Add a model's counts to a store, whose `metadata` already includes this file's."""
        for part in self._parts(self.models[model], cells_at_once):
            store.add(part, metadata)

    def _parts(self, model: SavedModel, cells_at_once: int) -> Iterator[Part]:
        metadata = self.metadata
        with self._open() as archive, archive.open(model.array) as member:
            _require(_description_in(archive) == self._content, "it changed while it was being read")
            _require(npy.read_magic(member) == (1, 0), "an array is not in version 1.0 of NumPy's format")
            (size,), _, record = npy.read_array_header_1_0(member)
            _require(record.names == _columns(metadata, bool(model.approximate)), "an array has the wrong fields")
            _require(all(record[name].kind in "biuf" for name in record.names or ()), "an array is not of numbers")
            totals, previous = np.zeros(2), np.empty(0, record["score"])
            for start in range(0, size, cells_at_once):
                count = min(cells_at_once, size - start)
                records = np.frombuffer(member.read(count * record.itemsize), record, count)
                cells = _checked_cells(records, previous, metadata)
                totals, previous = totals + cells.sums[:2].sum(axis=1), records["score"][-1:].copy()
                mixed = records["mixed"] != 0 if model.approximate else None
                yield Part(cells, metadata.weight_scale, model.coarseness, mixed)
            _require(not member.read(1), "an array is longer than it says")  # reading to the end tests the checksum
            stated = np.array(metadata.observations)
            agrees = (totals > 0) == (stated > 0) if metadata.weighted else totals == stated
            _require(agrees.all(), "its totals are wrong")

    @contextlib.contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        try:
            file = self._path.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror or error}.") from error
        broken = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, SyntaxError)
        try:
            with file, zipfile.ZipFile(file) as archive:
                yield archive
        except InputError:
            raise
        except (_Damaged, *broken, LookupError, TypeError, ValueError, ArithmeticError) as error:
            reason = f" ({error})" if isinstance(error, _Damaged | zipfile.BadZipFile) else ""
            raise InputError(
                f"{self.name} is cut short, damaged, or not a file of saved counts{reason}. "
                "Make a new copy, or count the rows again."
            ) from error


def _description_in(archive: zipfile.ZipFile) -> bytes:
    _require(archive.getinfo(DESCRIPTION).file_size <= _LONGEST_DESCRIPTION, "its description is too long")
    return archive.read(DESCRIPTION)


def _model(entry: dict[str, Any]) -> SavedModel:
    _require(type(entry["name"]) is str and type(entry["array"]) is str, "a model has no name")
    if entry["approximate"] is None:
        return SavedModel(entry["array"], None, 0)
    size, coarseness = entry["approximate"]["size"], entry["approximate"]["coarseness"]
    _require(_is_count(size) and _is_count(coarseness) and size >= 1000 and coarseness <= COARSEST, "its bins are odd")
    return SavedModel(entry["array"], size, coarseness)


def _checked_cells(records: Array, previous: Array, metadata: BatchMetadata) -> Cells:
    scores = records["score"].astype(records.dtype["score"].newbyteorder("="))
    rising = np.concatenate([previous, scores])[:: 1 if metadata.lower_is_positive else -1]
    _require((rising[1:] > rising[:-1]).all() and rising[0] == rising[0], "its scores are out of order")
    sums = np.array([records[name] for name in _columns(metadata, False)[1:]], float)
    is_sound = sums.min() >= 0 and sums.max() < 2.0**500 and (sums[0] + sums[1]).all()
    _require(is_sound and (metadata.weighted or (sums == np.floor(sums)).all()), "it has a count that makes no sense")
    return Cells(scores, sums)
