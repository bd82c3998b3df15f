"""One rule, as the page shows it: each value against its limit, the worst slice first."""

from collections.abc import Sequence
from dataclasses import dataclass

from modelcheck.pictures import Drift
from modelcheck.reports import summary
from modelcheck.reports.figures import Figures, figures, unit_of
from modelcheck.reports.html import charts, gauges, slices, windows
from modelcheck.reports.html.plot import Chart, Tick
from modelcheck.reports.html.tables import Table
from modelcheck.results import Result, RuleReport

MOST_DRIFTS = 6  # of a rule with `for_each`


@dataclass(frozen=True)
class Card:
    """What the macro `rule_card` shows. Its head has the worst result."""

    report: RuleReport
    outcome: summary.Outcome
    worst: Result
    shown: Figures
    gauge: str
    ticks: list[Tick]
    slices: Table | None
    charts: list[Chart | charts.Bars]
    undrawn: str  # says which pictures are left out


def card(report: RuleReport, drifts: Sequence[Drift], most_rows: int) -> Card:
    """The card of a rule. It lists every miss, even past `most_rows`."""
    rule = report.rule
    misses = sum(result.missed for result in report.results)
    results = summary.worst(report.results, rule, max(most_rows, misses))
    worst = results[0]
    unit = unit_of(rule, [limit for limit in worst.limits if limit is not None])
    axis = gauges.axis(results, rule)._replace(unit=unit)
    timelines, series = windows.timelines(report, results, unit)
    undrawn = ""
    if series > len(timelines):
        undrawn = f"Of {series:,} slices, {len(timelines)} are drawn, first those that miss now."
    if len(drifts) > MOST_DRIFTS:
        undrawn += f" Of {len(drifts):,} columns, the {MOST_DRIFTS} worst are drawn."
    return Card(
        report,
        summary.outcome(worst),
        worst,
        figures(worst, rule),
        gauges.positions(worst, rule, axis),
        axis.ticks(),
        slices.of_results(results, rule, axis) if summary.is_sliced(report) else None,
        [*timelines, *map(charts.drift, _worst_first(drifts, results)[:MOST_DRIFTS])],
        undrawn.strip(),
    )


def _worst_first(drifts: Sequence[Drift], results: Sequence[Result]) -> list[Drift]:
    columns = dict.fromkeys(result.slice.get("column") for result in results)
    rank = {column: index for index, column in enumerate(columns)}
    return sorted(drifts, key=lambda drift: rank.get(drift.column, len(rank)))
