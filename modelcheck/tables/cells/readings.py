"""How one column is read. Parts give evidence, the whole column decides, and parts convert."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from modelcheck.tables.cells.numbers import number_evidence, plain_numbers, proofs, read_numbers
from modelcheck.tables.cells.text import (
    as_text,
    as_text_by_value,
    as_whole_numbers,
    is_empty,
    is_plain,
    is_text,
)
from modelcheck.tables.cells.times import INSTANT, Order, plain_times, read_times, time_evidence
from modelcheck.tables.table import Kind

Facts = Mapping[str | pl.DataType, Any]
"""What a column's parts showed: the types they came in, and named facts with a cell for each."""


@dataclass(frozen=True)
class Customs:
    """What the rule file and the source say about the spelling of cells."""

    timezone: str
    time_format: str | None
    decimal: str | None  # if it was stated
    separator: str | None

    @property
    def dot_is_certain(self) -> bool:
        return self.decimal == "." or (self.decimal is None and self.separator == ",")

    @property
    def comma_may_be_decimal(self) -> bool:
        return bool(self.decimal or self.separator) and not self.dot_is_certain


@dataclass(frozen=True)
class Reading:
    kind: Kind
    dtype: pl.DataType
    decimal: str = "."
    order: Order | None = None
    time_format: str | None = None


class BadCell(Exception):
    """A cell that stops its column from being read. The caller knows where it is."""

    def __init__(self, cell: str | None, problem: str) -> None:
        self.cell, self.problem = cell, problem


def settled(values: pl.Series, kind: Kind, customs: Customs) -> pl.Series:
    """One part, converted at once if no other part could change what it means."""
    converted = None
    if kind != "key" and is_text(values.dtype):
        values = values.cast(pl.String)
    if kind == "time" and is_plain(values.dtype):
        converted = plain_times(values, customs.timezone, customs.time_format)
    elif values.dtype == pl.String:
        if kind == "number" and customs.decimal != ",":
            if customs.dot_is_certain or len(proofs(values, ".")):
                converted = plain_numbers(values)
        elif kind != "number":
            if kind == "key" and customs.comma_may_be_decimal:
                values = _without_comma_zero(values)
            converted = as_whole_numbers(values)
    return values if converted is None else converted


def _without_comma_zero(text: pl.Series) -> pl.Series:
    """A label or slice `1,0` is 1, as `1.0` is. `1,000` may be a thousand, and stays."""
    if not text.str.contains(",0", literal=True).any():
        return text
    return text.str.replace(r"^\s*(-?(?:0|[1-9][0-9]*)),00?\s*$", "${1}")


def evidence(
    values: pl.Series, kind: Kind, customs: Customs
) -> Iterator[tuple[str | pl.DataType, Any]]:
    dtype = values.dtype
    if not is_plain(dtype):
        yield "nested", str(dtype)
        return
    if values.null_count() == len(values) or (dtype.is_float() and _all_nan(values)):
        return
    yield dtype, True
    if kind == "key":
        return
    if kind != "time":
        if dtype == pl.String:
            yield from number_evidence(values)
        elif dtype.is_temporal() and dtype != pl.Duration:
            yield "no number", as_text(values.drop_nulls().head(1))[0]
        elif dtype.is_float() and customs.decimal != "," and customs.separator:
            yield from (("not ,", str(fraction)) for fraction in _a_fraction(values))
    if kind != "number" and dtype not in (pl.Date, pl.Datetime):
        if kind == "time" or dtype == pl.String:
            yield from time_evidence(values, _time_format(kind, customs))
        else:
            yield "no time", ""


def _all_nan(values: pl.Series) -> bool:
    first = values[0]
    return (first is None or first != first) and is_empty(values).all()


def _a_fraction(values: pl.Series) -> pl.Series:
    """One that was read from text shows that the dot is the decimal mark."""
    for cells in (values.head(16), values):
        if len(found := cells.filter(cells.is_finite() & (cells != cells.floor())).head(1)):
            break
    return found


def _time_format(kind: Kind, customs: Customs) -> str | None:
    """Whole numbers are times only in a column that was asked for as a time."""
    return customs.time_format if kind == "time" or "%" in (customs.time_format or "") else None


