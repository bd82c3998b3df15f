"""Calendar windows in a time zone. Times are microseconds since 1970."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count
from zoneinfo import ZoneInfo

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError

MOST_WINDOWS = 100_000
NO_TIME = (0, 0)  # a span that no row lies in
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
# The fewest hours that a window of each period has, and the whole weeks that hold any of them.
HOURS = {"hour": 1, "day": 24, "week": 168, "month": 672, "quarter": 2136, "year": 8760}
WEEKS = {"hour": 1, "day": 1, "week": 1, "month": 5, "quarter": 14, "year": 53}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
DIGITS = {"hour": 16, "day": 10, "week": 10, "month": 7, "quarter": 7, "year": 4}


def micros(moment: datetime) -> int:
    """A moment as microseconds since 1970."""
    return (moment - EPOCH) // MICROSECOND


def moment(time: int) -> datetime:
    """Microseconds since 1970 as a moment in UTC."""
    return EPOCH + int(time) * MICROSECOND


def weeks_before(time: int, weeks: int, timezone: str) -> int:
    """The same time on the clock so many weeks earlier, even if the clocks have changed since."""
    return micros(moment(time).astimezone(ZoneInfo(timezone)) - timedelta(weeks=weeks))


def merged(spans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Spans in order, with those that overlap made one."""
    apart: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if apart and start <= apart[-1][1]:
            start, end = apart[-1][0], max(apart.pop()[1], end)
        apart.append((start, end))
    return tuple(apart)


@dataclass(frozen=True)
class Windows:
    """Adjoining spans of time."""

    names: tuple[str, ...]
    edges: Array  # one more than there are windows

    @property
    def span(self) -> tuple[int, int]:
        """From the start of the first window to the end of the last."""
        return (int(self.edges[0]), int(self.edges[-1])) if self.names else NO_TIME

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


def covering(first: int, last: int, period: str, timezone: str) -> Windows:
    """The windows from the one that holds `first` to the one that holds `last`."""
    starts = []
    try:
        if (last - first) / 3.6e9 / HOURS[period] > MOST_WINDOWS:
            raise OverflowError
        for start in _starts(moment(first).astimezone(ZoneInfo(timezone)), period):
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


def inside(start: int, end: int, period: str, timezone: str) -> Windows:
    """The complete windows in [start, end)."""
    every = covering(start, end, period, timezone)
    first = int(every.edges[0] < start)
    return Windows(every.names[first:-1], every.edges[first:-1])


def _starts(time: datetime, period: str) -> Iterator[datetime]:
    zone = time.tzinfo
    if period == "hour":  # counted in UTC, since a local hour can come twice or not at all
        top = time.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
        return ((top + timedelta(hours=hour)).astimezone(zone) for hour in count())
    midnight = datetime(time.year, time.month, time.day, tzinfo=zone)
    if period in MONTHS:
        month = time.year * 12 + time.month - 1
        months = count(month - month % MONTHS[period], MONTHS[period])
        return (datetime(month // 12, month % 12 + 1, 1, tzinfo=zone) for month in months)
    days = count(-time.weekday(), 7) if period == "week" else count()
    return (midnight + timedelta(days=day) for day in days)


def _named(starts: list[datetime], period: str) -> Windows:
    full = [start.isoformat(timespec="minutes") for start in starts]
    times = Counter(name[: DIGITS[period]] for name in full)
    names = (name if times[short := name[: DIGITS[period]]] > 1 else short for name in full[:-1])
    return Windows(tuple(names), np.array([micros(start) for start in starts]))


def _iso(time: int) -> str:
    return str(np.datetime64(time, "us").astype("datetime64[s]"))
