"""The verdict on a rule: each value against its limits, and then what excuses a miss."""

import operator
from collections.abc import Iterator
from datetime import datetime
from math import floor, isfinite, log10

import numpy as np

from modelcheck.arrays import Array
from modelcheck.results import Interval, Result, RuleReport, Status
from modelcheck.rules.suite import Limit, Rule, Severity
from modelcheck.verdict.estimates import Estimates
from modelcheck.verdict.layout import SLACK
from modelcheck.verdict.spreads import best_and_worst, collapsed
from modelcheck.verdict.uncertainty import Ends
from modelcheck.verdict.waivers import waived

TOLERANCE = 1e-12
ORDERS = {"<": operator.lt, "<=": operator.lt, ">": operator.gt, ">=": operator.gt}


def judge(rule: Rule, slices: Estimates, timezone: str, now: datetime) -> RuleReport:
    check = rule.check
    found = collapsed(check, slices) if check.spread and slices.keys else slices
    results = _within_allowance(rule, list(_results(rule, found)), found)

    for key, reason in found.gaps:
        gap = Result(
            check.text,
            rule.line,
            {} if check.spread else key,
            rule.severity,
            "inconclusive",
            None,
            0,
            0,
            reason,
        )
        results = [*(result for result in results if result.slice != key), gap]
    if all(result.status == "skipped" for result in results):
        reason = "every slice was skipped, so nothing was checked"
        results.append(
            Result(check.text, rule.line, {}, rule.severity, "inconclusive", None, 0, 0, reason)
        )

    results, notes = waived(rule, results, timezone, now)
    if rule.confidence and not check.metric.interval:
        notes.append(f"{check.metric.name} gets no interval, so it is judged as it is")
    if check.anchor == "overall" and (extremes := best_and_worst(check, found)):
        notes.append(extremes)
    return RuleReport(rule, results, tuple(notes))


def holds(limit: Limit, value: Array, threshold: Array | float, size: Array | float = 0) -> Array:
    """Values that differ only by rounding are equal. NaN meets no limit."""
    size = np.fmax(np.fmax(abs(value), np.abs(threshold)), size)
    equal = abs(value - threshold) <= TOLERANCE * size
    if limit.operator == "==":
        return np.asarray(equal)
    beyond = ORDERS[limit.operator](value, threshold)
    return np.asarray(beyond | equal if "=" in limit.operator else beyond & ~equal)


def _results(rule: Rule, found: Estimates) -> Iterator[Result]:
    check, value, other = rule.check, found.value, found.compared_to
    thresholds = [
        one.number + one.factor * other if one.anchor else np.full(len(value), one.number)
        for one in check.limits
    ]
    met = np.logical_and.reduce(
        [
            holds(one, value, at, abs(other))
            for one, at in zip(check.limits, thresholds, strict=True)
        ]
    )
    missed = ~met
    doubts: dict[int, str] = {}
    intervals: list[Interval | None] = [None] * len(value)
    differences = intervals
    if rule.confidence and found.interval:
        judged = len(value) - len(found.skipped) if rule.benefit_of_doubt else 1
        level = 1 - (1 - rule.confidence) / max(judged, 1)
        ends = found.interval(level)
        met, missed, doubts = _by_interval(rule, found, level, ends)
        intervals = _pairs(ends)
        differences = _pairs(found.difference(level, 1)) if found.difference else differences

    columns = zip(
        found.keys,
        _numbers(value),
        found.rows.astype(int).tolist(),
        found.support.astype(int).tolist(),
        intervals,
        _numbers(other),
        differences,
        zip(*map(_numbers, thresholds), strict=True),
        met.tolist(),
        missed.tolist(),
        strict=True,
    )
    unjudged = found.undefined | found.missing
    for n, (
        key,
        own,
        rows,
        support,
        interval,
        theirs,
        difference,
        limits,
        passes,
        fails,
    ) in enumerate(columns):
        status: Status = "inconclusive"
        severity, reason = rule.severity, None
        if n in found.skipped:
            status, reason = "skipped", found.skipped[n]
        elif n in unjudged:
            reason = unjudged[n]
        elif passes and not rows and not rule.every:
            reason = "no row matches"
        elif passes or fails:
            status = "pass" if passes else "fail"
        elif n in doubts:
            severity, reason = "warn" if rule.benefit_of_doubt else severity, doubts[n]
        else:
            reason = "no interval can be formed: too few independent rows or clusters"
        note = found.note(n, not passes) if own is not None else None
        yield Result(
            check.text, rule.line, key, severity, status, own, rows, support, reason,
            interval if own is not None else None, theirs, difference, limits, note,
        )  # fmt: skip


def _by_interval(
    rule: Rule, found: Estimates, level: float, ends: Ends
) -> tuple[Array, Array, dict[int, str]]:
    """Where all of the interval meets the limits, where none of it does, and what lies between."""
    met, missed = np.ones(len(found.value), bool), np.zeros(len(found.value), bool)
    formed, growth = ~missed, np.ones(len(found.value))
    for limit in rule.check.limits:
        centre, (lower, upper) = found.value, ends
        if limit.anchor and found.difference:
            centre = centre - limit.factor * found.compared_to
            lower, upper = found.difference(level, limit.factor)
        at_lower, at_upper = holds(limit, lower, limit.number), holds(limit, upper, limit.number)
        across = (lower < limit.number) & (limit.number < upper)
        formed &= np.isfinite(lower + upper)
        met &= at_lower & at_upper
        missed |= ~(at_lower | at_upper | across)
        with np.errstate(all="ignore"):
            reach = np.where(centre > limit.number, centre - lower, upper - centre)
            growth = np.fmax(growth, (reach / (centre - limit.number)) ** 2)
    doubt = f"the {100 * level:.4g}% interval lies across the limit"
    doubts = {
        n: f"{doubt}; {_to_settle(found.rows[n] * growth[n])}"
        for n in np.flatnonzero(formed & ~met & ~missed).tolist()
    }
    return met & formed, missed & formed, doubts


def _to_settle(rows: float) -> str:
    if not 0 < rows < 1e13:
        return "the value is so close to it that more rows may never settle it"
    step = 10 ** max(floor(log10(rows)) - 1, 0)
    return f"about {(floor(rows / step) + 1) * step:,} rows would settle it"


def _within_allowance(rule: Rule, results: list[Result], found: Estimates) -> list[Result]:
    misses = [n for n, result in enumerate(results) if result.missed] if rule.allow_failing else []
    if len(misses) <= rule.allow_failing * SLACK * (len(results) - len(found.skipped)):
        warn: Severity = "warn"
        for n in set(misses) - found.missing.keys():
            note = "; ".join(filter(None, [results[n].note, "within allow_failing"]))
            results[n] = results[n]._replace(severity=warn, note=note)
    return results


def _numbers(values: Array) -> list[float | None]:
    return [value if isfinite(value) else None for value in values.tolist()]


def _pairs(ends: Ends) -> list[Interval | None]:
    both = zip(ends[0].tolist(), ends[1].tolist(), strict=True)
    return [(lower, upper) if isfinite(lower + upper) else None for lower, upper in both]
