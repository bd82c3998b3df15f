"""A contract as one table: its columns down, and its keys across."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from modelcheck.reports import summary, wording
from modelcheck.reports.figures import figures
from modelcheck.reports.html.tables import Column, Mark, Row, Table
from modelcheck.results import RuleReport
from modelcheck.rules.suite import Clause
from modelcheck.tables.contract import ContractKey

LONGEST_TERMS = 80


@dataclass(frozen=True)
class ContractCard:
    """What the macro `contract_card` shows."""

    outcome: summary.Outcome
    tally: str
    table: Table
    remarked: list[RuleReport]  # the rules of which there is more to say than a cell holds


def card(reports: Sequence[RuleReport]) -> ContractCard:
    """The card of the rules that come from a contract. Columns with a miss come first."""
    worst_first = summary.misses_first(reports)
    cells: dict[str, dict[str, Mark]] = {}
    remarked = []
    for report in worst_first:
        clause, result = report.rule.clause, report.results[0]
        assert clause
        if clause.column:
            cells.setdefault(clause.column.column, {})[clause.key] = _mark(report, clause)
        if result.missed or result.note or report.notes or not clause.column:
            remarked.append(report)
    keys = [key for key in get_args(ContractKey) if any(key in row for row in cells.values())]
    return ContractCard(
        summary.rule_outcome(worst_first[0]),
        wording.counts(summary.outcomes(report.results[0] for report in reports), "rule"),
        Table(
            [Column("Column", "key"), *(Column(key, "status") for key in keys)],
            [
                Row([wording.slice_value(name), *(row.get(key, "") for key in keys)])
                for name, row in cells.items()
            ],
        ),
        remarked,
    )


def _mark(report: RuleReport, clause: Clause) -> Mark:
    result = report.results[0]
    count = figures(result, report.rule).value if result.value else ""
    if clause.key == "present" and count:
        count = "absent"
    return Mark(summary.outcome(result), count, wording.one_line(_terms(clause), LONGEST_TERMS))


def _terms(clause: Clause) -> str:
    """What the key asks of the column, where the key's name does not say it all."""
    column = clause.column
    assert column
    terms = {
        "type": column.type,
        "values": ", ".join(column.values or ()),
        "pattern": column.pattern,
        "min": column.min and f">= {column.min}",
        "max": column.max and f"<= {column.max}",
        "in": column.within and column.within[1],
    }
    return terms.get(clause.key) or ""
