"""Which format a file has, and the reader for it."""

import io
import re
from dataclasses import replace
from functools import partial

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.file import COMPRESSIONS, File
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan
from modelcheck.tables.formats.text import read_text

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv", ".txt"], "CSV"),
    **dict.fromkeys([".parquet", ".pq", ".parq"], "Parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc", ".arrows"], "Arrow"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "JSON"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "Excel"),
    ".orc": "ORC",
    ".eval": "an Inspect log",
    ".zip": "a zip archive",
}
_ZIP = "a workbook or a zip archive"
_SIGNATURES = {
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1|\xff\xff\xff\xff",
    "ORC": rb"ORC.*[\0-\x08]",  # A header may start with ORCID.
    _ZIP: rb"PK\x03\x04|PK\x05\x06",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
}
_STARTS_AS = {  # Any other format has a signature of its own name.
    "CSV": [""],
    "JSON": [""],
    "ORC": ["ORC", ""],
    "Excel": ["Excel", _ZIP],
    "an Inspect log": [_ZIP],
    "a zip archive": [_ZIP],
}
_NOT_READ = {
    "xz": rb"\xfd7zXZ\0",
    "LZ4": rb"\x04\x22\x4d\x18",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "Avro": rb"Obj\x01",
    "a NumPy array": rb"\x93NUMPY",
    "a pickle": rb"\x80[\x02-\x05]",
    "HDF5": rb"\x89HDF",
    "an SQLite database": rb"SQLite format 3\0",
}
_OPTIONS = {
    "separator": ("CSV",),
    "encoding": ("CSV", "JSON"),
    "sheet": ("Excel",),
    "header": ("CSV", "Excel"),
    "records": ("JSON", "an Inspect log"),
}


def scan_file(name: str, file: File, options: ReadOptions, wanted: frozenset[str]) -> Scan:
    """Open one file. `name` is for messages, and `wanted` are names to know a header by."""
    if FORMATS.get(file.ending) != "Parquet" or not file.size:
        return _scan(name, *_unpacked(name, file), options, wanted)
    try:  # A folder may hold thousands of these, so the first bytes are read only after a fault.
        return _scan(name, file, "Parquet", options, wanted)
    except Exception:
        _format(name, file)
        raise


def _scan(name: str, file: File, format: str, options: ReadOptions, wanted: frozenset[str]) -> Scan:
    """Each reader is imported only if it is used."""
    for option, formats in _OPTIONS.items():
        if getattr(options, option) is not None and format not in formats:
            raise ModelcheckError(f"{name}: `{option}` does not apply to {format}. Remove it.")
    text = partial(read_text, name, file, options.encoding)
    if format == "CSV":
        from modelcheck.tables.formats.csv.delimited import scan_delimited

        return scan_delimited(name, text, file.size, options, wanted)
    if format == "JSON":
        from modelcheck.tables.formats.json.tables import scan_json

        return scan_json(name, file, text, options.records, wanted)
    if format == "an Inspect log":
        from modelcheck.tables.formats.json.tables import scan_eval

        return scan_eval(name, file, options.records)
    if format == "Excel":
        from modelcheck.tables.formats.excel.workbook import scan_workbook

        with file.open() as stream:
            return scan_workbook(name, stream.read(), options, wanted)
    from modelcheck.tables.formats.columnar.files import scan_columnar

    return scan_columnar(file, format, options.reader)


def _unpacked(name: str, file: File) -> tuple[File, str]:
    """The table inside a compressed file or an archive, or else the file itself, and its format."""
    format = _format(name, file)
    if not _is_packed(format):
        return file, format
    from modelcheck.tables.formats.archives import decompressed, only_member

    inner = only_member(name, file) if format == "a zip archive" else decompressed(name, file)
    if _is_packed(format := _format(name, inner)):
        raise ModelcheckError(f"{name}: the table inside it is packed once more. Unpack it first.")
    if format in ("CSV", "JSON"):
        return replace(inner, inside=file.inside), format
    with inner.open() as stream:  # The other formats are not read from top to bottom.
        content = stream.read()
    return replace(inner, size=len(content), open=partial(io.BytesIO, content)), format


def _is_packed(format: str) -> bool:
    return format == "a zip archive" or format in COMPRESSIONS.values()


def _format(name: str, file: File) -> str:
    """The ending decides. A file with no known ending is what its first bytes say, or else CSV."""
    with file.open() as stream:
        start = stream.read(4096)
    if not start:
        raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
    signatures = (_SIGNATURES | _NOT_READ).items()
    found = next((kind for kind, mark in signatures if re.match(mark, start, re.DOTALL)), "")
    if found in _NOT_READ:
        raise ModelcheckError(
            f"{name}: the file is {found}, which is not read. Save the table as Parquet or CSV."
        )
    named = FORMATS.get(file.ending) or COMPRESSIONS.get(f".{file.ending.rpartition('.')[2]}")
    if named is None:
        named = "Excel" if found == _ZIP else found if found in FORMATS.values() else "CSV"
    if found not in _STARTS_AS.get(named, [named]):
        looks = f"{found}, not" if found else "not"
        raise ModelcheckError(
            f"{name}: the file is {looks} {named}. Give it the ending of its format."
        )
    return named
