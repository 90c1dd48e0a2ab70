"""Telling which format a file is in: by its first bytes, as a pipe has no extension."""

import re

from rocpr._base.errors import InputError, option
from rocpr._io.disk import File, reading
from rocpr._io.formats.columnar import Columnar
from rocpr._io.formats.delimited import Delimited
from rocpr._io.paths import Found
from rocpr._io.reader import Dialect, Reader

_SAS_MAGIC = bytes(12) + b"\xc2\xea\x81\x60"
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an .xls workbook, or one with a password. Save it as .xlsx with no password",
    rb"BZh[1-9]1AY|\xfd7zXZ": "compressed with bzip2 or xz. Unpack it, or pipe it in",
    rb"%PDF-|\x93NUMPY|\x89HDF|SQLite format|ORC|Obj\x01": "in a format that is not read. Save it as CSV",
}


def open_reader(found: Found, dialect: Dialect) -> Reader:
    """Open one file. The libraries for the rarer formats are loaded only here."""
    file = File(found.name)
    with reading(file.name):
        head = file.head(1 << 10)
        is_zip = head.startswith(b"PK\x03\x04")
        is_counted = file.suffix == ".rocpr" or (is_zip and head[30:].startswith(b"rocpr.json"))
        if is_zip and not is_counted:
            from rocpr._io.formats.workbook import Sheet

            return Sheet(file, dialect)
        for magic, problem in _NOT_READ.items():
            if re.match(magic, head) and (b"\0" in head or head[:1] in b"%B"):
                raise InputError(f"{file.name} is {problem}.")
        if dialect.sheet is not None:
            raise InputError(f"{file.name} is not a workbook, so it has no sheets. Leave out {option('sheet')}.")
        if is_counted:
            from rocpr._io.formats.counts import CountsFile

            return CountsFile(file)
        if re.match(rb"PAR1[\x00-\x1f]", head) or file.suffix in (".parquet", ".pq"):
            return Columnar(file, "Parquet", found.folder)
        if head.startswith(b"\xff\xff\xff\xff"):
            return Columnar(file, "Arrow stream")
        if head.startswith(b"ARROW1\0") or file.suffix in (".arrow", ".feather", ".ipc"):
            return Columnar(file, "Arrow")
        if form := _statistical_format(head, file.suffix):
            from rocpr._io.formats.statistical import Dataset

            return Dataset(file, form, dialect.encoding)
        return _open_text(file, dialect)


def _statistical_format(head: bytes, suffix: str) -> str | None:
    starts = {
        "sav": (b"$FL2", b"$FL3"),
        "dta": (b"<stata_dta>",),
        "sas7bdat": (_SAS_MAGIC,),
        "xpt": (b"HEADER RECORD*******",),
    }
    by_suffix = suffix[1:] if suffix[1:] in (*starts, "por") else None
    return next((form for form, magic in starts.items() if head.startswith(magic)), by_suffix)


def _open_text(file: File, dialect: Dialect) -> Reader:
    from rocpr._io.formats.records import JsonArray, JsonLines

    if dialect.encoding:
        file.recode(dialect.encoding)
    start = file.head(1 << 10).removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb"\[\s*[{\]]", start) or (file.suffix == ".json" and start.startswith(b"[")):
        return JsonArray(file)
    file.check_lines()
    if re.match(rb'\{\s*"', start) or file.suffix in (".json", ".jsonl", ".ndjson"):
        return JsonLines(file)
    return Delimited(file, dialect.header)
