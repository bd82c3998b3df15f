"""Which library reads a Parquet, Arrow or ORC file. Only the needed columns are read."""

import re
from contextlib import suppress

import polars as pl

from modelcheck.tables.formats.arrays import from_array
from modelcheck.tables.formats.columnar.lazy import leaf_types, scan_lazy
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.frames import scan_columns, scan_frame
from modelcheck.tables.formats.scans import Scan

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
# A named range index, periods, and times at a fixed offset, as pandas' metadata describes them.
_OF_PANDAS = re.compile(r'"range", "name": (?!null)|"period\[|"timezone": "(UTC)?[+-]')


def scan_columnar(file: File, format: str, reader: str) -> Scan:
    """polars reads an ordinary local file without another import. pyarrow reads any file."""
    if format == "ORC":
        from modelcheck.tables.formats.columnar.orc import scan_orc

        return scan_orc(file)
    is_one_of_many = format == "Parquet" and file.inside  # pyarrow opens those more cheaply.
    if file.address and reader == "polars" and not is_one_of_many:
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            if (scan := _scan_ordinary(file.address, format)) is not None:
                return scan
    if format == "Arrow":
        return _scan_arrow(file)
    from modelcheck.tables.formats.columnar.parquet import scan_parquet

    return scan_parquet(file, reader)


def _scan_ordinary(address: str, format: str) -> Scan | None:
    if format == "Parquet" and _OF_PANDAS.search(
        pl.read_parquet_metadata(address).get("pandas", "")
    ):
        return None
    scan = pl.scan_parquet if format == "Parquet" else pl.scan_ipc
    stored = scan(address, glob=False, hive_partitioning=False)
    dtypes = (leaf for dtype in stored.collect_schema().dtypes() for leaf in leaf_types(dtype))
    return None if any(map(_may_be_misread, dtypes)) else scan_lazy(stored)


def _may_be_misread(dtype: pl.DataType) -> bool:
    """polars gives a UUID as bytes, Spark's INT96 instants with no zone, and no wide decimals."""
    if isinstance(dtype, pl.Datetime):
        return dtype.time_unit == "ns" and dtype.time_zone is None
    return dtype == pl.Binary or (isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > 38)


def _scan_arrow(file: File) -> Scan:
    from pyarrow import feather, ipc

    def column(name: str) -> pl.Series:
        with file.open() as stream:
            return from_array(feather.read_table(stream, columns=[name])[0])

    with file.open() as stream:
        start = stream.read(6)
        if start != b"ARROW1":
            if not (content := start + stream.read()).endswith(_END_OF_STREAM):
                raise EOFError("the Arrow stream was cut short")
            return scan_frame(ipc.open_stream(content).read_all(), "")
        header = ipc.open_file(stream).schema.names
        return scan_columns(header, len(feather.read_table(stream, columns=[0])), column)
