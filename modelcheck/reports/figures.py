"""How numbers are written: short, but with the digits that show why a value missed."""

import re
from collections.abc import Iterable
from math import floor, isclose, log10
from typing import NamedTuple

from modelcheck.results import Interval, Result
from modelcheck.rules.suite import Rule

DIGITS = 4
# The unit for limits of at least so many seconds.
TIME_UNITS = {4 * 86400: (86400.0, " d"), 3600: (3600.0, " h"), 60: (60.0, " min")}
# A limit stands at one end of a check. A % between the ends belongs to a condition or a name.
LIMIT_IN_PERCENT = re.compile(r"^[-+.\deE\s]+%\s*[<>=≤≥]|%\s*$")


class Figures(NamedTuple):
    """A result's numbers as text. What the result lacks is empty."""

    value: str
    limit: str  # such as ">= 0.6"
    interval: str
    compared_to: str
    difference: str
    difference_interval: str
    measured: str  # beside an estimate


def figures(result: Result, rule: Rule) -> Figures:
    value, other = result.value, result.compared_to
    limits = [limit for limit in result.limits if limit is not None]
    scale, unit = unit_of(rule, limits)
    digits = _digits_apart([value, *(result.interval or ())], limits, scale)

    def text(x: float | None, digits: int = digits) -> str:
        return "" if x is None else number(x / scale, digits) + unit

    def span(interval: Interval | None, digits: int = digits) -> str:
        return " to ".join(text(end, digits) for end in interval or ())

    difference = difference_interval = ""
    if value is not None and other is not None:
        margins = [limit - other for limit in limits]
        change = 0.0 if isclose(value, other, rel_tol=1e-12) else value - other
        fine = _digits_apart([change, *(result.difference_interval or ())], margins, scale)
        difference = "+" * (change > 0) + text(change, fine)
        difference_interval = span(result.difference_interval, fine)
    bounds = zip(rule.check.limits, result.limits, strict=False)
    return Figures(
        value=text(value) or "undefined",
        limit=" and ".join(f"{x.operator} {text(at)}" for x, at in bounds if at is not None),
        interval=span(result.interval),
        compared_to=text(other),
        difference=difference,
        difference_interval=difference_interval,
        measured=text(result.measured),
    )


def number(x: float, digits: int = DIGITS) -> str:
    """That many significant digits, but every digit before the point."""
    if 1000 <= abs(x) < 1e15:
        digits = max(digits, floor(log10(abs(x) + 0.5)) + 1)
    return f"{x + 0.0:,.{digits}g}"  # adding zero turns -0 into 0


def unit_of(rule: Rule, limits: Iterable[float]) -> tuple[float, str]:
    """What to divide by, and what to write after: a value reads best in its limit's own unit."""
    # In `baseline * 95%` the percentage is a factor, and says nothing of the value's unit.
    if not rule.check.anchor and LIMIT_IN_PERCENT.search(rule.check.text):
        return 0.01, "%"
    if rule.check.metric.unit != "seconds" or rule.check.aggregate == "ratio":
        return 1.0, ""
    longest = max(limits, default=0.0)
    return next((unit for least, unit in TIME_UNITS.items() if longest >= least), (1.0, " s"))


def _digits_apart(values: Iterable[float | None], limits: list[float], scale: float) -> int:
    """The fewest digits at which no value looks like a limit that it does not equal."""
    digits = DIGITS
    pairs = [(x / scale, limit / scale) for x in values if x is not None for limit in limits]
    unequal = [pair for pair in pairs if not isclose(*pair, rel_tol=1e-12)]
    while digits < 17 and any(number(a, digits) == number(b, digits) for a, b in unequal):
        digits += 1
    return digits
