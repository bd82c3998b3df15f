"""What there is to say of a rule that may have a great many results."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest
from math import inf
from typing import Literal

from modelcheck.results import Confusion, Result, RuleReport, SuiteReport
from modelcheck.rules.suite import Rule

Outcome = Literal["fail", "inconclusive", "warn", "pass", "skipped"]
"""A status with its severity: a miss that does not close the gate is a `warn`."""

WORST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "warn", "pass", "skipped")
RANK = {outcome: rank for rank, outcome in enumerate(WORST_FIRST)}


def outcome(result: Result) -> Outcome:
    return "warn" if result.severity == "warn" and result.missed else result.status


def outcomes(results: Iterable[Result]) -> dict[Outcome, int]:
    """How many results had each outcome that occurred, the worst first."""
    counts = Counter(map(outcome, results))
    return {name: counts[name] for name in WORST_FIRST if counts[name]}


def rule_outcome(report: RuleReport) -> Outcome:
    """A rule that could not be checked closes the gate, whatever its severity."""
    return "inconclusive" if report.error is not None else next(iter(outcomes(report.results)))


def misses_first(reports: Iterable[RuleReport]) -> list[RuleReport]:
    return sorted(reports, key=lambda report: RANK[rule_outcome(report)])


def closed_first(suites: Iterable[SuiteReport]) -> list[SuiteReport]:
    """Broken suites, then those that failed, then those that warned, then the rest."""

    def rank(suite: SuiteReport) -> tuple[bool, bool, bool]:
        return suite.error is None, suite.passed, not any(r.missed for r in suite.results)

    return sorted(suites, key=rank)


def is_sliced(report: RuleReport) -> bool:
    return len(report.results) > 1 or bool(report.results[0].slice)


def worst(results: Iterable[Result], rule: Rule, most: int) -> list[Result]:
    """The worst outcomes first, and among equals the furthest on the wrong side of a limit."""
    return nsmallest(most, results, key=lambda r: (RANK[outcome(r)], _room(r, rule)))


def _room(result: Result, rule: Rule) -> float:
    """How far the value lies inside its nearest limit: negative outside. Undefined comes last."""
    room = inf
    if result.value is not None:
        for limit, at in zip(rule.check.limits, result.limits, strict=False):
            if at is not None:
                above = result.value - at
                side = limit.operator[0]
                room = min(room, above if side == ">" else -above if side == "<" else -abs(above))
    return room


def commonest_mistakes(confusion: Confusion, most: int) -> list[tuple[int, int, int]]:
    """The fullest cells off the diagonal, as rows, true label and predicted label."""
    cells = (
        (int(rows), true, predicted)
        for true, row in enumerate(confusion.counts)
        for predicted, rows in enumerate(row)
        if rows and true != predicted
    )
    return nsmallest(most, cells, key=lambda cell: -cell[0])
