"""JSON Lines, and the shapes of JSON that hold a table."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import in_threads
from modelcheck.tables.formats.delimited import BLOCK_CHARS, Text
from modelcheck.tables.formats.frames import scan_frame, scan_records
from modelcheck.tables.formats.scans import Scan

_SAMPLED_ROWS = 100


def scan_json(name: str, text: Text) -> Scan:
    with text() as stream:
        blocks = iter(lambda: stream.read(BLOCK_CHARS) + stream.readline(), "")
        head = next(blocks, "")
        is_large_lines = len(head) >= BLOCK_CHARS and _holds_lines(head)
        if not is_large_lines:
            return _scan_whole(name, head + stream.read())
        _parsed(name, _first_line(head), 1)
        if (frame := _in_blocks(chain([head], blocks))) is not None:
            return scan_frame(frame, name)
    with text() as stream:
        return _scan_whole(name, stream.read())


def _in_blocks(blocks: Iterable[str]) -> pl.DataFrame | None:
    """JSON Lines, if every block has the same columns. The text is never held whole."""
    frames: list[pl.DataFrame] = []
    for frame in in_threads(partial(_regular, pl.read_ndjson), blocks):
        if frame is None or (frames and frame.schema != frames[0].schema):
            return None
        frames.append(frame)
    return pl.concat(frames, rechunk=False)


def _scan_whole(name: str, content: str) -> Scan:
    if not (content := content.strip()):
        raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
    if _holds_lines(content):
        return _scan_lines(name, content)
    if content.startswith("[") and (frame := _regular(pl.read_json, content)) is not None:
        return scan_frame(frame, name)
    return _scan_document(name, _parsed(name, content, 1))


def _first_line(content: str) -> str:
    """Empty if there is no second."""
    return content[: max(content.find("\n"), 0)].rstrip()


def _holds_lines(content: str) -> bool:
    first = _first_line(content)
    return first.startswith("{") and first.endswith("}")


def _parsed(name: str, text: str, line: int) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in record if keys.count(key) > 1)
            raise ModelcheckError(f"{name}: the key {twice!r} occurs twice in one object.")
        return record

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        place = f"{name}, line {line + error.lineno - 1:,}"
        raise ModelcheckError(f"{place}: this is not JSON: {error.msg}.") from None


def _scan_lines(name: str, content: str) -> Scan:
    _parsed(name, _first_line(content), 1)
    if (frame := _regular(pl.read_ndjson, content)) is not None:
        return scan_frame(frame, name)
    records = []
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            records.append(_parsed(name, line, number))
            if not isinstance(records[-1], dict):
                raise ModelcheckError(f"{name}, line {number:,}: each line must be one object.")
    return scan_records(records)


def _regular(read: Callable[..., pl.DataFrame], content: str) -> pl.DataFrame | None:
    """polars' reading, unless it may have lost something. It knows no NaN, which Python writes."""
    data = content.encode()
    for sampled in (_SAMPLED_ROWS, None) if read is pl.read_ndjson else (None,):
        try:
            frame = read(data, infer_schema_length=sampled)
        except pl.exceptions.PolarsError:
            continue
        # A key that was dropped leaves its colon: one that the sample did not show, or a repeat.
        colons = np.count_nonzero(np.frombuffer(data, np.uint8) == ord(":"))
        spare = colons - frame.height * frame.width - _colons_within(frame)
        if sampled is None:
            return frame if spare <= 0 or any(dtype.is_nested() for dtype in frame.dtypes) else None
        if not spare and not any(column.has_nulls() for column in frame):
            return frame
    return None


def _colons_within(frame: pl.DataFrame) -> int:
    texts = (column for column in frame if column.dtype == pl.String)
    in_cells = sum(int(column.str.count_matches(":", literal=True).sum()) for column in texts)
    return in_cells + frame.height * "".join(frame.columns).count(":")


def _scan_document(name: str, document: Any) -> Scan:
    """A list of records, an object of columns, or pandas' `split` and `table` shapes."""
    if isinstance(document, dict) and isinstance(rows := document.get("data"), list):
        header = document.get("columns")
        if not isinstance(header, list):
            document = rows if all(isinstance(row, dict) for row in rows) else document
        elif len(set(header)) == len(header) and all(len(row) == len(header) for row in rows):
            document = [dict(zip(header, row, strict=True)) for row in rows]
    if document in ([], {}):
        raise ModelcheckError(f"{name}: the table has no rows.")
    if isinstance(document, list) and all(isinstance(row, dict) for row in document):
        return scan_records(document)
    if isinstance(document, dict):
        if all(isinstance(column, list) for column in document.values()):
            return scan_frame(document, name)
        if all(isinstance(column, dict) for column in document.values()):
            return scan_frame(_aligned(document), name)
        return scan_records([document])
    raise ModelcheckError(
        f"{name}: this JSON is not a table. Give a list of objects, or an object of columns."
    )


def _aligned(columns: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Any]]:
    index = dict.fromkeys(row for column in columns.values() for row in column)
    return {name: [column.get(row) for row in index] for name, column in columns.items()}
