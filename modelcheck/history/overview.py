"""The history's page: what fails now, and a grid of models by days.

The grid is drawn here. Each model's runs go into the page as JSON, which the script parses only
when that model is opened, so the page opens at once however long the history is.
"""

import json
from datetime import UTC, date, datetime, timedelta
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

from modelcheck.history.runs import Runs, SuiteHistory, Trend, worst_outcome
from modelcheck.history.text import state
from modelcheck.reports.html import fill

LEAST_GAP = timedelta(days=3, hours=12)  # a job that rests at weekends is not overdue
USUAL_PAUSE = timedelta(days=1)  # of a suite that has run only once
MOST_TICKS = 6
# A day's bar is the taller the worse the day was, so colour is not the only sign.
HEIGHTS = {"error": 10, "fail": 10, "inconclusive": 10, "warn": 6, "pass": 3}


class Model(NamedTuple):
    """One row of the grid."""

    history: SuiteHistory
    outcome: str  # of its newest run
    owners: list[str]
    bars: dict[str, str]  # an SVG path for each outcome
    overdue_days: int  # since its newest run, if the next is overdue
    longest_gap_days: int  # between two runs, if that was unusual
    details: str  # JSON, for the script


def render(history: Runs, now: datetime | None = None) -> str:
    now = now or datetime.now(UTC)
    first, last = (history.runs[at].time.date() if history.runs else now.date() for at in (0, -1))
    days = (last - first).days + 1
    models = sorted((_model(suite, first, now) for suite in history.suites), key=_worst_first)
    misses = [(number, t) for number, model in enumerate(models) for t in model.history.misses]
    misses.sort(key=lambda miss: (not miss[1].closes_gate, miss[1].streak[-1].run.time))
    step = -(-days // MOST_TICKS)
    return fill(
        "history.html",
        "modelcheck.history",
        history=history,
        now=now,
        models=models,
        misses=misses,
        failing=len({number for number, trend in misses if trend.closes_gate}),
        days=days,
        ticks=[(100 * day / days, first + timedelta(day)) for day in range(0, days, step)],
        owners=sorted({owner for model in models for owner in model.owners}),
        state=state,
    )


def _worst_first(model: Model) -> tuple[bool, bool, bool, str]:
    misses = model.history.misses
    closes = any(trend.closes_gate for trend in misses)
    return not closes, not model.overdue_days, not misses, model.history.key


def _model(suite: SuiteHistory, first: date, now: datetime) -> Model:
    times = [points[0].run.time for points in suite.runs]
    # Runs on one day are one visit, or a burst of retries would make each night look like a gap.
    visits = list({time.date(): time for time in times}.values())
    pauses = [later - earlier for earlier, later in pairwise(visits)]
    usual = timedelta(seconds=median(p.total_seconds() for p in pauses or [USUAL_PAUSE]))
    unusual = max(2 * usual, LEAST_GAP)
    silence, longest = now - times[-1], max(pauses, default=timedelta())
    owners = {suite.facts.owner, *(trend.facts.owner for trend in suite.trends)}
    return Model(
        suite,
        worst_outcome(suite.runs[-1]),
        sorted(filter(None, owners)),
        _bars(suite, first),
        silence.days if silence > unusual and suite.trends else 0,
        longest.days if longest > (unusual if len(pauses) > 2 else LEAST_GAP) else 0,
        json.dumps(_details(suite, first), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _bars(suite: SuiteHistory, first: date) -> dict[str, str]:
    """A day shows its worst run. Days in a row that were alike are one rectangle."""
    by_day = groupby(suite.runs, lambda points: (points[0].run.time.date() - first).days)
    worst = [(day, worst_outcome(p for points in runs for p in points)) for day, runs in by_day]
    paths: dict[str, str] = {}
    for (_, outcome), alike in groupby(enumerate(worst), lambda it: (it[1][0] - it[0], it[1][1])):
        days = [day for _, (day, _) in alike]
        rectangle = f"M{days[0]} 10v-{HEIGHTS[outcome]}h{len(days)}V10z"
        paths[outcome] = paths.get(outcome, "") + rectangle
    return paths


def _details(suite: SuiteHistory, first: date) -> dict[str, Any]:
    """A point refers to its rule and to its limits by position, since those seldom change."""
    rules: dict[str, int] = {}
    limits: dict[str, int] = {}
    runs = [
        {
            "time": f"{points[0].run.time:%Y-%m-%d %H:%M:%S}",
            "day": (points[0].run.time.date() - first).days,
            "outcome": worst_outcome(points),
            "points": [
                [
                    rules.setdefault(point.rule, len(rules)),
                    point.outcome,
                    point.value and float(f"{point.value:.6g}"),
                    limits.setdefault(point.limits, len(limits)),
                    point.finding,
                ]
                for point in points
            ],
        }
        for points in suite.runs
    ]
    trends = {trend.rule: trend for trend in suite.trends}
    return {
        "name": suite.key,
        "file": suite.facts.file,
        "rules": [_rule(rule, trends.get(rule)) for rule in rules],
        "limits": [json.loads(text) for text in limits],
        "runs": runs,
    }


def _rule(key: str, trend: Trend | None) -> dict[str, Any]:
    if trend is None or not key:
        return {"title": key or "The whole rule file", "owner": "", "scale": 1, "unit": ""}
    return {**trend.facts._asdict(), "state": state(trend)}
