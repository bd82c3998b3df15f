"""`sequential`: whether the windows, taken together, show that a limit has been missed.

It is a Shiryaev-Roberts test. Each window gives a likelihood ratio of "the limit is missed" against
"the value is at the limit". The statistic adds up, for every window at which the miss may have
begun, the product of the ratios since. So good history is not banked against a later miss.
"""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import counted
from modelcheck.intervals import Intervals, Spread, errors_at, normal_quantile
from modelcheck.results import Result
from modelcheck.rules.suite import Rule
from modelcheck.values import RuleValues
from modelcheck.verdict.limits import numbers_of
from modelcheck.verdict.results import NO_INTERVAL, results_of

WINDOWS_A_YEAR = {"hour": 8766, "day": 365.25, "week": 52.2, "month": 12, "quarter": 4, "year": 1}
# The sizes of miss that are looked for, in standard errors of a window, and the weight of each.
SHIFTS = np.array([0.1, 0.25, 0.6, 1.4, 3.2])
PRIOR = np.array([0.05, 0.1, 0.2, 0.55, 0.1])
SURPRISE = 2.5  # a window counts for more standard errors only if its own interval bears them out
MARGIN = 1.5  # on the level of alarm, since the ratios are exact only for a proportion


@dataclass(frozen=True)
class Windows:
    """Those of one slice, oldest first."""

    values: Array
    spread: Spread
    down: Array  # the standard errors that the two sides of each one's interval imply, or NaN
    up: Array
    limit: float
    worse: int  # 1 if a value above the limit misses it, and -1 if one below does
    bounds: tuple[float, float]

    def log_ratios(self) -> Array:
        """For each window and each size of miss. They are NaN where nothing tells its noise.

        Toward a bound a value is skewed as a count of rare events is, so the ratios are Poisson's.
        Far from any bound they become the normal ones.
        """
        limit, bounds, gaps = self.limit, self.bounds, self.worse * (self.values - self.limit)
        with np.errstate(all="ignore"):
            if self.spread.are_proportions(self.values) and 0 < limit < 1:
                bounds, errors = (0, 1), np.sqrt(limit * (1 - limit) / self.spread.units)
                misses = gaps / errors
            else:
                wider = np.maximum(self.down, self.up)
                errors = errors_at(limit, self.values, self.spread, wider, bounds)
                # One wild row must not raise the alarm, since no model of a tail is sure.
                own = self.down if self.worse > 0 else self.up
                misses = np.minimum(gaps / errors, np.fmax(gaps / own, SURPRISE))
            room = abs(limit - bounds[self.worse < 0])
            skew = np.clip(errors / room if room else 0 * errors, 1e-4, None)[:, None]
            slope = np.log1p(SHIFTS * skew) / skew
            return np.asarray(slope * misses[:, None] - (SHIFTS - slope) / skew)


def alarm_level(every: str, level: float, slices: int) -> float:
    """The logarithm of the statistic at which a rule fails. Its slices share one false alarm."""
    return float(np.log(MARGIN * WINDOWS_A_YEAR[every] * slices / (1 - level)))


def sequential_results(
    rule: Rule, values: RuleValues, intervals: Intervals
) -> tuple[list[Result], list[int]]:
    """One result for each slice, and the positions of those that lack values."""
    assert rule.every and intervals.spread
    (limit,), (limits,) = rule.check.limits, numbers_of(rule, values)
    worse, (lower, upper) = 1 if "<" in limit.operator else -1, intervals.value
    if intervals.anchor:
        # The reference's error is the same in every window, so it never averages out. The windows
        # are therefore tested against the lenient end of its interval.
        limits = limits + worse * (worse * limit.factor * np.array(intervals.anchor)).max(axis=0)
    down, up = np.array([values.value - lower, upper - values.value]) / normal_quantile(
        intervals.level
    )

    by_slice: dict[tuple[tuple[str, str | None], ...], list[int]] = {}
    for position, key in enumerate(values.slice_names):
        own = tuple(item for item in key.items() if item[0] != rule.every)
        by_slice.setdefault(own, []).append(position)
    alarm = alarm_level(rule.every, intervals.level, len(by_slice))
    by_window, results, missing = results_of(rule, values, None), list[Result](), []
    for own, positions in by_slice.items():
        judged = [n for n in positions if n not in values.skipped] or positions[-1:]
        result = None
        if known := [n for n in judged if by_window[n].status in ("pass", "fail")]:
            spread = Spread(*(column[known] for column in intervals.spread))
            bounds = rule.check.metric.bounds
            windows = Windows(
                values.value[known], spread, down[known], up[known], limits[known[0]], worse, bounds
            )
            result = _tested(rule.every, [by_window[n] for n in known], windows, alarm)
            newest = by_window[positions[-1]]
            if not (newest.rows or result.closes_gate or positions[-1] in judged):
                result = _in_window(rule.every, newest)  # nothing recent was checked
        # To pass over a window that has no value would let it hide a miss.
        unknown = sorted({*judged} - {*known}, key=lambda n: (n in values.missing, n))
        if result is None or (unknown and result.status != "fail"):
            result = _in_window(rule.every, by_window[unknown[-1]])
        if unknown and unknown[-1] in values.missing:
            missing.append(len(results))
        results.append(result._replace(slice=dict(own)))
    return results, missing


def _tested(every: str, results: list[Result], windows: Windows, alarm: float) -> Result:
    log_ratios = windows.log_ratios()
    is_weighed = np.isfinite(log_ratios.sum(axis=1))
    products = np.where(is_weighed[:, None], log_ratios, 0)[::-1].cumsum(axis=0)[::-1]
    since = np.where(is_weighed, np.logaddexp.reduce(products + np.log(PRIOR), axis=1), -np.inf)
    if np.logaddexp.reduce(since) >= alarm:
        failing = results[since.argmax() :]
        rows = [window.rows for window in failing]
        return failing[-1]._replace(
            status="fail",
            value=float(np.average([window.value or 0 for window in failing], weights=rows)),
            rows=sum(rows),
            support=sum(window.support for window in failing),
            note=f"missed since {failing[0].slice[every]}: this is the mean of "
            f"{counted(len(failing), 'window')}",
        )
    newest = results[-1]._replace(note=f"this is the newest window, {results[-1].slice[every]}")
    for n in np.flatnonzero(~is_weighed)[::-1].tolist():
        if results[n].status == "fail" or n == len(results) - 1:
            return _in_window(every, results[n]._replace(status="inconclusive", reason=NO_INTERVAL))
    if newest.status == "pass":
        return newest
    if np.isnan(windows.down[-1]):
        return newest._replace(status="inconclusive", reason=NO_INTERVAL)
    reason = "the newest window misses the limit, but chance could explain that"
    return newest._replace(status="inconclusive", severity="warn", reason=reason)


def _in_window(every: str, result: Result) -> Result:
    return result._replace(reason=f"in {result.slice[every]}, {result.reason}")
