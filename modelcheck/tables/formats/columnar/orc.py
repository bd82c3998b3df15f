"""An ORC file, read a stripe at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow.orc import ORCFile

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.cells.times import INSTANT, instants
from modelcheck.tables.formats.arrays import from_array
from modelcheck.tables.formats.columnar.orc_zones import writer_zones
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import Selection


def scan_orc(file: File) -> Scan:
    """Spark writes an instant as its machine's clock shows it, and the file notes that zone."""

    def column(stored: Any, stripe: int, name: str) -> pl.Series:
        values = from_array(stored.read_stripe(stripe, [name]).column(name))
        if name not in of_spark:
            return values
        zone = zones[stripe] or "unknown"
        try:
            cells = _in_zone(pl.first(), of_spark[name], zone)
            return values.to_frame().select(cells).to_series()
        except pl.exceptions.PolarsError:
            raise ModelcheckError(
                f"Spark wrote the times in {name!r} by its machine's clock, whose zone "
                f"{some([zone])} cannot be used. Save the table as Parquet."
            ) from None

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        read = selection if selection.columns else replace(selection, columns=header[:1])
        with file.open() as stream:
            stored = ORCFile(stream)
            for stripe in range(stored.nstripes):
                frame = frame_of(0, read, partial(column, stored, stripe))
                yield frame if selection.columns else frame.drop(read.names)

    with file.open() as stream:
        whole = ORCFile(stream)
        header = tuple(whole.schema.names)
        of_spark = {field.name: field for field in whole.schema if _has_spark_times(field)}
        zones = writer_zones(stream, whole) if of_spark else []
        return Scan(header, frames, whole.nrows)


def _has_spark_times(field: Any) -> bool:
    if pa.types.is_struct(field.type):
        return any(map(_has_spark_times, field.type))
    if pa.types.is_list(field.type):
        return _has_spark_times(field.type.value_field)
    return (field.metadata or {}).get(b"spark.sql.catalyst.type") == b"timestamp"


def _in_zone(cells: pl.Expr, field: Any, zone: str) -> pl.Expr:
    """The cells with Spark's times as instants, in structs and lists too."""
    if pa.types.is_struct(field.type):
        inner = filter(_has_spark_times, field.type)
        return cells.struct.with_fields(_in_zone(pl.field(own.name), own, zone) for own in inner)
    if pa.types.is_list(field.type):
        return cells.list.eval(_in_zone(pl.element(), field.type.value_field, zone))
    return cells.map_batches(partial(instants, timezone=zone), INSTANT, is_elementwise=True)
