"""Parquet and Arrow files: only the needed columns are read."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import polars as pl

from modelcheck.parts import PART_ROWS
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.frames import from_array, scan_columns
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import Selection

STREAMED_ROWS = 4 * PART_ROWS  # read at a time from a table that is too large to keep
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_EARLIEST = datetime(1700, 1, 1, tzinfo=UTC)  # nanoseconds reach little further than these
_LATEST = datetime(2250, 1, 1, tzinfo=UTC)


def scan_columnar(file: File, format: str, reader: str) -> Scan:
    if (format, reader) == ("Parquet", "pandas"):
        return _scan_with_pandas(file)
    stored = _lazy(file, format)
    try:
        header = tuple(stored.collect_schema())
    except pl.exceptions.PanicException:  # as on a column of times at +05:30, used or not
        if format != "Parquet":
            raise
        return _scan_with_pandas(file)
    rows: int = stored.select(pl.len()).collect().item()

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        if not selection.streamed:
            yield _read(stored, header, rows, selection)
            return
        for start in range(0, rows, STREAMED_ROWS):
            height = min(STREAMED_ROWS, rows - start)
            yield _read(stored.slice(start, height), header, height, selection)

    return Scan(header, frames, rows)


def _lazy(file: File, format: str) -> pl.LazyFrame:
    with file.open() as stream:
        if format == "Arrow" and stream.read(6) != b"ARROW1":
            stream.seek(0)
            if not (content := stream.read()).endswith(_END_OF_STREAM):
                raise EOFError("the Arrow stream was cut short")
            return pl.read_ipc_stream(content).lazy()
        stream.seek(0)
        where = file.address or stream.read()
    scan = pl.scan_parquet if format == "Parquet" else pl.scan_ipc
    return scan(where, glob=False, hive_partitioning=False, **file.options)


def _scan_with_pandas(file: File) -> Scan:
    import pandas as pd
    from pyarrow import parquet

    def column(name: str) -> pl.Series:
        with file.open() as stream:
            frame = pd.read_parquet(stream, columns=[name], dtype_backend="pyarrow")
        return from_array(
            frame.iloc[:, 0] if frame.shape[1] else frame.index.get_level_values(name)
        )

    with file.open() as stream:
        stored = parquet.ParquetFile(stream)
        return scan_columns(stored.schema_arrow.names, stored.metadata.num_rows, column)


def _read(
    stored: pl.LazyFrame, header: tuple[str, ...], height: int, selection: Selection
) -> pl.DataFrame:
    if selection.spans:
        time, spans = selection.spans
        dtype = stored.collect_schema()[time]
        if dtype in (pl.Date, pl.Datetime):
            near = (_near(pl.nth(header.index(time)), dtype, *span) for span in spans)
            stored = stored.filter(pl.any_horizontal(near))

    def columns(*names: str) -> pl.DataFrame:
        chosen = stored.select(pl.nth(header.index(name)) for name in names)
        return chosen.collect(engine="in-memory")

    frame = columns(*selection.columns) if selection.columns else pl.DataFrame(height=height)

    def column(name: str) -> pl.Series:
        return (frame if name in frame else columns(name)).get_column(name)

    return frame_of(header, frame.height, selection, column)


def _near(time: pl.Expr, dtype: pl.DataType, start: datetime, end: datetime) -> pl.Expr:
    """A filter that the file's statistics can answer. It leaves a day for an unknown time zone."""
    zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
    margin = timedelta(seconds=1) if zoned else timedelta(days=1)

    def stored(moment: datetime) -> pl.Expr:
        return pl.lit(pl.Series([moment.astimezone(UTC)]).cast(dtype).to_physical().item()).cast(
            dtype
        )

    within = pl.lit(True)
    if _EARLIEST < start < _LATEST:
        within &= time >= stored(start - margin)
    if _EARLIEST < end < _LATEST:
        within &= time <= stored(end + margin)
    return within | time.is_null()
