"""Whether each cell keeps to one key of a contract. Null counts as no."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from math import ceil, floor

import polars as pl

from modelcheck.tables.cells.text import EXACT_IN_FLOAT, TRUTH_WORDS, as_text, is_plain, is_text
from modelcheck.tables.contract import ColumnType

_SPELT_AS_ANOTHER_TYPE = (
    r"^(-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|-?inf|(?i:true|false))$|^(\d{4}-\d\d-\d\d|[\[{])"
)
_STORED_AS: dict[ColumnType, Callable[[pl.DataType], bool]] = {
    "integer": lambda dtype: dtype.is_integer() or getattr(dtype, "scale", None) == 0,
    "number": lambda dtype: dtype.is_numeric(),
    "text": is_text,
    "category": lambda dtype: True,
    "boolean": lambda dtype: dtype == pl.Boolean,
    "time": lambda dtype: dtype in (pl.Date, pl.Datetime),
}


@dataclass(frozen=True)
class Cells:
    """One column of one part."""

    stored: pl.Series
    read: pl.Series  # as the numbers or times that the key is about, with null for other cells
    distinct: Callable[[], pl.Series | None]

    def all(self, answer: bool) -> pl.Series:
        """The same answer for every cell."""
        return pl.repeat(answer, len(self.stored), eager=True)

    def by_value(self, keeps: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """A test that is made once for each distinct value. A list or a record fails it."""
        if not is_plain(self.stored.dtype):
            return self.all(False)
        if (distinct := self.distinct()) is None:
            return keeps(self.stored)
        breaking = distinct.filter(~keeps(distinct).fill_null(False))
        return ~self.stored.is_in(breaking.implode()) if len(breaking) else self.all(True)


def has_type(type: ColumnType, untyped: bool, timeless: bool, cells: Cells) -> pl.Series:
    """In a source that cannot store the type, a cell is what it reads as."""
    dtype, read = cells.stored.dtype, cells.read
    if _STORED_AS[type](dtype):
        return cells.all(True)
    stands_in = is_text(dtype) if type == "time" else dtype.is_numeric()
    if type == "text" or not (untyped or (timeless and stands_in)):
        return cells.all(untyped)
    if type == "time":
        return read.is_not_null()
    if type == "boolean":
        return (read == 0) | (read == 1)
    fits = read.is_finite() & (read == read.floor()) if type == "integer" else ~read.is_nan()
    return fits & _is_no_truth_word(cells)


def was_text(cells: Cells) -> pl.Series:
    """In a column of several types, a cell is taken for whatever it is spelt as."""
    if not is_text(cells.stored.dtype):
        return cells.all(False)
    return ~cells.stored.cast(pl.String).str.contains(_SPELT_AS_ANOTHER_TYPE)


def is_listed(
    listed: pl.Series, as_read: pl.Series, type: ColumnType | None, cells: Cells
) -> pl.Series:
    """`as_read` holds the listed values as numbers, or as times for that type."""
    found, read = cells.by_value(lambda values: as_text(values).is_in(listed.implode())), cells.read
    if type in ("text", "category") or not (read.dtype.is_float() or type == "time"):
        return found
    # A stored 0.1 is the listed 0.10. A large id must not find its neighbour as a float.
    same = read.is_in(as_read.cast(read.dtype).implode())
    return found | (same if type == "time" else same & (read.abs() < EXACT_IN_FLOAT))


def matches(pattern: str, cells: Cells) -> pl.Series:
    """Text is matched as it stands, with its spaces."""

    def whole(values: pl.Series) -> pl.Series:
        text = values.cast(pl.String) if is_text(values.dtype) else as_text(values)
        return text.str.contains(pattern)

    return cells.by_value(whole)


def is_inside(is_min: bool, limit: Decimal | datetime, is_boolean: bool, cells: Cells) -> pl.Series:
    """The limit itself is inside."""
    stored, read = cells.stored, cells.read
    if isinstance(limit, datetime):
        return read >= limit if is_min else read <= limit
    if not read.dtype.is_float():  # It is a matrix.
        return cells.all(False)
    # polars takes NaN for the largest number, and compares a Float32 column in its own type.
    inside = (read >= float(limit)) & ~read.is_nan() if is_min else read <= float(limit)
    is_whole = stored.dtype.is_integer()
    if EXACT_IN_FLOAT <= abs(limit) < 10**38 and (is_whole or is_text(stored.dtype)):
        exact = (stored if is_whole else as_text(stored)).cast(pl.Int128, strict=False)
        whole = pl.Series([ceil(limit) if is_min else floor(limit)], dtype=pl.Int128)
        inside = (exact >= whole if is_min else exact <= whole).fill_null(inside)
    return inside if is_boolean else inside & _is_no_truth_word(cells)


def is_among(ordered: pl.Series, cells: Cells) -> pl.Series:
    """`ordered` holds sorted integers or texts, so that no part has to hash them all again."""

    def found(values: pl.Series) -> pl.Series:
        if ordered.dtype.is_integer() and values.dtype.is_integer():
            keys = values.cast(ordered.dtype, strict=False)
        else:
            keys = (text := as_text(values)).cast(ordered.dtype, strict=False)
            keys = keys.set(keys.cast(pl.String).ne_missing(text), None)  # 007 is not the id 7.
        return ordered.gather(ordered.search_sorted(keys).clip(0, len(ordered) - 1)) == keys

    return cells.by_value(found) if len(ordered) else cells.all(False)


def _is_no_truth_word(cells: Cells) -> pl.Series:
    """A metric takes `yes` for 1, but it is no price."""
    if not is_text(cells.stored.dtype):
        return cells.all(cells.stored.dtype != pl.Boolean)
    text = cells.stored.cast(pl.String)
    if not text.str.contains_any(list(TRUTH_WORDS), ascii_case_insensitive=True).any():
        return cells.all(True)
    return ~text.str.strip_chars().str.to_lowercase().is_in(list(TRUTH_WORDS))
