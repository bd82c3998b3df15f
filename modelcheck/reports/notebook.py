"""The table that a notebook shows for a report. It takes the notebook's own style."""

from collections.abc import Iterable, Iterator
from html import escape

from modelcheck.reports import summary, wording
from modelcheck.reports.figures import figures
from modelcheck.reports.run import RunReport
from modelcheck.results import RuleReport, SuiteReport

MOST_RESULTS = 10  # of one rule
HEADINGS = ("", "Rule", "Slice", "Value", "Interval", "Needs", "Rows", "Notes")


def render(report: RunReport) -> str:
    lines = []
    for suite in summary.closed_first(report.suites):
        lines.append(_tag("h4", f"{wording.one_line(suite.name)}: {wording.headline([suite])}"))
        if wording.has_own_error(suite):
            lines.append(_tag("pre", wording.error(suite)))
        if rules := summary.misses_first(suite.rules):
            rows = (row for rule in rules for row in _rows(rule, suite))
            lines += ["<table>", _row("th", *HEADINGS), *rows, "</table>"]
        for rule in rules:
            if rule.failing_rows:
                head, *cells = wording.row_table(rule.failing_rows)
                lines.append(_tag("p", f"{wording.title(rule.rule)}: the first rows at fault"))
                lines += _table(head, (_row("td", *row) for row in cells))
        facts = "; ".join(f"{name}: {value}" for name, value in wording.what_was_checked(suite))
        lines.append(f"<p>{_tag('small', facts)}</p>")
    lines.append(f"<p>{_tag('small', wording.signature(report.time))}</p>")
    # The classes keep a notebook from reading text between dollar signs as mathematics.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *lines, "</div>"])


def _rows(report: RuleReport, suite: SuiteReport) -> Iterator[str]:
    rule, notes = report.rule, [wording.one_line(note) for note in report.notes]
    notes += wording.own_owner(rule, suite)
    for result in summary.worst(report.results, rule, MOST_RESULTS):
        shown = figures(result, rule)
        remarks = [*wording.asides(result, rule), *wording.remarks(result), *notes]
        notes = []
        yield _row(
            "td",
            summary.outcome(result),
            wording.title(rule),
            wording.slice_name(result.slice),
            shown.value,
            shown.interval,
            shown.limit,
            f"{result.rows:,}",
            "; ".join(filter(None, remarks)),
        )
    if (more := len(report.results) - MOST_RESULTS) > 0:
        yield _row("td", "", "", f"and {more:,} more, none of them worse")


def _table(headings: Iterable[str], rows: Iterable[str]) -> list[str]:
    return ["<table>", _row("th", *headings), *rows, "</table>"]


def _row(tag: str, *cells: str) -> str:
    return f"<tr>{''.join(_tag(tag, cell) for cell in cells)}</tr>"


def _tag(tag: str, text: str) -> str:
    return f'<{tag} style="text-align: left">{escape(text)}</{tag}>'
