"""Bounds on a time column that let a database or a lake leave out the rows of other days.

The bounds are generous, since the rules cut the rows exactly afterwards. Rows with no time stay.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from modelcheck.tables.raw import Spans

# What a column holds: instants, times with no zone, or days.
TimeKind = Literal["instant", "local", "day"]
Range = tuple[date | None, date | None]  # from the first to just before the second; None is no end

_ANY_ZONE = timedelta(hours=15)  # No time zone is further from UTC.
_YEARS = range(1900, 2200)  # Every system can write a time in these years.


def ranges(spans: Spans, kind: TimeKind) -> list[Range]:
    """For each span, the stored values that may lie in it."""

    def bound(moment: datetime, sign: int) -> date | None:
        if moment.year not in _YEARS:
            return None
        utc = moment.astimezone(UTC).replace(microsecond=0) + timedelta(seconds=max(sign, 0))
        if kind == "instant":
            return utc
        local = (utc + sign * _ANY_ZONE).replace(tzinfo=None)
        return local if kind == "local" else local.date() + timedelta(days=max(sign, 0))

    return [(bound(start, -1), bound(end, 1)) for start, end in spans]


def condition(column: str, bounds: Sequence[Range], literal: Callable[[date], str]) -> str:
    """The same in SQL. `column` is SQL already, and `literal` writes a bound."""

    def between(low: date | None, high: date | None) -> str:
        ends = ((">=", low), ("<", high))
        tests = [f"{column} {sign} {literal(end)}" for sign, end in ends if end]
        return f"({' AND '.join(tests or ['1 = 1'])})"

    return " OR ".join([f"{column} IS NULL", *(between(*ends) for ends in bounds)])


def is_outside(text: str, days: Sequence[Range]) -> bool:
    """Whether the text is certainly a day in none of the ranges, as a partition's value may be."""
    try:
        day = datetime.strptime(text, "%Y-%m-%d").date()
    except ValueError:
        return False
    return not any((low or day) <= day < (high or date.max) for low, high in days)
