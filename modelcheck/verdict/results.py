"""A result for each of a rule's values."""

from collections.abc import Iterable, Mapping
from itertools import repeat
from math import isfinite

import numpy as np

from modelcheck.arrays import Array
from modelcheck.intervals import Ends, Intervals
from modelcheck.results import Interval, Result, Status
from modelcheck.rules.suite import Rule, Severity
from modelcheck.values import RuleValues
from modelcheck.verdict.limits import by_interval, by_value, numbers_of, thresholds_of

NO_INTERVAL = "no interval can be formed: the value rests on too few independent rows or clusters"


def results_of(rule: Rule, values: RuleValues, intervals: Intervals | None) -> list[Result]:
    """There may be a million, so only the exceptions are handled one by one."""
    numbers, value = numbers_of(rule, values), values.value
    of_values: Iterable[Interval | None] = repeat(None)
    differences = of_values
    if intervals:
        met, missed, doubts = by_interval(rule, values, numbers, intervals)
        of_values = _pairs(
            (np.where(np.isnan(value), np.nan, intervals.value[0]), intervals.value[1])
        )
        differences = _pairs(intervals.difference) if intervals.difference else differences
    else:
        met, missed, doubts = by_value(rule, values, numbers)

    statuses = np.array(["inconclusive", "pass", "fail"], object)[met + 2 * missed]
    severities = np.full(len(value), rule.severity, object)
    reasons = np.array([NO_INTERVAL, None])[(met | missed).astype(int)]
    exceptions: list[tuple[Mapping[int, str], Status, Severity]] = [
        (doubts, "inconclusive", "warn" if rule.benefit_of_doubt else rule.severity),
        (values.undefined | values.missing, "inconclusive", rule.severity),
        (values.skipped, "skipped", rule.severity),
    ]
    for positions, status, severity in exceptions:  # a later one overrides an earlier one
        for n, reason in positions.items():
            statuses[n], severities[n], reasons[n] = status, severity, reason

    notes: list[str | None] = [None] * len(value)
    if values.note:
        for n in np.flatnonzero(~np.isnan(value)).tolist():
            notes[n] = values.note(n, not met[n])
    fields = zip(
        repeat(rule.check.text),
        repeat(rule.line),
        values.slice_names,
        severities.tolist(),
        statuses.tolist(),
        _numbers(value),
        values.rows.astype(int).tolist(),
        values.support.round().astype(int).tolist(),
        reasons.tolist(),
        of_values,
        _numbers(values.compared_to),
        differences,
        _limits(thresholds_of(rule, values, numbers)),
        notes,
        _numbers(values.measured),
        strict=False,
    )
    return list(map(tuple.__new__, repeat(Result), fields))


def _numbers(values: Array) -> Iterable[float | None]:
    if (finite := np.isfinite(values)).all():
        return list[float | None](values.tolist())
    return np.where(finite, values, np.array(None)).tolist() if finite.any() else repeat(None)


def _limits(thresholds: list[Array]) -> Iterable[tuple[float | None, ...]]:
    """Results with the same limits share one tuple, so the garbage collector has half the work."""
    if all(len(own) and (own == own[0]).all() for own in thresholds):
        return repeat(tuple(next(iter(_numbers(own[:1]))) for own in thresholds))
    return zip(*map(_numbers, thresholds), strict=False)


def _pairs(ends: Ends) -> list[Interval | None]:
    both = zip(ends[0].tolist(), ends[1].tolist(), strict=True)
    return [(lower, upper) if isfinite(lower + upper) else None for lower, upper in both]
