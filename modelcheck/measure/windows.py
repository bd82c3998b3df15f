"""Calendar windows in a time zone. Times are microseconds since 1970."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count
from zoneinfo import ZoneInfo

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError
from modelcheck.rules.suite import Period

MOST_WINDOWS = 100_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
HOURS = {"hour": 1, "day": 24, "week": 168, "month": 672, "quarter": 2136, "year": 8760}  # least
MONTHS = {"month": 1, "quarter": 3, "year": 12}
DIGITS = {"hour": 16, "day": 10, "week": 10, "month": 7, "quarter": 7, "year": 4}


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


@dataclass(frozen=True)
class Windows:
    names: tuple[str, ...]
    edges: Array  # one more than there are windows

    def of(self, times: Array) -> Array:
        """The window of each time. One that lies outside gets the nearest."""
        if not self.names:
            return np.zeros(len(times), np.intp)
        step, table = self._grid
        if table is None:
            return np.asarray(self.edges[1:-1].searchsorted(times, "right"))
        return np.asarray(table.take((times - self.edges[0]) // step, mode="clip"))

    @cached_property
    def _grid(self) -> tuple[int, Array | None]:
        """Edges fall on a grid, and to divide by its step is many times faster than to search."""
        lengths = np.diff(self.edges)
        steps = lengths // (step := int(np.gcd.reduce(lengths)))
        return step, np.repeat(np.arange(len(steps)), steps) if steps.sum() < 1 << 20 else None


def covering(first: int, last: int, period: Period, timezone: str) -> Windows:
    """The windows from the one that holds `first` to the one that holds `last`."""
    starts = []
    try:
        if (last - first) / 3.6e9 / HOURS[period] > MOST_WINDOWS:
            raise OverflowError
        for start in _starts((EPOCH + first * MICROSECOND).astimezone(ZoneInfo(timezone)), period):
            starts.append(start)
            if micros(start) > last:
                break
    except (OverflowError, ValueError):
        raise ModelcheckError(
            f"`every: {period}` cannot cover the times from {_iso(first)} to {_iso(last)}: the "
            f"limit is {MOST_WINDOWS:,} windows, within the years 2 to 9998. Mend the stray "
            "time, or add `last` or `where`."
        ) from None
    return _named(starts, period)


def inside(start: int, end: int, period: Period, timezone: str) -> Windows:
    """The complete windows in [start, end)."""
    every = covering(start, end, period, timezone)
    first = int(every.edges[0] < start)
    return Windows(every.names[first:-1], every.edges[first:-1])


def _starts(moment: datetime, period: Period) -> Iterator[datetime]:
    zone = moment.tzinfo
    if period == "hour":  # counted in UTC, since a local hour can come twice or not at all
        first = moment.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
        return ((first + timedelta(hours=hour)).astimezone(zone) for hour in count())
    midnight = datetime(moment.year, moment.month, moment.day, tzinfo=zone)
    if period in MONTHS:
        month = moment.year * 12 + moment.month - 1
        months = count(month - month % MONTHS[period], MONTHS[period])
        return (datetime(month // 12, month % 12 + 1, 1, tzinfo=zone) for month in months)
    days = count(-moment.weekday(), 7) if period == "week" else count()
    return (midnight + timedelta(days=day) for day in days)


def _named(starts: list[datetime], period: Period) -> Windows:
    full = [start.isoformat(timespec="minutes") for start in starts]
    times = Counter(name[: DIGITS[period]] for name in full)
    names = (name if times[short := name[: DIGITS[period]]] > 1 else short for name in full[:-1])
    return Windows(tuple(names), np.array([micros(start) for start in starts]))


def _iso(time: int) -> str:
    return str(np.datetime64(time, "us").astype("datetime64[s]"))
