"""Past runs, and each rule's course through them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any, NamedTuple

BROKEN = "error"  # the outcome where a suite could not be checked


class Run(NamedTuple):
    id: int
    time: datetime
    verdict: str
    tally: str


class Point(NamedTuple):
    """A rule's worst result in one run."""

    run: Run
    suite: str
    rule: str
    outcome: str
    value: float | None
    limits: str  # a JSON list
    finding: str


@dataclass(frozen=True)
class Trend:
    suite: str
    rule: str  # empty for a suite that has never been checked
    points: list[Point]  # the oldest first

    @property
    def streak(self) -> list[Point]:
        """The newest points, newest first, that all warn or all close the gate."""
        warns = self.points[-1].outcome == "warn"

        def goes_on(point: Point) -> bool:
            return point.outcome != "pass" and (point.outcome == "warn") == warns

        return list(takewhile(goes_on, reversed(self.points)))


@dataclass(frozen=True)
class Runs:
    path: Path
    runs: tuple[Run, ...]  # the oldest first
    points: Sequence[Point] = field(repr=False)  # likewise
    reports: Callable[[], list[dict[str, Any]]] = field(repr=False)  # large, so read on demand

    def trends(self) -> list[Trend]:
        """One for each rule of each suite's newest sound run. Those that miss come first."""
        suites: dict[str, dict[str, Trend]] = {}
        for (_, suite), group in groupby(self.points, lambda point: (point.run.id, point.suite)):
            points = list(group)
            known = suites.get(suite, {})
            if points[0].outcome == BROKEN:
                current = known or {"": Trend(suite, "", [])}
                for trend in current.values():
                    trend.points.append(points[0])
            else:
                current = {p.rule: known.get(p.rule) or Trend(suite, p.rule, []) for p in points}
                for point in points:
                    current[point.rule].points.append(point)
            suites[suite] = current
        # A rule file too broken to give its name goes by its path, and is forgotten once mended.
        trends = [
            trend
            for rules in suites.values()
            for trend in rules.values()
            if trend.rule or trend.points[-1].run == self.runs[-1]
        ]
        return sorted(trends, key=lambda trend: not trend.streak)

    def to_dict(self) -> dict[str, Any]:
        trends = [
            {
                "suite": trend.suite,
                "rule": trend.rule,
                "outcome": trend.points[-1].outcome,
                "failing_since": trend.streak[-1].run.time.isoformat() if trend.streak else None,
            }
            for trend in self.trends()
        ]
        return {"format": 1, "runs": self.reports(), "trends": trends}
