"""Reading text cell by cell, inside an expression. A cell that does not read is NULL."""

from collections.abc import Callable
from functools import partial

import polars as pl

from modelcheck.tables.cells.lists import as_lists
from modelcheck.tables.cells.numbers import read_numbers
from modelcheck.tables.cells.text import as_text_by_value, is_missing, is_text
from modelcheck.tables.cells.times import INSTANT, read_times


def spelt(keys: pl.Expr) -> pl.Expr:
    """Cells as slices and labels spell them."""
    return keys.map_batches(as_text_by_value, pl.String, is_elementwise=True)


def missing(cells: pl.Expr, words: frozenset[str]) -> pl.Expr:
    """Whether each cell is empty, null, NaN or one of the words."""
    return cells.map_batches(partial(_missing, words), pl.Boolean, is_elementwise=True)


def integers(keys: pl.Expr) -> pl.Expr:
    """Cells that are stored or written as integers, with no rounding."""
    return keys.map_batches(_integers, pl.Int128, is_elementwise=True)


def numbers(text: pl.Expr) -> pl.Expr:
    """Finite numbers, with a dot as the decimal mark."""
    read = text.map_batches(partial(_by_value, _numbers), pl.Float64, is_elementwise=True)
    return pl.when(read.is_finite()).then(read)


def times(text: pl.Expr, timezone: str, time_format: str | None = None) -> pl.Expr:
    """Times in that format, or else with the year first, so that no day is taken for a month."""
    read = partial(_by_value, partial(_times, timezone, time_format))
    return text.map_batches(read, INSTANT, is_elementwise=True)


def lists(text: pl.Expr) -> pl.Expr:
    """Cells such as `["a", "b"]` as lists, and any other as a list of its one text."""
    return text.map_batches(as_lists, pl.List(pl.String), is_elementwise=True)


def _missing(words: frozenset[str], cells: pl.Series) -> pl.Series:
    return is_missing(cells, words)


def _integers(keys: pl.Series) -> pl.Series:
    if is_text(keys.dtype):
        return keys.cast(pl.String).str.strip_chars().cast(pl.Int128, strict=False)
    return (keys if keys.dtype.is_integer() else keys.clear(len(keys))).cast(pl.Int128)


def _numbers(text: pl.Series) -> pl.Series:
    return read_numbers(text, ".")


def _times(timezone: str, time_format: str | None, text: pl.Series) -> pl.Series:
    if time_format:
        return read_times(text, timezone, time_format, None)
    other = ~text.str.contains(r"^\s*\d{4}[-/.]").fill_null(False)
    return read_times(text.set(other, None), timezone, None, None)


def _by_value(read: Callable[[pl.Series], pl.Series], text: pl.Series) -> pl.Series:
    distinct = text.unique().drop_nulls()
    values = read(distinct)
    if values.null_count() == len(values):
        return values.clear(len(text))
    return text.replace_strict(distinct, values, default=None, return_dtype=values.dtype)
