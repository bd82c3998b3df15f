"""A Parquet file by way of pyarrow, which reads it from anywhere and knows all of its types."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from modelcheck.parts import PART_ROWS
from modelcheck.tables.formats.arrays import as_periods, as_uuids, from_array
from modelcheck.tables.formats.columnar import lazy
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import FieldPath, Selection

_DAY = 86_400
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class _Footer:
    """What a file's last bytes say. The rarer facts are worked out only if its rows are read."""

    def __init__(self, stream: Any) -> None:
        opened = ParquetFile(stream)
        self.metadata, self.schema = opened.metadata, opened.schema_arrow
        pandas = (self.schema.metadata or {}).get(b"pandas", b"")
        # pandas keeps a range index in its metadata alone, and a period as a plain number.
        is_of_use = b'"period[' in pandas or b'"range", "name": null' not in pandas
        self.pandas = json.loads(pandas) if pandas and is_of_use else {}
        self.ranges = {
            str(index["name"]): range(index["start"], index["stop"], index["step"])
            for index in self.pandas.get("index_columns", ())
            if isinstance(index, dict)
            and index["name"] not in (None, *self.schema.names)
            # Another program may have kept the metadata, and changed the rows.
            and len(range(index["start"], index["stop"], index["step"])) == self.metadata.num_rows
        }
        self.header = (*self.ranges, *self.schema.names)

    @cached_property
    def leaves(self) -> list[Any]:
        return list(self.metadata.schema)

    @cached_property
    def periods(self) -> dict[str, str]:
        types = {own["field_name"]: own["numpy_type"] for own in self.pandas.get("columns", ())}
        return {name: kind[7:-1] for name, kind in types.items() if str(kind)[:7] == "period["}

    @cached_property
    def uuids(self) -> set[str]:
        return {leaf.path for leaf in self.leaves if leaf.logical_type.type == "UUID"}

    @cached_property
    def instants(self) -> set[str]:
        """The columns that hold INT96, in which Spark and Hive store instants."""
        paths = [f"{leaf.path}." for leaf in self.leaves if leaf.physical_type == "INT96"]
        return {name for name in self.header for path in paths if path.startswith(f"{name}.")}

    def suits_polars(self, columns: Sequence[str]) -> bool:
        types = " ".join(map(str, self.schema.types))
        if any(unknown in types for unknown in ("decimal256", "tz=+", "tz=-")) or self.ranges:
            return False
        return {*self.periods, *self.uuids, *self.instants}.isdisjoint(columns)


def scan_parquet(file: File, reader: str) -> Scan:
    """Opening costs one read of the footer, and a row group outside the spans is never read."""
    with file.open() as stream:
        footer = _Footer(stream)
    rows = footer.metadata.num_rows

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        if not (groups := _groups_in_spans(footer, selection)):
            return
        is_large = rows >= PART_ROWS and reader == "polars"
        if is_large and file.address and footer.suits_polars(selection.columns):
            stored = pl.scan_parquet(file.address, glob=False, hive_partitioning=False)
            yield from lazy.scan_lazy(stored).frames(selection)
            return
        with file.open() as stream:
            opened = ParquetFile(
                stream, metadata=footer.metadata, pre_buffer=True, coerce_int96_timestamp_unit="us"
            )
            most = selection.head or lazy.STREAMED_ROWS
            for run in _runs(footer, groups, most):
                yield _read(opened, footer, run, selection)

    return Scan(footer.header, frames, rows)


def _groups_in_spans(footer: _Footer, selection: Selection) -> list[int]:
    """The row groups that, by their statistics, may hold a row in the spans or one with no time."""
    groups = list(range(footer.metadata.num_row_groups))
    if not selection.spans or selection.spans[0] in footer.ranges:
        return groups
    time, spans = selection.spans
    kind = footer.schema.field(time).type
    if not pa.types.is_timestamp(kind) and not pa.types.is_date32(kind):
        return groups
    place = next(at for at, leaf in enumerate(footer.metadata.schema) if leaf.path == time)
    unit = 1 / _PER_SECOND[kind.unit] if pa.types.is_timestamp(kind) else _DAY
    margin = 1 if getattr(kind, "tz", None) else _DAY  # A local time may be in any zone.

    def may_hold(group: int) -> bool:
        known = footer.metadata.row_group(group).column(place).statistics
        if known is None or not known.has_min_max or known.null_count != 0:
            return True
        if known.physical_type == "INT96":  # Its order is not defined.
            return True
        low, high = known.min_raw * unit - margin, known.max_raw * unit + margin
        return any(start.timestamp() <= high and low <= end.timestamp() for start, end in spans)

    return list(filter(may_hold, groups))


def _runs(footer: _Footer, groups: list[int], most: int) -> Iterator[list[int]]:
    """The groups in runs of about `most` rows, each of which is read at once."""
    run: list[int] = []
    rows = 0
    for group in groups:
        run.append(group)
        if (rows := rows + footer.metadata.row_group(group).num_rows) >= most:
            yield run
            run, rows = [], 0
    if run:
        yield run


def _read(opened: Any, footer: _Footer, groups: list[int], selection: Selection) -> pl.DataFrame:
    paths = [
        _through_structs(name, footer.schema.field(name).type, path)
        for name in selection.columns
        if name not in footer.ranges
        for path in selection.fields.get(name, [()])
    ]
    chosen = opened.read_row_groups(groups, columns=paths)

    def column(name: str) -> pl.Series:
        if name in footer.ranges:
            return _range_index(footer, footer.ranges[name], groups)
        return _converted(footer, name, chosen[name])

    height = sum(footer.metadata.row_group(group).num_rows for group in groups)
    return frame_of(height, selection, column)


def _through_structs(name: str, kind: Any, path: FieldPath) -> str:
    """As much of a field's path as pyarrow can read alone."""
    for step in path:
        if not pa.types.is_struct(kind) or kind.get_field_index(str(step)) < 0:
            break
        name, kind = f"{name}.{step}", kind.field(str(step)).type
    return name


def _range_index(footer: _Footer, index: range, groups: list[int]) -> pl.Series:
    heights = (footer.metadata.row_group(group).num_rows for group in range(groups[-1] + 1))
    starts = [0, *accumulate(heights)]
    return pl.concat([pl.Series(index[starts[group] : starts[group + 1]]) for group in groups])


def _converted(footer: _Footer, name: str, array: Any) -> pl.Series:
    if name in footer.uuids and pa.types.is_fixed_size_binary(array.type):
        return as_uuids(pl.Series(array))
    values = from_array(array)
    if name in footer.periods and values.dtype.is_integer():
        return as_periods(values, footer.periods[name])
    return values.cast(_in_utc(values.dtype)) if name in footer.instants else values


def _in_utc(dtype: Any) -> Any:
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _in_utc(field.dtype) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(_in_utc(dtype.inner))
    return pl.Datetime("us", "UTC") if dtype == pl.Datetime else dtype
