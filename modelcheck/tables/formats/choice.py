"""Which format a file has, and the reader for it."""

from functools import partial

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.columnar import scan_columnar
from modelcheck.tables.formats.delimited import scan_delimited
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.json_records import scan_json
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan
from modelcheck.tables.formats.text import open_text
from modelcheck.tables.formats.workbook import scan_workbook

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv", ".txt"], "CSV"),
    **dict.fromkeys([".parquet", ".pq", ".parq"], "Parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc", ".arrows"], "Arrow"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "JSON"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "Excel"),
}
_SIGNATURES = {
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"\xff\xff\xff\xff": "Arrow",
    b"PK\x03\x04": "Excel",
    b"\xd0\xcf\x11\xe0": "Excel",
    b"\x1f\x8b": "gzip",
}
_OPTIONS = {"separator": ("CSV",), "encoding": ("CSV", "JSON"), "sheet": ("Excel",)}
_GZIP_RATIO = 4


def scan_file(name: str, file: File, options: ReadOptions, wanted: frozenset[str]) -> Scan:
    """Open one file. `name` is for messages, and `wanted` are names to know a header by."""
    format = _format(name, file)
    for option, formats in _OPTIONS.items():
        if getattr(options, option) is not None and format not in formats:
            raise ModelcheckError(f"{name}: `{option}` does not apply to {format}. Remove it.")
    text = partial(open_text, name, file, options.encoding)
    if format == "CSV":
        size = file.size * (_GZIP_RATIO if file.ending.endswith(".gz") else 1)
        return scan_delimited(name, text, size, options, wanted)
    if format == "JSON":
        return scan_json(name, text)
    if format == "Excel":
        with file.open() as stream:
            return scan_workbook(name, stream.read(), options.sheet, wanted)
    return scan_columnar(file, format, options.reader)


def _format(name: str, file: File) -> str:
    """The ending decides. A file with no known ending is what its first bytes say, or else CSV."""
    with file.open() as stream:
        start = stream.read(8)
    if not start:
        raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
    found = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
    named = (
        FORMATS.get(file.ending.removesuffix(".gz"), None if found == "gzip" else found) or "CSV"
    )
    if named in ("CSV", "JSON"):
        expected = "gzip" if file.ending.endswith(".gz") else None
    else:
        expected = named
    if found != expected:
        looks = {None: "not", "Excel": "a workbook or a zip archive, not"}.get(
            found, f"{found}, not"
        )
        raise ModelcheckError(
            f"{name}: the file is {looks} {expected or named}. Give it the ending of its format."
        )
    return named
