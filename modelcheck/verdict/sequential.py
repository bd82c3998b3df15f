"""`sequential`: whether the windows, taken together, show that a limit has been missed.

It is a Shiryaev-Roberts test. Each window gives a likelihood ratio of "the limit is missed" against
"the value is at the limit". The statistic adds up, for every window at which the miss may have
begun, the product of the ratios since. So good history is not banked against a later miss.
"""

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import counted
from modelcheck.intervals import Intervals, normal_quantile
from modelcheck.results import Result
from modelcheck.rules.suite import Rule
from modelcheck.values import RuleValues
from modelcheck.verdict.limits import numbers_of
from modelcheck.verdict.results import NO_INTERVAL, results_of

WINDOWS_A_YEAR = {"hour": 8766, "day": 365.25, "week": 52.2, "month": 12, "quarter": 4, "year": 1}
SHIFTS = np.array([0.5, 1, 2, 4])  # the sizes of miss that are looked for, in standard errors
CONFIDENCE = 0.95


def sequential_results(
    rule: Rule, values: RuleValues, intervals: Intervals
) -> tuple[list[Result], list[int]]:
    """One result for each slice, and the positions of those that lack values."""
    assert rule.every
    windows, misses = results_of(rule, values, None), _misses(rule, values, intervals)
    by_slice: dict[tuple[tuple[str, str | None], ...], list[int]] = {}
    for position, key in enumerate(values.keys):
        own = tuple(item for item in key.items() if item[0] != rule.every)
        by_slice.setdefault(own, []).append(position)
    results, missing = list[Result](), []
    for own, positions in by_slice.items():
        judged = [n for n in positions if n not in values.skipped] or positions[-1:]
        if lacking := [n for n in judged if n in values.missing]:
            # To pass over such a window would let lost values hide a miss.
            missing.append(len(results))
            result = windows[lacking[-1]]
            result = result._replace(reason=f"in {result.slice[rule.every]}, {result.reason}")
        else:
            result = _tested(rule, [windows[n] for n in judged], misses[judged])
        results.append(result._replace(slice=dict(own)))
    return results, missing


def _misses(rule: Rule, values: RuleValues, intervals: Intervals) -> Array:
    """By how many standard errors each window misses the limit. It is negative if it meets it."""
    (limit,), (number,), ((lower, upper),) = (
        rule.check.limits,
        numbers_of(rule, values),
        intervals.by_limit,
    )
    centre = values.value - (limit.factor * values.compared_to if limit.anchor else 0)
    # The side of the interval that faces the limit has about the standard error that the limit has.
    error = np.where(centre > number, centre - lower, upper - centre) / normal_quantile(
        intervals.level
    )
    with np.errstate(all="ignore"):
        above = np.where(centre == number, 0 * error, (centre - number) / error)
    return above if "<" in limit.operator else -above


def _tested(rule: Rule, windows: list[Result], misses: Array) -> Result:
    assert rule.every
    newest, known = windows[-1], np.flatnonzero(np.isfinite(misses))
    log_ratios = np.outer(misses[known], SHIFTS) - SHIFTS**2 / 2
    since = np.logaddexp.reduce(log_ratios[::-1].cumsum(axis=0)[::-1], axis=1) - np.log(len(SHIFTS))
    alarm = WINDOWS_A_YEAR[rule.every] / (1 - (rule.confidence or CONFIDENCE))
    if len(known) and np.logaddexp.reduce(since) >= np.log(alarm):
        failing: list[Result] = [windows[n] for n in known[since.argmax() :]]
        rows = [window.rows for window in failing]
        return failing[-1]._replace(
            status="fail",
            value=float(np.average([window.value or 0 for window in failing], weights=rows)),
            rows=sum(rows),
            support=sum(window.support for window in failing),
            note=f"missed since {failing[0].slice[rule.every]}: this is the mean of "
            f"{counted(len(failing), 'window')}",
        )
    newest = newest._replace(note=f"this is the newest window, {newest.slice[rule.every]}")
    if newest.status in ("inconclusive", "skipped"):
        return newest
    if not np.isfinite(misses[-1]):
        return newest._replace(status="inconclusive", reason=NO_INTERVAL)
    if newest.status == "fail":
        reason = "the newest window misses the limit, but chance could explain that"
        return newest._replace(status="inconclusive", severity="warn", reason=reason)
    return newest