def decide(kind: Kind, facts: Facts, customs: Customs, commas_elsewhere: bool) -> Reading:
    """The one reading that all of the column's cells allow, or else `BadCell`."""
    dtypes = {fact for fact in facts if isinstance(fact, pl.DataType)}
    if "nested" in facts:
        raise BadCell(None, f"holds {facts['nested']}, not one value in each row")
    time_format = _time_format(kind, customs)
    if kind == "natural":
        mixed = "not ." in facts and ("not ," in facts or customs.dot_is_certain)
        if "no number" not in facts and not mixed:
            kind = "number"
        else:
            kind = "key" if "no time" in facts else "time"
    if kind == "number":
        narrow = [one for one in (pl.Float32(), pl.Float16()) if one in dtypes]
        dtype = narrow[0] if narrow and dtypes <= {*narrow} else pl.Float64()
        return Reading(kind, dtype, decimal=_decimal_mark(facts, customs, commas_elsewhere))
    if kind == "time":
        return Reading(kind, INSTANT, order=_order(facts, customs), time_format=time_format)
    return Reading(kind, _key_type(dtypes))


def _decimal_mark(facts: Facts, customs: Customs, commas_elsewhere: bool) -> str:
    if "no number" in facts:
        raise BadCell(facts["no number"], "is not a number. Correct it, or leave the cell empty")
    mark = customs.decimal or ("," if "not ." in facts and not customs.dot_is_certain else ".")
    if f"not {mark}" in facts:
        raise BadCell(
            facts[f"not {mark}"],
            f"is not a number where the decimal mark is {mark!r}. "
            "Write the column one way, and name its mark with `decimal`",
        )
    proven = customs.decimal or "not ." in facts or "not ," in facts
    # On its own 1.234 is what nearly everyone means by it, but not beside a column of 0,5.
    if "two ways" in facts and not proven and ("comma" in facts or commas_elsewhere):
        raise BadCell(
            facts.get("comma", facts["two ways"]),
            'could be read two ways. Give the source `decimal: "."` or `decimal: ","`',
        )
    return mark


def _order(facts: Facts, customs: Customs) -> Order:
    if "no time" in facts:
        raise BadCell(
            facts["no time"],
            f"does not fit `time_format: {customs.time_format}`"
            if customs.time_format
            else "is not an ISO 8601 time. Give its `time_format`: strftime's, epoch_s or epoch_ms",
        )
    if "not day first" in facts and "not month first" in facts:
        raise BadCell(
            facts["not day first"],
            f"has the month first, but {facts['not month first']!r} has the day first. "
            "Write the column one way, and give its `time_format`",
        )
    if "two days" in facts and "not day first" not in facts and "not month first" not in facts:
        raise BadCell(
            facts["two days"],
            "could have the day or the month first. Give its `time_format`, such as '%d/%m/%Y'",
        )
    return "month first" if "not day first" in facts else "day first"


def _key_type(dtypes: set[pl.DataType]) -> pl.DataType:
    """The stored type if it is a cheap one that all parts share, else text."""
    if len(dtypes) == 1:
        (dtype,) = dtypes
        if dtype.is_integer() or dtype in (pl.Boolean, pl.Float32, pl.Float64) or is_text(dtype):
            return dtype
    if dtypes and all(dtype.is_integer() and dtype not in _WIDE for dtype in dtypes):
        return pl.Int64()
    return pl.String()


_WIDE = (pl.UInt64, pl.Int128, pl.UInt128)


def converted(values: pl.Series, reading: Reading, customs: Customs) -> pl.Series:
    if values.dtype == reading.dtype:
        return values
    if values.null_count() == len(values) or (values.dtype.is_float() and _all_nan(values)):
        return pl.repeat(None, len(values), dtype=reading.dtype, eager=True)
    if reading.kind == "time":
        times = plain_times(values, customs.timezone, reading.time_format)
        if times is None:
            times = read_times(values, customs.timezone, reading.time_format, reading.order)
        return times
    if reading.dtype == pl.String:
        return as_text_by_value(values)
    if values.dtype == pl.String:
        return read_numbers(values, reading.decimal)
    if values.dtype == pl.Duration:
        return values.dt.total_seconds(fractional=True)
    return values.cast(reading.dtype)
