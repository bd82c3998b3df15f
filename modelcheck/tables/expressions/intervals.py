"""`INTERVAL`: a length of time, and a time that is moved by one."""

import re
from dataclasses import dataclass
from functools import partial

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.times import INSTANT, instants

DAY = 86_400
MOST_SECONDS = 10_000 * 366 * DAY

_MONTHS = {"year": 12, "y": 12, "quarter": 3, "month": 1, "mon": 1}
_DAYS = {"week": 7, "w": 7, "day": 1, "d": 1}
_SECONDS = {"hour": 3600, "h": 3600, "minute": 60, "min": 60, "m": 60, "second": 1, "sec": 1}
_SECONDS |= {"s": 1}
_PIECE = r"\s*([+-]?[0-9]{1,12}(?:\.[0-9]+)?)\s*([a-z]+)\b"


@dataclass(frozen=True)
class Interval:
    """Months and days are those of the calendar, so their length varies."""

    months: int = 0
    days: int = 0
    seconds: float = 0

    @property
    def length(self) -> float:
        """In seconds, with 24 hours to a day."""
        if self.months:
            raise ModelcheckError("a month or a year has no fixed length. Write it in days.")
        return self.days * DAY + self.seconds

    def added_to(self, times: pl.Expr, sign: int, timezone: str) -> pl.Expr:
        """The times, moved forward or back on the calendar of `timezone`."""
        for count, unit in ((self.months, "mo"), (self.days, "d")):
            if count:
                move = partial(_on_calendar, f"{sign * count}{unit}", timezone)
                times = times.map_batches(move, INSTANT, is_elementwise=True)
        return later_by(times, pl.lit(sign * float(self.seconds)))


def read_interval(text: str) -> Interval:
    """An interval such as `7 days` or `1 hour 30 minutes`."""
    pieces = re.findall(_PIECE, text.lower())
    refusal = ModelcheckError(
        f"{text[:60]!r} is not an interval. Write one such as INTERVAL '7 days', in whole years, "
        "quarters or months, or in weeks, days, hours, minutes, seconds or milliseconds."
    )
    if not re.fullmatch(rf"({_PIECE})+\s*", text.lower()):
        raise refusal
    months = days = seconds = 0.0
    for amount, word in pieces:
        unit = word.removesuffix("s") if len(word) > 2 else word
        if unit in ("millisecond", "ms"):
            seconds += float(amount) / 1000
        elif unit in _MONTHS | _DAYS | _SECONDS:
            months += float(amount) * _MONTHS.get(unit, 0)
            days += float(amount) * _DAYS.get(unit, 0)
            seconds += float(amount) * _SECONDS.get(unit, 0)
        else:
            raise refusal
    if months % 1:
        raise refusal
    if (abs(months) * 30 + abs(days)) * DAY + abs(seconds) > MOST_SECONDS:
        raise ModelcheckError(f"{text[:60]!r} is longer than the limit of 10,000 years.")
    return Interval(int(months), int(days), seconds + (days - int(days)) * DAY)


def later_by(times: pl.Expr, seconds: pl.Expr) -> pl.Expr:
    """The times, so many seconds later. A step past all calendars gives NULL."""
    step = pl.when(seconds.abs() <= MOST_SECONDS).then(seconds.cast(pl.Float64) * 1e6)
    return (times.cast(pl.Int64) + step.round().cast(pl.Int64)).cast(INSTANT)


def seconds_between(later: pl.Expr, earlier: pl.Expr) -> pl.Expr:
    """The length of time from one to the other."""
    micros = later.cast(pl.Int64) - earlier.cast(pl.Int64)
    return micros // 1_000_000 + micros % 1_000_000 / 1e6  # Whole seconds stay exact this way.


def start_of_day(times: pl.Expr, timezone: str) -> pl.Expr:
    """The first instant of each time's day in `timezone`."""
    return times.map_batches(partial(_midnight, timezone), INSTANT, is_elementwise=True)


def _on_calendar(step: str, timezone: str, times: pl.Series) -> pl.Series:
    return instants(_clock(times, timezone).dt.offset_by(step), timezone)


def _midnight(timezone: str, times: pl.Series) -> pl.Series:
    return instants(_clock(times, timezone).dt.date(), timezone)


def _clock(times: pl.Series, timezone: str) -> pl.Series:
    return times.dt.convert_time_zone(timezone).dt.replace_time_zone(None)
