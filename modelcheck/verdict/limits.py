"""Whether values, or their intervals, meet a rule's limits."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from math import floor, log10
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array
from modelcheck.intervals import Intervals
from modelcheck.results import Result
from modelcheck.rows import spelt_slice
from modelcheck.rules.suite import Limit, Rule, SliceKey
from modelcheck.values import RuleValues

TOLERANCE = 1e-12
ORDERS = {"<": operator.lt, "<=": operator.lt, ">": operator.gt, ">=": operator.gt}


class Decision(NamedTuple):
    """For each result. One that has neither met nor missed its limits is inconclusive."""

    met: Array
    missed: Array
    doubts: Mapping[int, str]  # where the interval lies across a limit


def holds(limit: Limit, value: Array, threshold: Array | float, size: Array | float = 0) -> Array:
    """Values that differ only by rounding are equal. NaN meets no limit."""
    size = np.fmax(np.fmax(abs(value), np.abs(threshold)), size)
    equal = abs(value - threshold) <= TOLERANCE * size
    if limit.operator == "==":
        return np.asarray(equal)
    beyond = ORDERS[limit.operator](value, threshold)
    return np.asarray(beyond | equal if "=" in limit.operator else beyond & ~equal)


def matching(
    wanted: Sequence[SliceKey], keys: Sequence[Mapping[str, str | None]]
) -> Iterator[list[int]]:
    """For each slice as a rule file names it, the positions of the keys that it covers."""
    indexes: dict[tuple[str, ...], dict[tuple[str | None, ...], list[int]]] = {}
    for named in wanted:
        if (names := tuple(sorted(named))) not in indexes:
            index = indexes[names] = {}
            for position, key in enumerate(keys):
                if key.keys() >= named.keys():
                    index.setdefault(tuple(key[name] for name in names), []).append(position)
        index, typed = indexes[names], tuple(named[name] for name in names)
        yield index.get(typed) or index.get(spelt_slice(typed), [])


def numbers_of(rule: Rule, values: RuleValues) -> list[Array]:
    """For each limit, its number in each result. Where `limits` overlap, the strictest holds."""
    limits = rule.check.limits
    numbers = [limit.number + limit.share_of_rows * values.rows for limit in limits]
    of_slices, strictest = (
        np.full(len(values.slice_names), np.nan),
        np.fmin if "<" in limits[0].operator else np.fmax,
    )
    covered = matching([entry.slice for entry in rule.slice_limits], values.slice_names)
    for entry, positions in zip(rule.slice_limits, covered, strict=True):
        of_slices[positions] = strictest(of_slices[positions], entry.limit)
    return [np.where(np.isnan(of_slices), plain, of_slices) for plain in numbers]


def thresholds_of(rule: Rule, values: RuleValues, numbers: Sequence[Array]) -> list[Array]:
    """What each limit comes to in each result."""
    return [
        number + limit.factor * values.compared_to if limit.anchor else number
        for limit, number in zip(rule.check.limits, numbers, strict=True)
    ]


def by_value(rule: Rule, values: RuleValues, numbers: Sequence[Array]) -> Decision:
    """Where the value itself meets every limit."""
    met = np.ones(len(values.slice_names), bool)
    for limit, threshold in zip(
        rule.check.limits, thresholds_of(rule, values, numbers), strict=True
    ):
        size = abs(limit.factor * values.compared_to) if limit.anchor else 0
        met &= holds(limit, values.value, threshold, size)
    return Decision(met, ~met, {})


def by_interval(
    rule: Rule, values: RuleValues, numbers: Sequence[Array], intervals: Intervals
) -> Decision:
    """Where all of the interval meets the limits, where none of it does, and what lies between."""
    met, missed = np.ones(len(values.slice_names), bool), np.zeros(len(values.slice_names), bool)
    formed, growth = ~missed, np.ones(len(values.slice_names))
    for limit, number, (lower, upper) in zip(
        rule.check.limits, numbers, intervals.by_limit, strict=True
    ):
        centre = values.value - (limit.factor * values.compared_to if limit.anchor else 0)
        at_lower, at_upper = holds(limit, lower, number), holds(limit, upper, number)
        across = (lower < number) & (number < upper)
        formed &= np.isfinite(lower + upper)
        met &= at_lower & at_upper
        missed |= ~(at_lower | at_upper | across)
        with np.errstate(all="ignore"):
            # An interval shrinks with the root of the rows, but its lopsidedness with the rows.
            distance = abs(centre - number)
            near = np.where(centre > number, centre - lower, upper - centre)
            far = near if rule.check.aggregate else upper - lower - near
            growth = np.fmax(growth, (near * far + distance * (near - far)) / distance**2)
    doubt = f"the {100 * intervals.level:.4g}% interval lies across the limit"
    doubts = {
        n: f"{doubt}; {_to_settle(values.rows[n] * growth[n])}"
        for n in np.flatnonzero(formed & ~met & ~missed).tolist()
    }
    return Decision(met & formed, missed & formed, doubts)


def is_too_low(rule: Rule, result: Result) -> bool:
    """Whether the limit that the value is furthest beyond, or else nearest to, lies below."""
    if rule.check.is_spread:
        return rule.check.metric.better != "lower"

    def rooms() -> Iterator[tuple[float, bool]]:
        for limit, threshold in zip(rule.check.limits, result.limits, strict=True):
            above = (result.value or 0.0) - (threshold or 0.0)
            is_floor = above < 0 if limit.operator == "==" else ">" in limit.operator
            yield above if is_floor else -above, is_floor

    return min(rooms())[1]


def _to_settle(rows: float) -> str:
    if not 0 < rows < 1e13:
        return "the value is so close to it that more rows may never settle it"
    step = 10 ** max(floor(log10(rows)) - 1, 0)
    return f"about {(floor(rows / step) + 1) * step:,} rows would settle it"
