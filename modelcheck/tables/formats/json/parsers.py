"""Two JSON parsers that lose nothing: a quick one for regular records, and Python's for any."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import polars as pl

from modelcheck.tables.cells.text import EXACT_IN_FLOAT
from modelcheck.tables.formats.text import count

QUICK_BYTES = 1 << 18  # Python parses less than this in the time that it takes to import Arrow.
_SAMPLED_BYTES = 1 << 16


class RepeatedKey(ValueError):
    """An object has one key twice, and parsers differ on which value counts."""


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, following in pairwise(keys) if key == following)
        raise RepeatedKey(f"the key {twice!r} occurs twice in one object")
    return record


parse = json.JSONDecoder(object_pairs_hook=_unique).decode


def regular_lines(lines: bytes) -> pl.DataFrame | None:
    """JSON Lines as a frame, or None if they are few or a field changes its type or is repeated."""
    if len(lines) < QUICK_BYTES:
        return None
    sample = lines[: lines.find(b"\n", _SAMPLED_BYTES) + 1] or lines
    is_flat = _flat_and_full(pl.read_ndjson, sample) is not None
    frame = _flat_and_full(pl.read_ndjson, lines) if is_flat else None
    return _with_arrow(lines, sample) if frame is None else frame


def regular_list(text: bytes) -> pl.DataFrame | None:
    """A long list of records as a frame, or None unless each has a single value for every key."""
    return _flat_and_full(pl.read_json, text) if len(text) >= QUICK_BYTES else None


def _flat_and_full(read: Callable[..., pl.DataFrame], text: bytes) -> pl.DataFrame | None:
    """polars is the quickest, but it drops keys and changes types without a word."""
    try:
        # From a sample of a list, polars would cut a late 2.7 to 2. In lines it refuses one.
        frame = read(text, infer_schema_length=100 if read is pl.read_ndjson else None)
    except pl.exceptions.PolarsError:
        return None
    if any(column.has_nulls() or column.dtype.is_nested() for column in frame):
        return None
    texts = [column for column in frame if column.dtype == pl.String]
    if b"\\" in text and re.search(rb"\\u00(3[aA]|22)", text):  # These would spoil the counts.
        return None

    def unexplained(mark: str, in_record: int) -> int:
        in_cells = sum(int(column.str.count_matches(mark, literal=True).sum()) for column in texts)
        in_record += "".join(frame.columns).count(mark)
        return count(text, mark) - in_cells - frame.height * in_record

    # Every record has every key. So a key that was dropped leaves a colon too many, and a value
    # that was turned into text leaves two quotes too few.
    if unexplained(":", frame.width) or unexplained('"', 2 * (frame.width + len(texts))):
        return None
    return None if any(map(_may_be_rounded, frame)) else frame


def _with_arrow(lines: bytes, sample: bytes) -> pl.DataFrame | None:
    """Arrow refuses a repeated key, and a field that changes its type, at any depth."""
    import pyarrow as pa
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    def read(text: bytes, **stated: Any) -> Any:
        at_once = ReadOptions(use_threads=False, block_size=len(text) + 1)
        return read_json(pa.BufferReader(text), at_once, ParseOptions(**stated))

    def without_times(kind: Any) -> Any:
        """Arrow takes text that looks like a time for one, unless it is told the type."""
        if pa.types.is_struct(kind):
            return pa.struct([field.with_type(without_times(field.type)) for field in kind])
        if pa.types.is_list(kind):
            return pa.list_(without_times(kind.value_type))
        return pa.string() if pa.types.is_timestamp(kind) else kind

    for shown in (sample, lines):  # The sample may not show every key.
        if _is_sparse(shown):
            return None
        with suppress(pa.ArrowException):
            schema = pa.schema(without_times(pa.struct(read(shown).schema)))
            table = read(lines, explicit_schema=schema, unexpected_field_behavior="error")
            table.validate(full=True)
            frame = pl.DataFrame(table)
            return frame if frame.width and not any(map(_may_be_rounded, frame)) else None
    return None


def _is_sparse(lines: bytes) -> bool:
    """Whether keys differ from record to record, as tokens do. Each would become a column."""
    keys = pl.Series([lines.decode()]).str.extract_all(r'[^"]*"\s*:').item()
    return bool(keys.n_unique() * count(lines, "\n") > 10 * len(keys))


def _may_be_rounded(values: pl.Series) -> bool:
    """Whether a float is so large that it may have been a whole number with more digits."""
    if values.dtype == pl.Struct:
        return any(map(_may_be_rounded, values.struct.unnest()))
    if values.dtype == pl.List:
        return _may_be_rounded(values.explode(empty_as_null=False))
    return values.dtype.is_float() and (values.abs() >= EXACT_IN_FLOAT).any()
