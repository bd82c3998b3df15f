"""A local Parquet or Arrow file, read by polars."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from modelcheck.parts import PART_ROWS
from modelcheck.tables.formats.arrays import plain
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import FieldPath, Selection

STREAMED_ROWS = 4 * PART_ROWS  # read at a time from a table that is too large to keep
_EARLIEST = datetime(1700, 1, 1, tzinfo=UTC)  # nanoseconds reach little further than these
_LATEST = datetime(2250, 1, 1, tzinfo=UTC)


def scan_lazy(stored: pl.LazyFrame) -> Scan:
    """`stored` is polars' scan of one file."""
    schema = stored.collect_schema()
    rows: int = stored.select(pl.len()).collect().item()

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        if not (step := selection.head or (STREAMED_ROWS if selection.streamed else 0)):
            yield _read(stored, schema, rows, selection)
            return
        for start in range(0, rows, step):
            height = min(step, rows - start)
            yield _read(stored.slice(start, height), schema, height, selection)

    return Scan(tuple(schema), frames, rows)


def leaf_types(dtype: Any) -> Iterator[pl.DataType]:
    """The types of the single values that a column holds, at any depth."""
    if isinstance(dtype, pl.Struct):
        yield from (leaf for field in dtype.fields for leaf in leaf_types(field.dtype))
    elif isinstance(dtype, pl.List | pl.Array):
        yield from leaf_types(dtype.inner)
    else:
        yield dtype


def _read(
    stored: pl.LazyFrame, schema: pl.Schema, height: int, selection: Selection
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
    frame = stored.select(chosen).collect(engine="in-memory")
    return frame_of(frame.height, selection, lambda name: plain(frame.get_column(name)))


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
