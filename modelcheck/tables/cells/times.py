"""Times as people write them. Every one becomes an instant: microseconds, in UTC."""

import re
from typing import Literal

import polars as pl

from modelcheck.tables.cells.text import as_text, computed, filled, nulls

INSTANT = pl.Datetime("us", "UTC")
Order = Literal["day first", "month first"]

_CELL = pl.first()
_EPOCHS = {"epoch_s": 1e6, "epoch_ms": 1e3}
_YEARS_1_TO_9999 = (-62_135_596_800_000_000, 253_402_300_799_999_999)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for spelling in (month, month[:3], month[:4], str(number), f"{number:02}")
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_CLOCK = (
    r"(?:(?:t|,? +(?:at )?)(?<hour>\d\d?)(?::?(?<minute>\d\d))?"
    r"(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)? ?(?<half>[ap]m)?"
    r" ?(?<utc>z|utc|gmt)? ?(?:(?<sign>[+-])(?<hours>\d\d)(?::?(?<minutes>\d\d))?)?(?: utc)?)?"
)
_DATES = (
    r"(?<year>\d{4})[-/.](?<month>\d\d?|[a-z]{3,9})[-/.](?<day>\d\d?)",
    r"(?<first>\d\d?)[-/.] ?(?<last>\d\d?)[-/.] ?(?<year>\d{4})",
    r"(?<first>\d\d?)[/.](?<last>\d\d?)[/.](?<year>\d\d)",
    r"(?<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?<month>[a-z]{3,9})[.,]?[- /]?(?<year>\d{4}|\d\d)",
    r"(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})",
    r"(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)\B",  # with no clock, it is just a whole number
    r"(?<year>\d{4})-(?<month>\d\d)$",
)
_ISO_FORMATS = (
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f%#z",
)


def instants(times: pl.Series, timezone: str) -> pl.Series:
    """Dates or datetimes as instants. Those with no offset are in `timezone`."""
    if isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone:
        return times.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
    naive = times.cast(pl.Datetime("us"))
    if timezone == "UTC":
        return naive.cast(pl.Int64).cast(INSTANT)

    def placed(clock: pl.Series) -> pl.Series:
        local = clock.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
        return local.dt.convert_time_zone("UTC")

    result = placed(naive)
    if result.null_count() > naive.null_count():  # the clocks skipped it: keep the earlier offset
        result = result.fill_null(placed(naive.dt.offset_by("-1d")).dt.offset_by("24h"))
    return result


def from_epoch(numbers: pl.Series, time_format: str) -> pl.Series:
    """Seconds or milliseconds since 1970 as instants. Those outside years 1 to 9999 are null."""
    micros = (numbers.cast(pl.Float64) * _EPOCHS[time_format]).round()
    within = pl.when(_CELL.is_between(*_YEARS_1_TO_9999)).then(_CELL)
    return computed(micros, within).cast(pl.Int64).cast(INSTANT)


def plain_times(values: pl.Series, timezone: str, time_format: str | None) -> pl.Series | None:
    """The quick cases: stored times, a stated format, or one ISO spelling all the way down."""
    if values.dtype in (pl.Date, pl.Datetime):
        return instants(values, timezone)
    if time_format:
        times = _as_stated(values, timezone, time_format)
    elif values.dtype == pl.String:
        times = _as_iso(values, timezone)
    else:
        return None
    return times if times.null_count() == values.null_count() else None


