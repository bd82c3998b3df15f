"""A history for a terminal: the newest runs, and each rule's trend."""

from modelcheck.errors import counted
from modelcheck.history.runs import BROKEN, Runs, Trend
from modelcheck.reports.figures import number
from modelcheck.reports.wording import moment, printable

RECENT_RUNS = 10
RECENT_MARKS = 30
RECENT_VALUES = 6
MARKS = {"pass": ".", "fail": "F", "inconclusive": "?", "warn": "w", BROKEN: "E"}


def render(history: Runs) -> str:
    if history.only_failing and not history.runs:
        return printable(f"{history.name}: nothing is failing now.") + "\n"
    lines = [f"{history.name}: {counted(len(history.runs), 'run')}", ""]
    for run in reversed(history.runs[-RECENT_RUNS:]):
        lines.append(f"{moment(run.time)}  {run.verdict:6}  {run.tally}")
    names = [suite.facts.name for suite in history.suites]
    files = {s.key: s.facts.file for s in history.suites if names.count(s.facts.name) > 1}
    for trend in history.trends():
        _, owner, scale, unit = trend.facts
        marks = "".join(MARKS.get(point.outcome, "?") for point in trend.points[-RECENT_MARKS:])
        values = (
            "-" if point.value is None else number(point.value / scale) + unit
            for point in trend.points[-RECENT_VALUES:]
        )
        facts = {
            "trend": f"{marks}  {' -> '.join(values)}",
            "latest": trend.points[-1].finding,
            "owner": owner,
            "file": files.get(trend.suite),
        }
        lines += ["", f"{', '.join(filter(None, [trend.suite, trend.rule]))}: {state(trend)}"]
        lines += [f"  {name:6}  {fact}" for name, fact in facts.items() if fact]
    if history.runs:
        lines += ["", "Oldest first: " + ", ".join(f"{m} {word}" for word, m in MARKS.items())]
    return printable("\n".join(lines).rstrip()) + "\n"


def state(trend: Trend) -> str:
    """Such as "failing since 2027-01-05 06:30:00 UTC (2 runs)"."""
    if not (streak := trend.streak):
        return f"passing as of {moment(trend.points[-1].run.time)}"
    outcomes = {point.outcome for point in streak}
    word = "unchecked" if outcomes == {BROKEN} else "warning" if outcomes == {"warn"} else "failing"
    return f"{word} since {moment(streak[-1].run.time)} ({counted(len(streak), 'run')})"
