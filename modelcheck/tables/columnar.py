"""Parquet, Arrow files and lazy frames: only the needed columns are read."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial

import polars as pl

from modelcheck.parts import PART_ROWS
from modelcheck.tables.cells import is_plain
from modelcheck.tables.raw import Scan, Selection, frame_of

STREAMED_ROWS = 8 * PART_ROWS  # read at a time from a file that is too large to keep


def scan_columnar(stored: pl.LazyFrame) -> Scan:
    """`stored` must give the same rows in the same order every time, as a file does."""
    schema = stored.collect_schema()
    header = tuple(schema)
    rows: int = stored.select(pl.len()).collect().item()
    position = {name: index for index, name in enumerate(header)}

    def read(window: pl.LazyFrame, height: int, selection: Selection) -> pl.DataFrame:
        if selection.span and schema[selection.span[0]] in (pl.Date, pl.Datetime):
            time, start, end = selection.span
            window = window.filter(_near(pl.nth(position[time]), schema[time], start, end))

        def columns(*names: str) -> pl.DataFrame:
            chosen = (pl.nth(position[name]) for name in names)
            return window.select(chosen).collect(engine="in-memory")

        frame = columns(*selection.columns) if selection.columns else pl.DataFrame(height=height)
        return frame_of(header, frame.height, selection, partial(_column, frame, columns))

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        step = max(rows, 1) if not selection.streamed else STREAMED_ROWS
        for start in range(0, rows, step):
            window = stored if step >= rows else stored.slice(start, step)
            yield read(window, min(step, rows - start), selection)

    nested = frozenset(name for name, dtype in schema.items() if not is_plain(dtype))
    return Scan(header, frames, rows, nested=nested)


def _column(frame: pl.DataFrame, columns: Callable[[str], pl.DataFrame], name: str) -> pl.Series:
    return (frame if name in frame else columns(name)).get_column(name)


def _near(time: pl.Expr, dtype: pl.DataType, start: datetime, end: datetime) -> pl.Expr:
    """A filter that the file's statistics can answer. It leaves a day for the time zone."""
    zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
    margin = timedelta(days=0 if zoned else 1)
    low, high = (
        pl.Series([min(max(moment, _EARLIEST), _LATEST).astimezone(UTC) + shift])
        for moment, shift in ((start, -margin), (end, margin))
    )
    low, high = (
        (end if zoned else end.dt.replace_time_zone(None)).cast(dtype) for end in (low, high)
    )
    within = pl.lit(True)
    if start > _EARLIEST:
        within &= time >= pl.lit(low.item(), dtype)
    if end < _LATEST:
        within &= time <= pl.lit(high.item(), dtype)
    return within | time.is_null()


# Nanoseconds reach no further than this.
_EARLIEST, _LATEST = datetime(1700, 1, 1, tzinfo=UTC), datetime(2250, 1, 1, tzinfo=UTC)