def _as_stated(values: pl.Series, timezone: str, time_format: str) -> pl.Series:
    if time_format in _EPOCHS:
        numbers = values if values.dtype.is_numeric() else filled(values)
        return from_epoch(numbers.cast(pl.Float64, strict=False), time_format)
    # Python's %f is a fraction of a second, but polars' counts nanoseconds.
    spelt = time_format.replace(".%f", "%.f").replace("%z", "%#z")
    text = as_text(values)
    if "%Z" in spelt and not re.search("%[#:]*z", spelt):
        # polars would throw the zone away. A name such as CST means several, so it does not fit.
        text, spelt = text.str.replace(r"(?i:UTC|GMT|Z)\b", "+0000"), spelt.replace("%Z", "%#z")
    if "%H" in spelt and "%M" not in spelt:  # and it takes no hour without minutes
        text, spelt = text + " 00", spelt + " %M"
    try:
        times = text.str.to_datetime(spelt, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:  # No cell fits a format that is not valid.
        return nulls(len(text), INSTANT)
    return instants(times, timezone)


def _as_iso(text: pl.Series, timezone: str) -> pl.Series:
    first = text.drop_nulls().head(1)
    if first.str.contains(r"^\d{4}-").any():
        for spelling in _ISO_FORMATS:
            if not first.str.to_datetime(spelling, strict=False).has_nulls():
                times = text.str.to_datetime(spelling, time_unit="us", strict=False)
                # %Y would also take the 03 of 03-04-25 for a year.
                times = times.set(text.str.slice(4, 1).ne_missing("-"), None)
                return instants(times, timezone)
    return nulls(len(text), INSTANT)


def read_times(
    values: pl.Series, timezone: str, time_format: str | None, order: Order | None
) -> pl.Series:
    """Instants, with null for a cell that is missing or no time. `03/04/2025` needs an order."""
    text = filled(as_text(values) if values.dtype != pl.String else values)
    times = _as_stated(text, timezone, time_format) if time_format else _as_iso(text, timezone)
    # The format is the time column's, and another column may be ISO, if the two cannot be confused.
    dates = _DATES if not time_format else () if re.search("%Y.%d", time_format) else _DATES[:1]
    for date in dates:
        if times.null_count() == text.null_count():
            break
        if not len(rest := (times.is_null() & text.str.contains(_start(date))).arg_true()):
            continue
        cells = text.gather(rest)
        distinct = cells.unique()
        read = _as_written(distinct, date, timezone, order)
        times = times.scatter(rest, cells.replace_strict(distinct, read, return_dtype=INSTANT))
    return times


def _start(date: str) -> str:
    """A pattern for how such a date starts, which rules out other text far faster than a parse."""
    return f"(?i-u)^{_WEEKDAY}{date}"


def _as_written(text: pl.Series, date: str, timezone: str, order: Order | None) -> pl.Series:
    shape = f"^{_WEEKDAY}{date}{_CLOCK}$"
    fields = text.str.to_lowercase().str.extract_groups(shape).struct.unnest()
    if "first" in fields:
        day, month = ("first", "last") if order == "day first" else ("last", "first")
        fields = fields.rename({day: "day", month: "month"})
    elif "day" not in fields:
        fields = fields.with_columns(day=pl.lit("1"))

    def number(field: str) -> pl.Expr:
        return pl.col(field).cast(pl.Int64, strict=False).fill_null(0)

    century = pl.when(number("year") < 69).then(2000).otherwise(1900)
    year = pl.when(pl.col("year").str.len_bytes() == 2).then(number("year") + century)
    afternoon = 12 * (pl.col("half") == "pm").cast(pl.Int64)
    iso = pl.format(
        "{}-{}-{} {}:{}:{}.{}",
        year.otherwise(pl.col("year").cast(pl.Int64, strict=False)).cast(pl.String).str.zfill(4),
        pl.col("month").replace_strict(_MONTH_NUMBERS, default=None),
        number("day"),
        (number("hour") % 12 + afternoon).fill_null(number("hour")),
        number("minute"),
        number("second"),
        pl.col("fraction").fill_null("0").str.head(6),
    )
    east = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    clock, offset, zoned = fields.select(
        clock=iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False),
        offset=pl.duration(minutes=east * (number("hours") * 60 + number("minutes"))),
        zoned=pl.col("sign").is_not_null() | pl.col("utc").is_not_null(),
    )
    return instants(clock - offset, "UTC").zip_with(zoned, instants(clock, timezone))


def time_facts(cells: pl.Series, time_format: str | None) -> dict[str, pl.Series]:
    """Which of these cells, none of them missing, show each fact about their column.

    `not day first` and `not month first`: the cell is a time only in the other order. `no time`:
    it is one in neither. `two days`: it is one in both, and not the same one.
    """
    by_day = read_times(cells, "UTC", time_format, "day first")
    ordered = cells.str.contains(r"(?-u:\b)[0-9][0-9]?[-/.] ?[0-9][0-9]?[-/.]").any()
    by_month = read_times(cells, "UTC", time_format, "month first") if ordered else by_day
    return {
        "no time": by_day.is_null() & by_month.is_null(),
        "not day first": by_day.is_null() & by_month.is_not_null(),
        "not month first": by_month.is_null() & by_day.is_not_null(),
        "two days": by_day != by_month,
    }
