"""Opening a path: the reader that each file's ending asks for, and one table from them all."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import IO, Any
from urllib.parse import unquote

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import in_threads
from modelcheck.tables.formats.columnar import scan_columnar
from modelcheck.tables.formats.delimited import scan_delimited
from modelcheck.tables.formats.json_records import scan_json
from modelcheck.tables.formats.scans import Scan, gather
from modelcheck.tables.formats.workbook import scan_workbook
from modelcheck.tables.header import folded
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.locations import File, local_files
from modelcheck.tables.sources.secrets import filled_in, guarded, hide, texts_of
from modelcheck.tables.sources.source import Source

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


def open_path(source: Source, wanted: frozenset[str]) -> Raw:
    name = "standard input" if source.path == "-" else hide(source.path or "", source.path)
    with guarded(name, *texts_of(source)):
        address = filled_in(source.path or "")
        if address.startswith(("s3://", "s3a://")):
            from modelcheck.tables.sources.s3 import s3_files

            files = s3_files(source)
        elif "://" in address:
            raise ModelcheckError(
                f"{name}: only local paths and s3:// addresses are read. "
                "A database is given as `{url, query}`."
            )
        else:
            files = local_files(source)

        def opened(file: File) -> tuple[str, Scan]:
            own = hide(f"{file.inside} in {name}", source.path) if file.inside else name
            return own, _guarded_scan(own, file, source, wanted)

        return gather(name, list(in_threads(opened, files)), source.decimal)


def _guarded_scan(name: str, file: File, source: Source, wanted: frozenset[str]) -> Scan:
    """Whenever a fault shows, now or on a later visit, its message names this file."""
    with guarded(name, *texts_of(source)):
        scan = _scan(name, file, source, wanted)

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        with guarded(name, *texts_of(source)):
            yield from scan.frames(selection)

    stored = set(map(folded, scan.header))
    partitions = _partitions(file.inside) if file.inside else {}
    constants = {key: value for key, value in partitions.items() if folded(key) not in stored}
    return replace(scan, frames=frames, constants=constants)


def _partitions(inside: PurePath) -> dict[str, str | None]:
    """Hive's folders, such as `country=DE`, as text: `007` stays what it is."""
    pairs = (folder.partition("=") for folder in inside.parent.parts)
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in pairs
        if equals
    }


def _scan(name: str, file: File, source: Source, wanted: frozenset[str]) -> Scan:
    format = _format(name, file)
    for option, formats in _OPTIONS.items():
        if (value := getattr(source, option)) is None:
            continue
        if format not in formats:
            raise ModelcheckError(f"{name}: `{option}` does not apply to {format}. Remove it.")
        source = replace(source, **{option: filled_in(value)})  # type: ignore[arg-type]
    text = partial(_text, name, file, source.encoding)
    if format == "CSV":
        size = file.size * (_GZIP_RATIO if file.ending.endswith(".gz") else 1)
        return scan_delimited(name, text, size, source, wanted)
    if format == "JSON":
        return scan_json(name, text)
    if format == "Excel":
        with file.open() as stream:
            return scan_workbook(name, stream.read(), source.sheet, wanted)
    return scan_columnar(file, format, source.reader)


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


def _unzipped(stream: IO[bytes]) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(stream, "gzip")  # half again as fast as Python's own


@contextmanager
def _text(name: str, file: File, encoding: str | None) -> Iterator[IO[str]]:
    """The file as text, in which every kind of line end reads as a line feed."""
    codec = encoding or "utf-8"
    codec = "utf-8-sig" if codec.lower().replace("_", "-") in ("utf-8", "utf8") else codec
    with file.open() as stream:
        content = _unzipped(stream) if file.ending.endswith(".gz") else stream
        try:
            decoded = io.TextIOWrapper(content, codec)
        except LookupError:
            raise ModelcheckError(f"{name}: `encoding: {encoding}` is not known.") from None
        try:
            yield decoded
        except UnicodeError as error:
            is_marked = getattr(error, "object", b"")[:2] in (b"\xff\xfe", b"\xfe\xff")
            likely = "utf-16" if is_marked else "cp1252"
            raise ModelcheckError(
                f"{name}: this is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
                f"`encoding` in the source, as in `{{path: FILE, encoding: {likely}}}`."
            ) from None
