"""The ids that tables are joined on, in one spelling for all tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from modelcheck.tables.cells.conversion import converted, settled
from modelcheck.tables.cells.options import ParseOptions, Run, runs_of
from modelcheck.tables.cells.readings import Reading, stored_types, total
from modelcheck.tables.cells.text import EXACT_IN_FLOAT, as_text, is_text, nulls
from modelcheck.tables.cells.times import time_facts
from modelcheck.tables.columns import Columns, with_parts
from modelcheck.tables.suppliers import SideFault
from modelcheck.tables.table import Need, Side
from modelcheck.tables.typed import decided

_WIDE_INTEGERS = {pl.UInt64(), pl.Int128(), pl.UInt128()}


@dataclass(frozen=True)
class IdReader:
    """How one table's cells of one id column become values that other tables' can equal."""

    need: Need
    reading: Reading
    options: ParseOptions
    has_strays: bool = False  # Some table has an id that is no time among those that are.

    @property
    def dtype(self) -> pl.DataType | None:
        """The type of what `read` gives."""
        return pl.String() if self.has_strays else self.reading.dtype

    def read(self, part: pl.DataFrame, runs: list[Run]) -> pl.Series:
        """The ids of a part whose cells are not typed yet."""
        cells = part.get_column(self.need.column)
        if self.reading.dtype != pl.String:
            ids = converted(cells, runs, self.reading, self.options)
            return as_text(ids).fill_null(as_text(cells)) if self.has_strays else ids
        return nulls(len(cells), pl.String()) if cells.dtype.is_nested() else as_text(cells)


def id_names(ids: Sequence[object]) -> list[str]:
    """What the columns that `read_ids` makes are called."""
    return [f"id {number}" for number in range(len(ids))]


def read_ids(readers: Sequence[IdReader], part: pl.DataFrame) -> list[pl.Series]:
    """The id columns of a part."""
    runs, named = runs_of(part), zip(readers, id_names(readers), strict=True)
    return [reader.read(part, runs).alias(name) for reader, name in named]


def id_readers(tables: Mapping[Side, Columns], ids: Sequence[Need]) -> dict[Side, list[IdReader]]:
    """For each table, a reader for each id column."""
    readers = [_as_times(tables, need) or _as_keys(tables, need) for need in ids]
    return {side: [of_column[side] for of_column in readers] for side in tables}


def refuse_unusable_ids(side: Side, columns: Columns, need: Need) -> None:
    """Raise for ids that are lists, or floats that have lost their last digits."""
    if faults := decided(columns, [need]).faults:
        raise SideFault(side, faults[need])

    def too_large(part: pl.DataFrame) -> Iterator[tuple[None, bool]]:
        ids = part.get_column(need.column)
        exact = 2**24 if ids.dtype == pl.Float32 else EXACT_IN_FLOAT
        if ids.dtype.is_float() and (ids.fill_nan(None).abs() >= exact).any():
            yield None, True

    has_floats = any(dtype.is_float() for dtype in stored_types(columns.evidence[need]))
    if has_floats and columns.parts.total(too_large, max):
        raise SideFault(
            side,
            f"{columns.raw.name}: the ids in {need.name!r} are stored as floats, which cannot "
            "tell ids of that size apart. Store them as integers or text.",
        )


def _as_keys(tables: Mapping[Side, Columns], need: Need) -> dict[Side, IdReader]:
    dtypes = set().union(*(stored_types(columns.evidence[need]) for columns in tables.values()))
    dtype: pl.DataType = pl.String()
    if all(stored.is_integer() for stored in dtypes):
        dtype = pl.Int128() if dtypes & _WIDE_INTEGERS else pl.Int64()
    reading = Reading("key", dtype)
    return {side: IdReader(need, reading, tables[side].options[need]) for side in tables}


def _as_times(tables: Mapping[Side, Columns], need: Need) -> dict[Side, IdReader] | None:
    """Ids match as instants if every table's are times, by the test for a natural column."""
    if not any(_may_be_times(columns, need) for columns in tables.values()):
        return None
    readers, has_strays = {}, False
    for side, columns in tables.items():
        options = replace(columns.options[need], kind="time", lenient=True)
        surveyed = with_parts(
            replace(columns, names={need: columns.names[need]}, options={need: options}),
            columns.parts.expand(partial(_with_plain_times, need, options)),
        )
        evidence, decisions = surveyed.evidence[need], decided(surveyed, [need])
        times = total(evidence, "filled") - total(evidence, "no time")
        if decisions.faults or 10 * times < 9 * total(evidence, "filled"):
            return None
        readers[side] = IdReader(need, decisions.readings[need], options)
        has_strays |= times < columns.height
    return {side: replace(reader, has_strays=has_strays) for side, reader in readers.items()}


def _with_plain_times(need: Need, options: ParseOptions, part: pl.DataFrame) -> list[pl.DataFrame]:
    cells = settled(part.get_column(need.column), runs_of(part), options)
    return [part.with_columns(cells.alias(need.column))]


def _may_be_times(columns: Columns, need: Need) -> bool:
    """Most ids are plainly no times, which a few cells of each part show."""
    dtypes, time_format = stored_types(columns.evidence[need]), columns.options[need].time_format
    if any(dtype in (pl.Date, pl.Datetime) for dtype in dtypes):
        return True
    stated = time_format if "%" in (time_format or "") else None

    def has_times(part: pl.DataFrame) -> Iterator[tuple[None, bool]]:
        if is_text((cells := part.get_column(need.column)).dtype):
            first = as_text(cells.head(16)).drop_nulls()
            if not time_facts(first, stated)["no time"].all():
                yield None, True

    return any(map(is_text, dtypes)) and bool(columns.parts.total(has_times, max))
