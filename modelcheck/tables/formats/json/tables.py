"""JSON Lines, and the shapes of JSON that hold a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from json import JSONDecodeError
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.parts import in_threads
from modelcheck.tables.formats import text as texts
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.frames import scan_frame, scan_records
from modelcheck.tables.formats.json.inspect_logs import is_log, read_eval, refuse_incomplete
from modelcheck.tables.formats.json.parsers import RepeatedKey, parse, regular_lines, regular_list
from modelcheck.tables.formats.json.paths import follow, parse_path, paths_in, spelt
from modelcheck.tables.formats.scans import Scan, frames_of
from modelcheck.tables.raw import Selection


def scan_json(name: str, text: texts.Text, records: str | None) -> Scan:
    """`records` is the path to the list of records, in the document or in each line."""
    with closing(text(texts.BLOCK_BYTES)) as blocks:
        top = list(islice(blocks, 2))
        first, _, rest = b"".join(top).lstrip().partition(b"\n")
        if not first:
            raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
        if first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.strip():
            scan = _scan_lines(name, chain(top, blocks), records)
        else:
            scan = _scan_whole(name, b"".join([*top, *blocks]), records)
    return replace(scan, timeless=True)


def scan_eval(name: str, file: File, records: str | None) -> Scan:
    """One of Inspect's `.eval` archives."""
    return replace(_scan_document(name, read_eval(name, file), records), timeless=True)


def _parsed(name: str, text: bytes, line: int | None = None) -> Any:
    try:
        return parse(text.decode())
    except JSONDecodeError as error:
        place = f"{name}, line {line or error.lineno:,}"
        raise ModelcheckError(f"{place}: this is not JSON: {error.msg}.") from None
    except RepeatedKey as error:
        place = f"{name}, line {line:,}" if line else name
        raise ModelcheckError(f"{place}: {error}. Remove one.") from None


def _scan_lines(name: str, blocks: Iterable[bytes], records: str | None) -> Scan:
    """The text is never held whole, and only a block that is irregular is parsed slowly."""

    def numbered() -> Iterator[tuple[int, bytes]]:
        line = 1
        for block in blocks:
            yield line, block
            line += block.count(b"\n")

    def scan_block(start: int, block: bytes) -> Scan:
        if records is None and (frame := regular_lines(block)) is not None:
            return scan_frame(frame, name)
        rows: list[dict[str, Any]] = []
        for number, line in enumerate(block.split(b"\n"), start):
            if not line.strip():
                continue
            if not isinstance(record := _parsed(name, line, number), dict):
                raise ModelcheckError(f"{name}, line {number:,}: each line must be one object.")
            rows += (
                _records_at(f"{name}, line {number:,}", record, records) if records else [record]
            )
        return scan_records(rows)

    return _one_after_another(list(in_threads(lambda block: scan_block(*block), numbered())))


def _one_after_another(scans: Sequence[Scan]) -> Scan:
    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        for scan in scans:
            yield from frames_of(scan, selection, {key: key for key in scan.header})

    header = dict.fromkeys(key for scan in scans for key in scan.header)
    return Scan(tuple(header), frames, sum(scan.rows for scan in scans))


def _scan_whole(name: str, content: bytes, records: str | None) -> Scan:
    is_list = records is None and content[:100].lstrip().startswith(b"[")
    if is_list and (frame := regular_list(content)) is not None:
        return scan_frame(frame, name)
    return _scan_document(name, _parsed(name, content), records)


def _are_records(rows: Any) -> bool:
    return isinstance(rows, list) and all(isinstance(row, dict) for row in rows)


def _records_at(name: str, document: Any, records: str) -> list[dict[str, Any]]:
    path = parse_path(records if records.startswith("[") else f".{records}")
    if path and _are_records(rows := follow(document, path)):
        return list(rows)
    raise ModelcheckError(
        f"{name}: there is no list of records at `records: {records}`. {_lists_in(document)}"
    )


def _lists_in(document: Any) -> str:
    """A sentence that says where the document has lists of records, the longest first."""
    found = [
        (len(rows), spelt(path).removeprefix("."))
        for path, rows in islice(paths_in(document), 50_000)
        if path and rows and _are_records(rows) and not any(isinstance(at, int) for at in path)
    ]
    paths = [path for _, path in sorted(found, key=lambda pair: -pair[0])]
    return f"`records` may name one of {some(paths)}." if paths else "The document has none."


def _scan_document(name: str, document: Any, records: str | None) -> Scan:
    """A list of records, an object of columns, or pandas' `split` and `table` shapes."""
    if is_log(document):
        refuse_incomplete(name, document)
        records = records or "samples"
    if records is not None:
        document = _records_at(name, document, records)
    elif isinstance(document, dict) and isinstance(rows := document.get("data"), list):
        header = document.get("columns")
        if not isinstance(header, list):
            document = rows if _are_records(rows) else document
        elif len(set(header)) == len(header) and all(len(row) == len(header) for row in rows):
            document = [dict(zip(header, row, strict=True)) for row in rows]
    if document in ([], {}):
        raise ModelcheckError(f"{name}: the table has no rows.")
    if _are_records(document):
        return scan_records(document)
    if not isinstance(document, dict):
        raise ModelcheckError(
            f"{name}: this JSON is not a table. Give a list of objects, or an object of columns."
        )
    if all(isinstance(column, list) for column in document.values()):
        return scan_frame(document, name)
    if _are_indexed_columns(document):
        index = next(iter(document.values()))
        return scan_frame(
            {key: [cells[row] for row in index] for key, cells in document.items()}, name
        )
    return scan_records([document])


def _are_indexed_columns(document: Mapping[str, Any]) -> bool:
    """pandas writes each column as an object, and all of them have the same keys."""
    first, *others = document.values()
    return isinstance(first, dict) and all(
        isinstance(column, dict) and column.keys() == first.keys() for column in others
    )
