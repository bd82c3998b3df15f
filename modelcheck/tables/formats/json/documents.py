"""The shapes of a JSON document that hold a table."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.formats.frames import scan_frame, scan_records
from modelcheck.tables.formats.header_line import count_wanted
from modelcheck.tables.formats.json import inspect_logs, promptfoo_logs
from modelcheck.tables.formats.json.paths import follow, parse_path, paths_in, spelt
from modelcheck.tables.formats.scans import Scan, are_words


def scan_document(name: str, document: Any, records: str | None, wanted: frozenset[str]) -> Scan:
    """A list of records, an object of columns, pandas' `split` and `table`, or a tool's log."""
    if inspect_logs.is_log(document):
        inspect_logs.refuse_incomplete(name, document)
        document, records = inspect_logs.without_errored_output(document), records or "samples"
    elif promptfoo_logs.is_log(document):
        promptfoo_logs.refuse_incomplete(name, document)
        records = records or "results.results"
    if records is not None:
        document = records_at(name, document, records)
    elif isinstance(document, dict) and isinstance(rows := document.get("data"), list):
        header = document.get("columns")
        if not isinstance(header, list):
            document = rows if _are_records(rows) else document
        elif len(set(header)) == len(header) and all(len(row) == len(header) for row in rows):
            document = [dict(zip(header, row, strict=True)) for row in rows]
    if document in ([], {}):
        raise ModelcheckError(f"{name}: the table has no rows.")
    if _are_records(document):
        return scan_objects(document)
    if not isinstance(document, dict):
        raise ModelcheckError(
            f"{name}: this JSON is not a table. Give a list of objects, or an object of columns."
        )
    if not count_wanted(list(document), wanted) and (places := _places_of_records(document)):
        raise ModelcheckError(
            f"{name}: the records seem to be inside this document, at {some(places)}. "
            "Say where, as in `{path: FILE, records: PATH}`."
        )
    if all(isinstance(column, list) for column in document.values()):
        return scan_frame(document, name)
    if all(isinstance(column, dict) for column in document.values()):
        return scan_frame(_aligned(document), name)
    return scan_records([document])


def scan_objects(records: list[dict[str, Any]]) -> Scan:
    """A row for each record."""
    scan = scan_records(records)
    kinds = {(key, type(cell)) for record in records for key, cell in record.items()}
    untyped = frozenset(
        key
        for key in scan.header
        if (key, str) in kinds and any((key, kind) in kinds for kind in (int, float, bool))
        if are_words(pl.Series([row[key] for row in records if isinstance(row.get(key), str)]))
    )
    return replace(scan, untyped=untyped)


def records_at(name: str, document: Any, records: str) -> list[dict[str, Any]]:
    """The list of records that the option `records` names."""
    path = parse_path(records if records.startswith("[") else f".{records}")
    if path and _are_records(rows := follow(document, path)):
        return list(rows)
    places = _places_of_records(document)
    remedy = f"There are such lists at {some(places)}." if places else "The document has none."
    raise ModelcheckError(f"{name}: there is no list of records at `records: {records}`. {remedy}")


def _are_records(rows: Any) -> bool:
    return isinstance(rows, list) and all(isinstance(row, dict) for row in rows)


def _places_of_records(document: Any) -> list[str]:
    """The paths at which the document has lists of records, the longest list first."""
    found = [
        (len(rows), spelt(path).removeprefix("."))
        for path, rows in islice(paths_in(document), 50_000)
        if path and rows and _are_records(rows) and not any(isinstance(at, int) for at in path)
    ]
    return [path for _, path in sorted(found, key=lambda pair: -pair[0])]


def _aligned(columns: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Any]]:
    index = dict.fromkeys(row for column in columns.values() for row in column)
    return {name: [column.get(row) for row in index] for name, column in columns.items()}
