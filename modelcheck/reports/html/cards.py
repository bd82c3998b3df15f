"""One rule, as the page shows it: each value against its limit, the worst slice first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from modelcheck.pictures import Drift
from modelcheck.reports import summary, wording
from modelcheck.reports.figures import Figures, figures, number, unit_of
from modelcheck.reports.html import charts
from modelcheck.reports.html.plot import Axis, Chart, Tick
from modelcheck.reports.html.timeline import Step, timeline
from modelcheck.results import Interval, Result, RuleReport
from modelcheck.rules.suite import Rule

MOST_TIMELINES = 4  # of a rule that has slices as well as windows


class Row(NamedTuple):
    result: Result
    outcome: summary.Outcome
    key: list[str]
    shown: Figures
    gauge: str  # positions, as variables for the style sheet
    remarks: list[str]

    @property
    def own_support(self) -> bool:
        return self.result.support != self.result.rows


@dataclass(frozen=True)
class Card:
    report: RuleReport
    outcome: summary.Outcome
    columns: list[str]  # of the slices; none if there is one plain result
    rows: list[Row]
    ticks: list[Tick]  # of the gauges
    charts: list[Chart | charts.Bars]


def card(report: RuleReport, drift: Drift | None, most_rows: int) -> Card:
    rule = report.rule
    results = summary.worst(report.results, rule, most_rows)
    columns = next((list(result.slice) for result in results if result.slice), [])
    scale, unit = unit_of(rule, (limit for limit in results[0].limits if limit is not None))
    axis = _axis(results, rule)
    ticks = Axis(axis.low / scale, axis.high / scale).ticks()
    return Card(
        report,
        summary.outcome(results[0]),
        [wording.one_line(column, 60) for column in columns],
        [_row(result, rule, columns, axis) for result in results],
        [Tick(tick.at, tick.label + unit) for tick in ticks],
        [*_timelines(report, results), *([charts.drift(drift)] if drift else [])],
    )


def _row(result: Result, rule: Rule, columns: list[str], axis: Axis) -> Row:
    return Row(
        result,
        summary.outcome(result),
        [wording.slice_value(result.slice.get(column, "(all)")) for column in columns],
        figures(result, rule),
        _gauge(result, rule, axis),
        wording.remarks(result),
    )


def _judged(result: Result) -> Interval | None:
    """The interval that decided. That of a difference is moved to lie around the value."""
    if result.difference_interval and result.compared_to is not None:
        low, high = result.difference_interval
        return result.compared_to + low, result.compared_to + high
    return result.interval


def _axis(results: Sequence[Result], rule: Rule) -> Axis:
    spots = [x for r in results for x in (r.value, *r.limits, *(_judged(r) or ()))]
    if len(results) > 1 or _judged(results[0]) or rule.check.anchor:
        return Axis.around(spots, 0.12)
    # Two numbers alone always look equally far apart. The metric's range gives them a scale.
    reach = 4 * max((abs(x) for x in spots if x is not None), default=0)
    return Axis.around([*spots, 0, *(x for x in rule.check.metric.bounds if abs(x) <= reach)], 0.06)


def _gauge(result: Result, rule: Rule, axis: Axis) -> str:
    if result.value is None:
        return ""
    spots = {"v": result.value}
    for limit, at in zip(rule.check.limits, result.limits, strict=False):
        if at is not None:
            spots |= dict.fromkeys({">": "l", "<": "h", "=": "lh"}[limit.operator[0]], at)
    if interval := _judged(result):
        spots["a"], spots["b"] = interval
    return ";".join(f"--{name}:{number(axis.at(at))}" for name, at in spots.items())


def _timelines(report: RuleReport, worst_first: Sequence[Result]) -> Iterator[Chart]:
    rule = report.rule
    if not (every := rule.every):
        return

    def series(result: Result) -> tuple[tuple[str, str | None], ...]:
        return tuple([pair for pair in result.slice.items() if pair[0] != every])

    every_series = dict.fromkeys(series(r) for r in worst_first if r.slice.get(every))
    steps: dict[object, list[Step]] = {key: [] for key in islice(every_series, MOST_TIMELINES)}
    for r in report.results:
        if (window := r.slice.get(every)) and (found := steps.get(series(r))) is not None:
            found.append(
                Step(window, summary.outcome(r), r.value, r.limits, _judged(r), r.compared_to)
            )
    name = wording.one_line(rule.check.metric.name, 60)
    for key in islice(every_series, MOST_TIMELINES):
        title = f"{name} by {every}" + (f", {wording.slice_name(dict(key))}" if key else "")
        chart = timeline(title, sorted(steps[key], key=lambda s: s.time), name, rule.check.anchor)
        if len(every_series) > MOST_TIMELINES:
            chart.caption += f" One of the {MOST_TIMELINES} worst slices."
        yield chart
