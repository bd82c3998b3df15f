"""The tables below a rule: its results slice by slice, and the rows that break it."""

from collections.abc import Sequence

from modelcheck.reports import summary
from modelcheck.reports.figures import figures
from modelcheck.reports.html import gauges
from modelcheck.reports.html.plot import Axis
from modelcheck.reports.html.tables import Column, Mark, Row, Table
from modelcheck.reports.wording import remarks, slice_value
from modelcheck.results import Result, RowSample
from modelcheck.rules.suite import Rule

PRINTED_OTHERS = 50  # Paper holds every miss of a rule, and this many of its other results.


def of_results(worst_first: Sequence[Result], rule: Rule, axis: Axis) -> Table:
    """A row for each result. A column that would say nothing is left out."""
    keys = list(dict.fromkeys(name for result in worst_first for name in result.slice))
    numbers = [_numbers(result, rule) for result in worst_first]
    headings = [name for name in list(numbers[0])[1:] if any(cells[name] for cells in numbers)]
    if len({result.limits for result in worst_first}) == 1 and "Needs" in headings:
        headings.remove("Needs")
    if all(result.support == result.rows for result in worst_first):
        headings.remove("Support")
    columns = [
        Column("Status", "status"),
        *(Column(slice_value(name), "key") for name in keys),
        Column("Estimate" if rule.check.estimated else "Value"),
        Column("", "gauge", axis.ticks()),
        *map(Column, headings),
    ]
    printed = sum(result.missed for result in worst_first) + PRINTED_OTHERS
    rows = []
    for index, (result, cells) in enumerate(zip(worst_first, numbers, strict=True)):
        outcome = summary.outcome(result)
        row: list[str | Mark] = [
            Mark(outcome, outcome),
            *(slice_value(result.slice.get(name, "(all)")) for name in keys),
            cells["Value"],
            gauges.positions(result, rule, axis),
            *(cells[name] for name in headings),
        ]
        rows.append(Row(row, outcome, "; ".join(remarks(result)), index < printed))
    return Table(columns, rows)


def of_rows(sample: RowSample) -> Table:
    """Rows of the user's table, with their cells whole."""
    return Table(
        [Column(slice_value(name), "text") for name in sample.columns],
        [Row([slice_value(cell) for cell in row]) for row in sample.rows],
    )


def _numbers(result: Result, rule: Rule) -> dict[str, str]:
    shown = figures(result, rule)
    difference_interval = shown.difference_interval and f" [{shown.difference_interval}]"
    return {
        "Value": shown.value,
        "Measured": shown.measured,
        "Difference": shown.difference + difference_interval,
        (rule.check.anchor or "").capitalize(): shown.compared_to,
        "Needs": shown.limit,
        "Interval": "" if difference_interval else shown.interval,  # only the one that was judged
        "Rows": f"{result.rows:,}",
        "Support": f"{result.support:,}",
    }
