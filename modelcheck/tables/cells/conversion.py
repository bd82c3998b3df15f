"""One part's cells as the values of their kind."""

import polars as pl

from modelcheck.tables.cells.evidence import all_nan
from modelcheck.tables.cells.lists import as_lists, positions
from modelcheck.tables.cells.numbers import plain_numbers, proofs, read_numbers
from modelcheck.tables.cells.options import ParseOptions, Run, by_file
from modelcheck.tables.cells.readings import Reading
from modelcheck.tables.cells.text import (
    as_text_by_value,
    as_whole_numbers,
    as_written,
    is_empty,
    is_missing,
    is_plain,
    is_text,
    nulls,
)
from modelcheck.tables.cells.times import plain_times, read_times
from modelcheck.tables.table import MISSING_WORDS


def settled(values: pl.Series, runs: list[Run], options: ParseOptions) -> pl.Series:
    """The cells converted at once if no other part could change what they mean, else as they are.

    That is the usual case, and it leaves no text to be held or surveyed.
    """
    kind, quick = options.kind, None
    if kind in ("number", "time") and is_text(values.dtype):
        values = values.cast(pl.String)
    if kind == "time" and is_plain(values.dtype):
        values = _without_own_words(values, options)
        quick = plain_times(values, options.timezone, options.time_format)
    elif values.dtype != pl.String:
        return values
    elif kind == "number" and options.decimal != ",":
        files = by_file(values, runs)
        if all(options.dot_is_certain(file) or len(proofs(text, ".")) for file, text in files):
            quick = plain_numbers(values, options.missing)
            quick = None if quick is None else _nan_unless_empty(quick, values)
    elif kind in ("key", "natural"):
        if kind == "key" and any(options.comma_may_be_decimal(file) for file, _, _ in runs):
            values = pl.concat(
                _without_comma_zero(text) if options.comma_may_be_decimal(file) else text
                for file, text in by_file(values, runs)
            )
        quick = as_whole_numbers(values)
    return values if quick is None else quick


def _nan_unless_empty(numbers: pl.Series, cells: pl.Series) -> pl.Series:
    """A ranking takes null for an item that was not retrieved, which `NA` does not say."""
    if numbers.null_count() == cells.null_count():
        return numbers
    return numbers.set(numbers.is_null() & ~is_empty(cells), float("nan"))


def _without_comma_zero(text: pl.Series) -> pl.Series:
    """A label or slice `1,0` is 1, as `1.0` is. `1,000` may be a thousand, and stays."""
    if not text.str.contains(",0", literal=True).any():
        return text
    return text.str.replace(r"^\s*(-?(?:0|[1-9][0-9]*)),00?\s*$", "${1}")


def _without_own_words(values: pl.Series, options: ParseOptions) -> pl.Series:
    """A word under `missing` may read as a number or a time, as -999 does. No default one does."""
    if options.missing <= MISSING_WORDS or not is_plain(values.dtype):
        return values
    missing = is_missing(values, options.missing - MISSING_WORDS)
    if values.dtype.is_float():
        missing &= values.is_not_nan().fill_null(False)
    return nulls(len(values), values.dtype).zip_with(missing, values)


def converted(
    values: pl.Series, runs: list[Run], reading: Reading, options: ParseOptions
) -> pl.Series:
    """Settled cells in the type of the reading. One that cannot be read so is missing."""
    dtype = reading.dtype
    if dtype is None or reading.kind == "stored":
        return values if dtype is None else values.cast(dtype)
    # A NaN among numbers stays, since rankings tell it from an empty cell.
    if values.null_count() == len(values) or (not dtype.is_float() and all_nan(values)):
        return nulls(len(values), dtype)
    if options.kind == "list":
        if reading.kind == "list" and is_text(values.dtype):
            values = values.cast(pl.String)
            values = values.set(is_missing(values, options.missing), None)
        return positions(values, reading.width) if reading.width else as_lists(values)
    if not is_plain(values.dtype):
        return values.cast(dtype) if reading.width else nulls(len(values), dtype)
    if reading.kind == "number":
        numbers = _without_own_words(_as_numbers(values, runs, reading, dtype, options), options)
        return _nan_unless_empty(numbers, values)
    if reading.kind == "text":
        return as_written(values)
    if values.dtype == dtype:
        return values
    if reading.kind == "time":
        return _as_times(_without_own_words(values, options), runs, reading, options)
    return as_text_by_value(values) if dtype == pl.String else values.cast(dtype)


def _as_numbers(
    values: pl.Series, runs: list[Run], reading: Reading, dtype: pl.DataType, options: ParseOptions
) -> pl.Series:
    if values.dtype == dtype:
        return values
    if values.dtype == pl.String:
        values = _without_own_words(values, options)
        if not reading.decimal_commas:
            return read_numbers(values, ".")
        return pl.concat(
            read_numbers(text, "," if file in reading.decimal_commas else ".")
            for file, text in by_file(values, runs)
        )
    if values.dtype == pl.Duration:
        return values.dt.total_seconds(fractional=True)
    if values.dtype.is_temporal():
        return nulls(len(values), dtype)
    return widened(values) if values.dtype.is_float() else values.cast(dtype)


def widened(floats: pl.Series) -> pl.Series:
    """Float64 by way of the shortest spelling, so that a Float32 0.7 meets a cutoff of 0.7."""
    if floats.dtype == pl.Float64:
        return floats
    return floats.cast(pl.String).cast(pl.Float64)


def _as_times(
    values: pl.Series, runs: list[Run], reading: Reading, options: ParseOptions
) -> pl.Series:
    zone, time_format = options.timezone, options.time_format
    if (times := plain_times(values, zone, time_format)) is not None:
        return times
    if len(orders := set(reading.orders.values())) == 1:
        return read_times(values, zone, time_format, orders.pop())
    return pl.concat(
        read_times(cells, zone, time_format, reading.orders.get(file))
        for file, cells in by_file(values, runs)
    )
