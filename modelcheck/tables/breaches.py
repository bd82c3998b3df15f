"""Which rows break each key of a column's contract. A bad cell is counted, and stops nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from functools import partial
from math import ceil, floor

import polars as pl

from modelcheck.tables.cells.numbers import read_numbers
from modelcheck.tables.cells.text import (
    EXACT_IN_FLOAT,
    TRUTH_WORDS,
    as_text,
    is_missing,
    is_plain,
    is_text,
)
from modelcheck.tables.cells.times import instants, read_times
from modelcheck.tables.contract import ColumnContract, ColumnType, check_pattern, read_bound
from modelcheck.tables.formula import Columns, Formula, require
from modelcheck.tables.header import folded
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Need, Request, Table

Test = Callable[[pl.Series, pl.Series], pl.Series]
"""From the stored cells, and the same as numbers or times, to whether each keeps to the key."""

_STORED_AS: dict[ColumnType, Callable[[pl.DataType], bool]] = {
    "integer": lambda dtype: dtype.is_integer() or getattr(dtype, "scale", None) == 0,
    "number": lambda dtype: dtype.is_numeric(),
    "text": is_text,
    "category": lambda dtype: True,
    "boolean": lambda dtype: dtype == pl.Boolean,
    "time": lambda dtype: dtype in (pl.Date, pl.Datetime),
}


def inputs(need: Need, request: Request) -> frozenset[Need]:
    """The readings of the column that a breach rests on."""
    return frozenset([_stored(need), _read(need, _contract(need, request))])


def formula(
    need: Need, request: Request, table: Table, values_in: Callable[[Source, str], pl.Series]
) -> Formula:
    """How to find the breach. `values_in` gives the distinct values of another table's column."""
    contract = _contract(need, request)
    stored, read = require(table, _stored(need)), _read(need, contract)
    test: Test | None = None
    if need.key == "type":
        assert contract.type
        untyped = stored in table.untyped or (contract.type == "time" and request.time_format)
        test = _TypeTest(contract.type, bool(untyped), stored in table.timeless)
        if not untyped and stored not in table.timeless:
            read = stored
    elif need.key == "values":
        test = _listing(contract, request.timezone)
    elif need.key == "pattern":
        test = partial(_matches, check_pattern(contract.pattern or ""))
    elif need.key in ("min", "max"):
        bound = read_bound(getattr(contract, need.key))
        limit = _instant(bound, request.timezone) if isinstance(bound, datetime) else bound
        test = partial(_inside, need.key == "min", limit, contract.type == "boolean")
    elif need.key == "in":
        assert contract.within
        test = _among(values_in(*contract.within))
    words = request.missing_in(need.name)
    compute = partial(_broken, test, stored, require(table, read), words)
    return Formula("breach", frozenset([stored, read]), compute)


def _contract(need: Need, request: Request) -> ColumnContract:
    own = [terms for terms in request.contract if terms.column == need.name]
    own += [terms for terms in request.contract if folded(terms.column) == folded(need.name)]
    return own[0] if own else ColumnContract(need.name)


def _stored(need: Need) -> Need:
    return replace(need, kind="stored", key=None)


def _read(need: Need, contract: ColumnContract) -> Need:
    """The column as the numbers or times that the key is about, or else as it is stored."""
    if need.key in ("min", "max"):
        is_time = isinstance(read_bound(getattr(contract, need.key)), datetime)
    elif need.key in ("type", "values") and contract.type not in (None, "text", "category"):
        is_time = contract.type == "time"
    else:
        return _stored(need)
    return replace(need, kind="time" if is_time else "number", key=None, lenient=True)


def _broken(
    test: Test | None, stored: Need, read: Need, words: frozenset[str], part: Columns, height: int
) -> pl.Series:
    cells = part[stored.column]
    if test is None:
        return is_missing(cells, words)
    broken = ~test(cells, part[read.column]).fill_null(False)
    return broken & ~is_missing(cells, words) if broken.any() else broken


def _all(answer: bool, cells: pl.Series) -> pl.Series:
    return pl.repeat(answer, len(cells), eager=True)


def _by_value(keeps: Callable[[pl.Series], pl.Series], cells: pl.Series) -> pl.Series:
    """A test of cells that is made once for each distinct value."""
    if not is_plain(cells.dtype):
        return _all(False, cells)
    distinct = cells.unique().drop_nulls()
    breaking = distinct.filter(~keeps(distinct).fill_null(False))
    return ~cells.is_in(breaking.implode()) if len(breaking) else _all(True, cells)


def _is_no_truth_word(cells: pl.Series) -> pl.Series:
    """A metric takes `yes` for 1, but it is no price."""
    if not is_text(cells.dtype):
        return _all(cells.dtype != pl.Boolean, cells)
    text = cells.cast(pl.String)
    if not text.str.contains_any(list(TRUTH_WORDS), ascii_case_insensitive=True).any():
        return _all(True, cells)
    return ~text.str.strip_chars().str.to_lowercase().is_in(list(TRUTH_WORDS))


