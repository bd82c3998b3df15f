"""A value against its limits, as positions on a scale that all of a rule's results share."""

from collections.abc import Sequence

from modelcheck.reports.figures import number
from modelcheck.reports.html.plot import Axis
from modelcheck.results import Interval, Result
from modelcheck.rules.suite import Rule

BOUNDED_SIDES = {">": "l", "<": "h", "=": "lh"}  # by an operator's first character


def judged_interval(result: Result) -> Interval | None:
    """The interval that decided. That of a difference is moved to lie around the value."""
    if result.difference_interval and result.compared_to is not None:
        low, high = result.difference_interval
        return result.compared_to + low, result.compared_to + high
    return result.interval


def axis(results: Sequence[Result], rule: Rule) -> Axis:
    """A scale that holds every value, limit and interval."""
    spots = [
        spot
        for result in results
        for spot in (result.value, *result.limits, *(judged_interval(result) or ()))
    ]
    if len(results) > 1 or judged_interval(results[0]) or rule.check.anchor:
        return Axis.around([*spots, *(result.compared_to for result in results)], 0.12)
    # Two numbers alone always look equally far apart. The metric's range gives them a scale.
    known = [spot for spot in spots if spot is not None]
    reach = 4 * max(map(abs, known), default=0)
    ends = [bound for bound in rule.check.metric.bounds if abs(bound) <= reach]
    # From zero, 99.7% against 99.9% would be a single spot.
    crowded = [end for end in ends if all(abs(spot - end) < abs(end) / 20 for spot in known)]
    return Axis.around([*known, *(crowded or [0, *ends])], 0.06)


def positions(result: Result, rule: Rule, axis: Axis) -> str:
    """The variables that charts.css draws a gauge from, or nothing if there is no value."""
    if result.value is None:
        return ""
    spots = {"v": result.value}
    for limit, at in zip(rule.check.limits, result.limits, strict=False):
        if at is not None:
            spots |= dict.fromkeys(BOUNDED_SIDES[limit.operator[0]], at)
    if interval := judged_interval(result):
        spots["a"], spots["b"] = interval
    if result.compared_to is not None:
        spots["c"] = result.compared_to
    return ";".join(f"--{name}:{number(axis.at(at))}" for name, at in spots.items())
