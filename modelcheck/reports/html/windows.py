"""The timelines of a rule with `every`: one for each of its worst slices."""

from collections.abc import Sequence
from itertools import takewhile

from modelcheck.errors import counted
from modelcheck.reports import summary, wording
from modelcheck.reports.html.gauges import judged_interval
from modelcheck.reports.html.plot import Chart, Unit
from modelcheck.reports.html.timeline import Step, timeline
from modelcheck.results import Result, RuleReport

MOST_TIMELINES = 4
STATES = {"fail": "Failing", "inconclusive": "Inconclusive", "warn": "Warning"}  # the worst first
Series = tuple[tuple[str, str | None], ...]  # a slice's key, less its window


def timelines(
    report: RuleReport, worst_first: Sequence[Result], unit: Unit
) -> tuple[list[Chart], int]:
    """The charts, and how many slices have windows. A `sequential` rule's results have none."""
    rule = report.rule
    if not (every := rule.every):
        return [], 0

    def series_of(result: Result) -> Series:
        return tuple(pair for pair in result.slice.items() if pair[0] != every)

    steps: dict[Series, list[Step]] = {series_of(result): [] for result in worst_first}
    for result in sorted(report.results, key=lambda result: result.slice.get(every) or ""):
        if window := result.slice.get(every):
            steps.setdefault(series_of(result), []).append(_step(window, result))
    missing_now_first = sorted(filter(steps.get, steps), key=lambda key: not _misses(steps[key]))

    name = "estimated " * rule.check.estimated + wording.one_line(rule.check.metric.name, 60)
    charts = []
    for key in missing_now_first[:MOST_TIMELINES]:
        title = ", ".join(filter(None, [f"{name} by {every}", wording.slice_name(dict(key))]))
        chart = timeline(title, steps[key], name, rule.check.anchor, unit)
        chart.finding = standing(steps[key], every)
        charts.append(chart)
    return charts, len(missing_now_first)


def standing(steps: Sequence[Step], period: str) -> str:
    """Such as "Failing since 2027-01-04, with 3 weeks missed." Only a pass ends a run of misses."""
    judged = [step for step in steps if step.outcome != "skipped"]
    if not judged:
        return f"No {period} was judged."
    if misses := _misses(steps):
        word = next(STATES[name] for name in STATES if any(s.outcome == name for s in misses))
        words = f"{word} since {misses[-1].time}, with {counted(len(misses), period)} missed."
    elif earlier := [step for step in judged if step.missed]:
        words = f"Last missed {earlier[-1].time}, and passed since."
    else:
        words = f"Passed in {counted(len(judged), period)}."
    if skipped := len(steps) - len(judged):
        words += f" Skipped {counted(skipped, period)}."
    if steps[-1].outcome == "skipped":
        words += f" The newest that was judged is {judged[-1].time}."
    return words


def _misses(steps: Sequence[Step]) -> list[Step]:
    """The misses since the last pass, the newest first."""
    since_a_pass = takewhile(lambda step: step.outcome != "pass", reversed(steps))
    return [step for step in since_a_pass if step.missed]


def _step(window: str, result: Result) -> Step:
    return Step(
        window,
        summary.outcome(result),
        result.value,
        result.limits,
        judged_interval(result),
        result.compared_to,
        result.measured,
    )
