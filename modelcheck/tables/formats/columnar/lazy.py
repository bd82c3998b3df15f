"""A local Parquet or Arrow file, read by polars."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from modelcheck.parts import PART_ROWS
from modelcheck.tables.formats.arrays import plain
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import FieldPath, Selection

STREAMED_ROWS = 4 * PART_ROWS  # read at a time from a table that is too large to keep
COMPACTED_ROWS = 2 * PART_ROWS  # a smaller table would not repay a look at its first rows
_EARLIEST = datetime(1700, 1, 1, tzinfo=UTC)  # nanoseconds reach little further than these
_LATEST = datetime(2250, 1, 1, tzinfo=UTC)


def scan_lazy(stored: pl.LazyFrame) -> Scan:
    """`stored` is polars' scan of one file."""
    schema = stored.collect_schema()
    rows: int = stored.select(pl.len()).collect().item()

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        is_large = rows >= COMPACTED_ROWS and not selection.head
        types = _compact_types(stored, schema, selection) if is_large else {}
        if not (step := selection.head or (STREAMED_ROWS if selection.streamed else 0)):
            yield _read(stored, schema, rows, selection, types)
            return
        for start in range(0, rows, step):
            height = min(step, rows - start)
            yield _read(stored.slice(start, height), schema, height, selection, types)

    return Scan(tuple(schema), frames, rows)


def leaf_types(dtype: Any) -> Iterator[pl.DataType]:
    """The types of the single values that a column holds, at any depth."""
    if isinstance(dtype, pl.Struct):
        yield from (leaf for field in dtype.fields for leaf in leaf_types(field.dtype))
    elif isinstance(dtype, pl.List | pl.Array):
        yield from leaf_types(dtype.inner)
    else:
        yield dtype


def _compact_types(
    stored: pl.LazyFrame, schema: pl.Schema, selection: Selection
) -> dict[str, pl.DataType]:
    """A byte for small integers, and a code for text that repeats, to judge by the first rows.

    To fill fresh memory is half the cost of reading, so these are faster as well as smaller.
    """
    places = [
        place
        for place, (name, dtype) in enumerate(schema.items())
        if (name in selection.any_width and dtype in (pl.Int32, pl.Int64))
        or (name in selection.categories and dtype == pl.String)
    ]
    types: dict[str, pl.DataType] = {}
    for first in stored.select(pl.nth(places)).head(4096).collect() if places else ():
        if first.dtype == pl.String:
            if 8 * first.n_unique() < len(first):
                types[first.name] = pl.Categorical()
        elif first.is_between(-1, 100).all() and not first.is_sorted():  # Sorted ones may grow.
            types[first.name] = pl.Int8()
    return types


def _read(
    stored: pl.LazyFrame,
    schema: pl.Schema,
    height: int,
    selection: Selection,
    types: Mapping[str, pl.DataType],
) -> pl.DataFrame:
    header = schema.names()
    if selection.spans:
        time, spans = selection.spans
        if schema[time] in (pl.Date, pl.Datetime):
            near = (_near(pl.nth(header.index(time)), schema[time], *span) for span in spans)
            stored = stored.filter(pl.any_horizontal(near))

    chosen = [
        _only(selection.fields.get(name, ()), pl.nth(header.index(name)), schema[name]).alias(name)
        for name in selection.columns
    ]
    if not chosen:
        return pl.DataFrame(height=height)
    frame = _collected(stored.select(chosen), types)
    return frame_of(frame.height, selection, lambda name: plain(frame.get_column(name)))


def _collected(rows: pl.LazyFrame, types: Mapping[str, pl.DataType]) -> pl.DataFrame:
    if types:
        with suppress(pl.exceptions.InvalidOperationError):  # A later integer needs more room.
            names = enumerate(rows.collect_schema())
            compact = (pl.nth(place).cast(types[name]) for place, name in names if name in types)
            return rows.with_columns(compact).collect(engine="streaming")
    return rows.collect(engine="in-memory")


def _only(paths: Sequence[FieldPath], column: pl.Expr, dtype: Any) -> pl.Expr:
    """A struct with no fields but those on the paths, so that the others are not read."""
    if not isinstance(dtype, pl.Struct) or not all(paths):
        return column
    fields = [
        _only(inner, column.struct[place], field.dtype).alias(field.name)
        for place, field in enumerate(dtype.fields)
        if (inner := [path[1:] for path in paths if path[0] == field.name])
    ]
    return pl.struct(fields) if fields else column


def _near(time: pl.Expr, dtype: pl.DataType, start: datetime, end: datetime) -> pl.Expr:
    """A filter that the file's statistics can answer. It leaves a day for an unknown time zone."""
    zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
    margin = timedelta(seconds=1) if zoned else timedelta(days=1)

    def stored(moment: datetime) -> pl.Expr:
        physical = pl.Series([moment.astimezone(UTC)]).cast(dtype).to_physical().item()
        return pl.lit(physical).cast(dtype)

    within = pl.lit(True)
    if _EARLIEST < start < _LATEST:
        within &= time >= stored(start - margin)
    if _EARLIEST < end < _LATEST:
        within &= time <= stored(end + margin)
    return within | time.is_null()
