"""Past runs, and the course of each suite and each rule through them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby, takewhile
from typing import NamedTuple

from modelcheck.lazy import lazy
from modelcheck.reports import wording

BROKEN = "error"  # the outcome where a rule, or a whole suite, could not be checked
CLOSING = (BROKEN, "fail", "inconclusive")  # the outcomes that close the gate, the worst first
# A rule file that has never loaded may be a mistyped path, so it counts only for a while.
NEVER_LOADED_COUNTS = timedelta(days=2)


class Run(NamedTuple):
    id: int
    time: datetime
    verdict: str
    tally: str


class Point(NamedTuple):
    """A rule's worst result in one run."""

    run: Run
    suite: str
    rule: str  # empty if the whole suite could not be checked
    outcome: str
    value: float | None
    limits: str  # a JSON list
    finding: str


class SuiteFacts(NamedTuple):
    """What the newest run knew of a suite."""

    name: str
    file: str = ""
    sha256: str = ""  # empty if the file has never loaded
    owner: str = ""


class RuleFacts(NamedTuple):
    """What the newest run knew of a rule."""

    title: str
    owner: str = ""
    scale: float = 1.0  # values are shown divided by this, and followed by the unit
    unit: str = ""


@dataclass(frozen=True)
class Trend:
    suite: str
    rule: str  # empty for the suite as a whole
    facts: RuleFacts
    points: list[Point]  # the oldest first

    @property
    def closes_gate(self) -> bool:
        return self.points[-1].outcome in CLOSING

    @property
    def streak(self) -> list[Point]:
        """The newest points, newest first, that all warn or all close the gate."""
        outcomes = CLOSING if self.closes_gate else ("warn",)
        return list(takewhile(lambda point: point.outcome in outcomes, reversed(self.points)))


@dataclass(frozen=True)
class SuiteHistory:
    key: str  # its name, with " #2" and so on if other rule files have that name too
    facts: SuiteFacts
    runs: list[list[Point]]  # the points of each run, the oldest run first
    trends: list[Trend]  # of the rules of its newest run that reached them

    @property
    def misses(self) -> list[Trend]:
        """What misses now. A suite that cannot be checked at all is one miss, not one a rule."""
        broken = list(takewhile(is_wholly_broken, reversed(self.runs)))
        if broken and self.trends:
            facts = RuleFacts("", self.facts.owner)
            return [Trend(self.key, "", facts, [points[0] for points in reversed(broken)])]
        return [trend for trend in self.trends if trend.streak]


@dataclass(frozen=True)
class Runs:
    name: str  # of the history, with no password
    runs: tuple[Run, ...] = ()  # the oldest first
    points: Sequence[Point] = field(default=(), repr=False)  # likewise
    suite_facts: Mapping[str, SuiteFacts] = field(default_factory=dict, repr=False)
    rule_facts: Mapping[tuple[str, str], RuleFacts] = field(default_factory=dict, repr=False)
    only_failing: bool = False

    @lazy
    def suites(self) -> list[SuiteHistory]:
        runs: dict[str, list[list[Point]]] = {}
        for (_, key), points in groupby(self.points, lambda point: (point.run.id, point.suite)):
            runs.setdefault(key, []).append(list(points))
        return [self._suite(key, found) for key, found in runs.items()]

    def trends(self) -> list[Trend]:
        """One for each rule of each suite: those that fail, those that warn, then the rest."""
        trends = [trend for suite in self.suites for trend in suite.trends]
        return sorted(trends, key=lambda trend: (not trend.closes_gate, not trend.streak))

    def _suite(self, key: str, runs: list[list[Point]]) -> SuiteHistory:
        facts = self.suite_facts.get(key) or SuiteFacts(key)
        courses: dict[str, list[Point]] = {}
        for points in runs:
            if courses and is_wholly_broken(points):
                for course in courses.values():
                    course.append(points[0])
            else:
                courses = {point.rule: courses.get(point.rule, []) for point in points}
                for point in points:
                    courses[point.rule].append(point)
        if all(map(is_wholly_broken, runs)) and not self._still_counts(key, runs[-1][0].run):
            courses = {}
        trends = [
            Trend(key, rule, self.rule_facts.get((key, rule), RuleFacts(rule, facts.owner)), course)
            for rule, course in courses.items()
        ]
        shown = [trend for trend in trends if trend.closes_gate or not self.only_failing]
        return SuiteHistory(key, facts, runs, shown)

    def _still_counts(self, key: str, last: Run) -> bool:
        """Whether a suite that has only ever been broken is still to be reported."""
        if (facts := self.suite_facts.get(key)) is None:  # such as a run with a mistyped option
            return last == self.runs[-1]
        return bool(facts.sha256) or self.runs[-1].time - last.time <= NEVER_LOADED_COUNTS


def is_wholly_broken(points: Sequence[Point]) -> bool:
    return len(points) == 1 and not points[0].rule


def worst_outcome(points: Iterable[Point]) -> str:
    outcomes = {point.outcome for point in points}
    return next((outcome for outcome in (*CLOSING, "warn") if outcome in outcomes), "pass")


def summed_up(run: Run, points: Sequence[Point]) -> Run:
    """The run, with the verdict and the tally of these points alone."""
    found = Counter(point.outcome for point in points)
    counts = wording.counts(
        {name: found[name] for name in wording.PAST_TENSE if found[name]}, "rule"
    )
    tally = "; ".join(filter(None, [f"{found[BROKEN]:,} unchecked" * bool(found[BROKEN]), counts]))
    worst = worst_outcome(points)
    verdict = "ERROR" if worst == BROKEN else "FAILED" if worst in CLOSING else "PASSED"
    return run._replace(verdict=verdict, tally=tally)