@dataclass(frozen=True)
class _TypeTest:
    type: ColumnType
    untyped: bool  # The source stores no types, so a cell is what it reads as.
    timeless: bool  # It tells numbers from text, but has no more types than those.

    def __call__(self, cells: pl.Series, read: pl.Series) -> pl.Series:
        if _STORED_AS[self.type](cells.dtype):
            return _all(True, cells)
        stands_in = is_text(cells.dtype) if self.type == "time" else cells.dtype.is_numeric()
        if self.type == "text" or not (self.untyped or (self.timeless and stands_in)):
            return _all(self.untyped, cells)
        if self.type == "time":
            return read.is_not_null()
        if self.type == "boolean":
            return (read == 0) | (read == 1)
        fits = (
            read.is_finite() & (read == read.floor()) if self.type == "integer" else ~read.is_nan()
        )
        return fits & _is_no_truth_word(cells)


def _listing(contract: ColumnContract, timezone: str) -> Test:
    listed = as_text(pl.Series(contract.values, dtype=pl.String)).drop_nulls()
    if contract.type == "time":
        read = read_times(listed, timezone, None, None)
    else:
        read = read_numbers(listed, ".")
    return partial(_is_listed, listed, read.drop_nulls(), contract.type)


def _is_listed(
    listed: pl.Series,
    as_read: pl.Series,
    type: ColumnType | None,
    cells: pl.Series,
    read: pl.Series,
) -> pl.Series:
    if is_text(cells.dtype) and (found := cells.cast(pl.String).is_in(listed.implode())).all():
        return found
    found = _by_value(lambda distinct: as_text(distinct).is_in(listed.implode()), cells)
    if type in ("text", "category") or not (read.dtype.is_float() or type == "time"):
        return found
    # A stored 0.1 is the listed 0.10. A large id must not find its neighbour as a float.
    same = read.is_in(as_read.cast(read.dtype).implode())
    return found | (same if type == "time" else same & (read.abs() < EXACT_IN_FLOAT))


def _matches(pattern: str, cells: pl.Series, _: pl.Series) -> pl.Series:
    def whole(distinct: pl.Series) -> pl.Series:
        text = distinct.cast(pl.String) if is_text(distinct.dtype) else as_text(distinct)
        return text.str.contains(pattern)

    # Where few cells repeat, as among ids, finding the distinct ones costs more than it saves.
    if cells.dtype == pl.String and (first := cells.head(4096)).n_unique() > 0.9 * len(first):
        return whole(cells)
    return _by_value(whole, cells)


def _instant(time: datetime, timezone: str) -> datetime:
    moment: datetime = instants(pl.Series([time]), timezone).item()
    return moment


def _inside(
    is_min: bool, limit: Decimal | datetime, is_boolean: bool, cells: pl.Series, read: pl.Series
) -> pl.Series:
    if isinstance(limit, datetime):
        return read >= limit if is_min else read <= limit
    if not read.dtype.is_float():  # It is a matrix.
        return _all(False, cells)
    # polars takes NaN for the largest number, and compares a Float32 column in its own type.
    inside = (read >= float(limit) if is_min else read <= float(limit)) & ~read.is_nan()
    if EXACT_IN_FLOAT <= abs(limit) < 10**38 and (cells.dtype.is_integer() or is_text(cells.dtype)):
        exact = (cells if cells.dtype.is_integer() else as_text(cells)).cast(
            pl.Int128, strict=False
        )
        whole = pl.Series([ceil(limit) if is_min else floor(limit)], dtype=pl.Int128)
        inside = (exact >= whole if is_min else exact <= whole).fill_null(inside)
    return inside if is_boolean else inside & _is_no_truth_word(cells)


def _among(values: pl.Series) -> Test:
    """The other table's values are sorted once, and each part's are searched among them."""
    if values.dtype.is_integer():
        return partial(_is_among, values.cast(pl.Int128).sort())
    return partial(_is_among, as_text(values).drop_nulls().sort())


def _is_among(ordered: pl.Series, cells: pl.Series, _: pl.Series) -> pl.Series:
    def found(distinct: pl.Series) -> pl.Series:
        if ordered.is_empty():
            return _all(False, distinct)
        if ordered.dtype.is_integer() and distinct.dtype.is_integer():
            keys = distinct.cast(pl.Int128)
        else:
            keys = (text := as_text(distinct)).cast(ordered.dtype, strict=False)
            keys = keys.set(keys.cast(pl.String).ne_missing(text), None)  # 007 is not the id 7.
        return ordered.gather(ordered.search_sorted(keys).clip(0, len(ordered) - 1)) == keys

    return _by_value(found, cells)
