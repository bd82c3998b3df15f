"""A history as text, and as an HTML page."""

import json

from modelcheck.errors import counted
from modelcheck.history.runs import BROKEN, Runs, Trend
from modelcheck.reports.figures import number
from modelcheck.reports.wording import moment, printable

RECENT_RUNS = 10
RECENT_MARKS = 30
RECENT_VALUES = 6
RUNS_ON_PAGE = 400
MARKS = {"pass": ".", "fail": "F", "inconclusive": "?", "warn": "w", BROKEN: "E"}


def text(history: Runs) -> str:
    lines = [f"{history.path}: {counted(len(history.runs), 'run')}", ""]
    for run in reversed(history.runs[-RECENT_RUNS:]):
        lines.append(f"{moment(run.time)}  {run.verdict:6}  {run.tally}")
    for trend in history.trends():
        marks = "".join(MARKS.get(p.outcome, "?") for p in trend.points[-RECENT_MARKS:])
        values = (
            "-" if p.value is None else number(p.value) for p in trend.points[-RECENT_VALUES:]
        )
        lines += [
            "",
            f"{name(trend)}: {state(trend)}",
            f"  trend   {marks}  {' -> '.join(values)}",
            f"  latest  {trend.points[-1].finding}",
        ]
    if history.runs:
        lines += ["", "Oldest first: " + ", ".join(f"{m} {word}" for word, m in MARKS.items())]
    return printable("\n".join(lines).rstrip()) + "\n"


def page(history: Runs) -> str:
    from modelcheck.reports.html import fill
    from modelcheck.reports.html.timeline import Step, timeline

    trends = []
    for trend in history.trends():
        steps = [
            Step(f"{p.run.time:%Y-%m-%d %H:%M}", p.outcome, p.value, json.loads(p.limits))
            for p in trend.points[-RUNS_ON_PAGE:]
        ]
        chart = timeline(f"The last {counted(len(steps), 'run')}", steps, "worst value")
        trends.append((name(trend), state(trend), trend.points[-1], trend.rule and chart))
    recent = history.runs[-RUNS_ON_PAGE:][::-1]
    return fill("history.html", "modelcheck.history", history=history, trends=trends, runs=recent)


def name(trend: Trend) -> str:
    return ", ".join(filter(None, [trend.suite, trend.rule]))


def state(trend: Trend) -> str:
    if not (streak := trend.streak):
        return f"passing as of {moment(trend.points[-1].run.time)}"
    outcomes = {point.outcome for point in streak}
    word = "unchecked" if outcomes == {BROKEN} else "warning" if outcomes == {"warn"} else "failing"
    return f"{word} since {moment(streak[-1].run.time)} ({counted(len(streak), 'run')})"
