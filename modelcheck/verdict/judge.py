"""The verdict on a rule: each value against its limits, and then what excuses a miss."""

import gc
import operator
from datetime import datetime
from itertools import repeat
from math import floor, isfinite, log10

import numpy as np

from modelcheck.arrays import Array
from modelcheck.results import Interval, Result, RuleReport, Status
from modelcheck.rules.suite import Limit, Rule, Severity
from modelcheck.verdict.estimates import Estimates, Reasons
from modelcheck.verdict.layout import SLACK, Key
from modelcheck.verdict.spreads import best_and_worst, collapsed
from modelcheck.verdict.uncertainty import Ends
from modelcheck.verdict.waivers import waived

TOLERANCE = 1e-12
NO_INTERVAL = "no interval can be formed: too few independent rows or clusters"
ORDERS = {"<": operator.lt, "<=": operator.lt, ">": operator.gt, ">=": operator.gt}


def judge(rule: Rule, slices: Estimates, timezone: str, now: datetime) -> RuleReport:
    check = rule.check
    found = collapsed(check, slices) if check.aggregate and slices.keys else slices
    results = _within_allowance(rule, _results(rule, found), found)

    def unchecked(key: Key, reason: str) -> Result:
        return Result(check.text, rule.line, key, rule.severity, "inconclusive", None, 0, 0, reason)

    if found.hole and not _fails_in(found.hole[0], results):  # `rows` fails there by itself
        hole = unchecked({} if check.aggregate else found.hole[0], found.hole[1])
        results = [*(result for result in results if result.slice != hole.slice), hole]
    if all(result.status == "skipped" for result in results):
        results.append(unchecked({}, "every slice was skipped, so nothing was checked"))

    results, notes = waived(rule, results, timezone, now)
    if rule.confidence and not check.metric.interval:
        notes.append(f"{check.metric.name} gets no interval, so it is judged as it is")
    if check.anchor == "overall" and len(found.keys) == 1:
        notes.append("there is only one slice, so it equals the overall value")
    elif check.anchor == "overall" and (extremes := best_and_worst(check, found)):
        notes.append(extremes)
    if check.metric.name == "roc_auc" and len(found.keys) and (found.value < 0.4).all():
        notes.append("this is below chance: does the score belong to the other label?")
    return RuleReport(rule, results, tuple(notes))


def holds(limit: Limit, value: Array, threshold: Array | float, size: Array | float = 0) -> Array:
    """Values that differ only by rounding are equal. NaN meets no limit."""
    size = np.fmax(np.fmax(abs(value), np.abs(threshold)), size)
    equal = abs(value - threshold) <= TOLERANCE * size
    if limit.operator == "==":
        return np.asarray(equal)
    beyond = ORDERS[limit.operator](value, threshold)
    return np.asarray(beyond | equal if "=" in limit.operator else beyond & ~equal)


def _results(rule: Rule, found: Estimates) -> list[Result]:
    check, value, other = rule.check, found.value, found.compared_to
    thresholds = [
        one.number + one.factor * other if one.anchor else np.full(len(value), one.number)
        for one in check.limits
    ]
    met = np.logical_and.reduce(
        [
            holds(one, value, at, abs(one.factor * other) if one.anchor else 0)
            for one, at in zip(check.limits, thresholds, strict=True)
        ]
    )
    missed = ~met
    doubts: Reasons = {}
    intervals: list[Interval | None] = [None] * len(value)
    differences = intervals
    if rule.confidence and found.interval:
        judged = len(value) - len(found.skipped) if rule.benefit_of_doubt else 1
        level = 1 - (1 - rule.confidence) / max(judged, 1)
        ends = found.interval(level)
        met, missed, doubts = _by_interval(rule, found, level, ends)
        intervals = _pairs((np.where(np.isnan(value), np.nan, ends[0]), ends[1]))
        differences = _pairs(found.difference(level, 1)) if found.difference else differences

    # Later verdicts override earlier ones. Only the exceptions are handled one by one.
    statuses = np.array(["inconclusive", "pass", "fail"], object)[met + 2 * missed]
    severities = np.full(len(value), rule.severity, object)
    reasons = np.array([NO_INTERVAL, None])[(met | missed).astype(int)]
    no_rows = np.flatnonzero(met & (found.rows == 0)).tolist() if not rule.every else []
    exceptions: list[tuple[Reasons, Status, Severity]] = [
        (doubts, "inconclusive", "warn" if rule.benefit_of_doubt else rule.severity),
        (dict.fromkeys(no_rows, "no row matches"), "inconclusive", rule.severity),
        (found.undefined | found.missing, "inconclusive", rule.severity),
        (found.skipped, "skipped", rule.severity),
    ]
    for positions, status, severity in exceptions:
        for n, reason in positions.items():
            statuses[n], severities[n], reasons[n] = status, severity, reason

    notes: list[str | None] = [None] * len(value)
    if found.note:
        for n in np.flatnonzero(~np.isnan(value)).tolist():
            notes[n] = found.note(n, not met[n])
    fields = zip(
        repeat(check.text),
        repeat(rule.line),
        found.keys,
        severities.tolist(),
        statuses.tolist(),
        _numbers(value),
        found.rows.astype(int).tolist(),
        found.support.astype(int).tolist(),
        reasons.tolist(),
        intervals,
        _numbers(other),
        differences,
        zip(*map(_numbers, thresholds), strict=True),
        notes,
        repeat(None),
        strict=False,
    )
    collecting = gc.isenabled()
    gc.disable()  # results hold no cycles, and looking for some takes most of the time
    try:
        return list(map(Result._make, fields))
    finally:
        if collecting:
            gc.enable()


def _by_interval(
    rule: Rule, found: Estimates, level: float, ends: Ends
) -> tuple[Array, Array, Reasons]:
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
            # An interval shrinks with the root of the rows, but its lopsidedness with the rows.
            distance = abs(centre - limit.number)
            near = np.where(centre > limit.number, centre - lower, upper - centre)
            far = near if rule.check.aggregate else upper - lower - near
            growth = np.fmax(growth, (near * far + distance * (near - far)) / distance**2)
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


def _fails_in(window: Key, results: list[Result]) -> bool:
    failed = (one for one in results if one.status == "fail" and one.closes_gate)
    return any(window.items() <= one.slice.items() for one in failed)


def _within_allowance(rule: Rule, results: list[Result], found: Estimates) -> list[Result]:
    misses = [n for n, result in enumerate(results) if result.missed] if rule.allow_failing else []
    if len(misses) <= rule.allow_failing * SLACK * (len(results) - len(found.skipped)):
        warn: Severity = "warn"
        for n in set(misses) - found.missing.keys():
            note = "; ".join(filter(None, [results[n].note, "within allow_failing"]))
            results[n] = results[n]._replace(severity=warn, note=note)
    return results


def _numbers(values: Array) -> list[float | None]:
    numbers: list[float | None] = np.where(np.isfinite(values), values, np.array(None)).tolist()
    return numbers


def _pairs(ends: Ends) -> list[Interval | None]:
    both = zip(ends[0].tolist(), ends[1].tolist(), strict=True)
    return [(lower, upper) if isfinite(lower + upper) else None for lower, upper in both]
