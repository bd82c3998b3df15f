"""A JSON file as a table: a record on each line, or one document."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from json import JSONDecodeError
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import in_threads
from modelcheck.tables.formats import text as texts
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.frames import scan_frame
from modelcheck.tables.formats.json.documents import records_at, scan_document, scan_objects
from modelcheck.tables.formats.json.inspect_logs import read_eval
from modelcheck.tables.formats.json.parsers import RepeatedKey, parse, regular_lines, regular_list
from modelcheck.tables.formats.scans import Scan, frames_of
from modelcheck.tables.raw import Selection


def scan_json(
    name: str, file: File, text: texts.Text, records: str | None, wanted: frozenset[str]
) -> Scan:
    """`records` is the path to the list of records, in the document or in each line."""
    with closing(text(texts.BLOCK_BYTES)) as blocks:
        top = list(islice(blocks, 2))
        first, _, rest = b"".join(top).lstrip().partition(b"\n")
        if not first:
            raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
        is_record = first.startswith(b"{") and first.rstrip().endswith(b"}")
        if is_record and (rest.strip() or _is_named_for_lines(file)):
            scan = _scan_lines(name, chain(top, blocks), records)
        else:
            scan = _scan_whole(name, b"".join([*top, *blocks]), records, wanted)
    return replace(scan, timeless=True)


def scan_eval(name: str, file: File, records: str | None) -> Scan:
    """One of Inspect's `.eval` archives."""
    return replace(scan_document(name, read_eval(name, file), records, frozenset()), timeless=True)


def _is_named_for_lines(file: File) -> bool:
    """A lone record whose values are all lists or objects would pass for an object of columns."""
    is_of_spark = file.inside is not None and file.inside.name.startswith("part-")
    return is_of_spark or file.ending in (".jsonl", ".ndjson")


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
            line += texts.count(block, "\n")

    def scan_block(start: int, block: bytes) -> Scan:
        if records is None and (frame := regular_lines(block)) is not None:
            return scan_frame(frame, name)
        rows: list[dict[str, Any]] = []
        for number, line in enumerate(block.split(b"\n"), start):
            if not line.strip():
                continue
            if not isinstance(record := _parsed(name, line, number), dict):
                raise ModelcheckError(f"{name}, line {number:,}: each line must be one object.")
            rows += records_at(f"{name}, line {number:,}", record, records) if records else [record]
        return scan_objects(rows)

    return _one_after_another(list(in_threads(lambda block: scan_block(*block), numbered())))


def _one_after_another(scans: Sequence[Scan]) -> Scan:
    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        for scan in scans:
            yield from frames_of(scan, selection, {key: key for key in scan.header})

    header = dict.fromkeys(key for scan in scans for key in scan.header)
    return Scan(
        tuple(header),
        frames,
        sum(scan.rows for scan in scans),
        untyped=frozenset(key for scan in scans for key in scan.untyped),
        is_mixed=lambda key: any(key in scan.header and scan.is_mixed(key) for scan in scans),
    )


def _scan_whole(name: str, content: bytes, records: str | None, wanted: frozenset[str]) -> Scan:
    is_list = records is None and content[:100].lstrip().startswith(b"[")
    if is_list and (frame := regular_list(content)) is not None:
        return scan_frame(frame, name)
    return scan_document(name, _parsed(name, content), records, wanted)
