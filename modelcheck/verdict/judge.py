"""The verdict on a rule, from the evidence of each of its plans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from modelcheck.errors import Inconclusive, ModelcheckError
from modelcheck.intervals import Intervals
from modelcheck.results import Result, RuleReport
from modelcheck.rows import SliceName
from modelcheck.rules.suite import Rule
from modelcheck.values import SLACK, RuleValues, aggregated
from modelcheck.verdict.limits import matching
from modelcheck.verdict.notes import notes_on
from modelcheck.verdict.results import results_of
from modelcheck.verdict.sequential import sequential_results
from modelcheck.verdict.waivers import waived, with_note


@dataclass(frozen=True)
class Evidence:
    """What the earlier stages found for one plan."""

    values: RuleValues
    intervals: Intervals | None


def judge(
    rule: Rule,
    outcomes: Sequence[tuple[str | None, Evidence | ModelcheckError]],
    timezone: str,
    now: datetime,
) -> RuleReport:
    """`outcomes` has one entry, or with `for_each`, one under each column."""
    results: list[Result] = []
    inexcusable: set[int] = set()  # the positions that `allow_failing` does not cover
    # Each is a column, the window of it that is empty, and the reason.
    empty_spans: list[tuple[SliceName, SliceName, str]] = []
    unchecked: list[Result] = []
    errors, notes = [], list[str]()
    for column, outcome in outcomes:
        prefix: SliceName = {} if column is None else {"column": column}
        if isinstance(outcome, ModelcheckError):
            unchecked.append(_unchecked(rule, prefix, str(outcome)))
            if not isinstance(outcome, Inconclusive):
                errors.append(str(outcome))
                unchecked[-1] = unchecked[-1]._replace(severity="error")
            continue
        of_plan, missing = _judged(rule, outcome, prefix)
        inexcusable.update(len(results) + position for position in missing)
        results += of_plan
        notes += notes_on(rule, outcome.values, of_plan)
        if outcome.values.empty_span:
            empty_spans.append((prefix, *outcome.values.empty_span))
        elif all(result.status == "skipped" for result in of_plan):
            unchecked.append(
                _unchecked(rule, prefix, "every slice was skipped, so nothing was checked")
            )

    results = _within_allowance(rule, results, inexcusable)
    unwaived = waived(rule, list(results), timezone, now)[0] if empty_spans else []
    for prefix, window, reason in empty_spans:
        if not _fails_in(prefix | window, unwaived):  # `rows` may fail there by itself
            has_windows = not (rule.check.aggregate or rule.sequential)
            empty = _unchecked(rule, prefix | window if has_windows else prefix, reason)
            results = [*(result for result in results if result.slice != empty.slice), empty]
    results += unchecked
    covered = matching(
        [entry.slice for entry in rule.slice_limits],
        [r.slice for r in results] if rule.slice_limits else [],
    )
    for entry, positions in zip(rule.slice_limits, list(covered), strict=True):
        if not positions and not errors:
            results.append(
                _unchecked(rule, dict(entry.slice), "`limits` names it, and no slice matches")
            )
    if not errors:
        results, of_waivers = waived(rule, results, timezone, now)
        notes = of_waivers + notes
    error = "\n".join(dict.fromkeys(errors)) or None
    return RuleReport(rule, results, tuple(dict.fromkeys(notes)), error)


def _judged(rule: Rule, evidence: Evidence, prefix: SliceName) -> tuple[list[Result], list[int]]:
    """The results of one plan, and the positions of those that lack values."""
    values = evidence.values
    if rule.check.aggregate and values.slice_names:
        values = aggregated(rule.check, values)
    values = (
        replace(values, slice_names=[prefix | name for name in values.slice_names])
        if prefix
        else values
    )
    if rule.sequential and evidence.intervals:
        return sequential_results(rule, values, evidence.intervals)
    return results_of(rule, values, evidence.intervals), list(values.missing)


def _unchecked(rule: Rule, name: SliceName, reason: str) -> Result:
    return Result(
        rule.check.text, rule.line, name, rule.severity, "inconclusive", None, 0, 0, reason
    )


def _fails_in(window: SliceName, results: list[Result]) -> bool:
    failed = (result for result in results if result.status == "fail" and result.closes_gate)
    return any(window.items() <= result.slice.items() for result in failed)


def _within_allowance(rule: Rule, results: list[Result], inexcusable: set[int]) -> list[Result]:
    if not rule.allow_failing:
        return results
    misses = {n for n, result in enumerate(results) if result.missed}
    judged = sum(result.status != "skipped" for result in results)
    if len(misses) <= rule.allow_failing * SLACK * judged:
        for n in misses - inexcusable:
            results[n] = with_note(results[n], "within allow_failing")._replace(severity="warn")
    return results
