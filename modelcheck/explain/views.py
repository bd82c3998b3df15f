"""An explanation as text, Markdown, HTML and JSON. The first three show the same `Card`s."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC
from json import dumps
from textwrap import indent, wrap
from typing import Any, NamedTuple

from modelcheck.errors import counted
from modelcheck.explain.findings import Miss, SuiteFindings
from modelcheck.reports import summary, wording
from modelcheck.reports.figures import number, unit_of
from modelcheck.reports.markdown import code
from modelcheck.reports.run import RunReport
from modelcheck.reports.wording import one_line
from modelcheck.version import __version__

FORMAT = 1
LONGEST_CELL = 5000
TERMINAL_WIDTH = 100
Suites = Sequence[SuiteFindings]
Cells = list[list[str]]  # The first row is the headings.


class Card(NamedTuple):
    """One miss in words. Users' text in it is printable, but not yet escaped."""

    outcome: summary.Outcome
    title: str
    place: str
    lines: list[str]
    slices: Cells
    worst: Cells  # A cell keeps its line ends, so that a long answer stays readable.


def cards(suite: SuiteFindings) -> list[Card]:
    """What the text, the Markdown and the page say of each miss. Failures come first."""
    return sorted(map(_card, suite.misses), key=lambda card: summary.RANK[card.outcome])


def _card(miss: Miss) -> Card:
    result, rule = miss.result, miss.rule
    title = ", in ".join(filter(None, [wording.title(rule), wording.slice_name(result.slice)]))
    lines = [wording.finding(result, rule), *wording.remarks(result), one_line(miss.note or "")]
    if miss.measured and not miss.columns:
        lines.append("The table has no other column to slice by, so nothing stands out.")
    elif miss.measured and not miss.slices:
        lines.append(f"Searched {counted(len(miss.columns), 'column')}, and nothing stands out.")
    return Card(
        summary.outcome(result),
        title,
        one_line(rule.place),
        list(filter(None, lines)),
        _slices(miss),
        _worst(miss),
    )


def _slices(miss: Miss) -> Cells:
    limits = [limit for limit in miss.result.limits if limit is not None]
    divisor, suffix = unit_of(miss.rule, limits)

    def figure(value: float | None, baseline: float | None) -> str:
        against = "" if baseline is None else f" (baseline {number(baseline / divisor)}{suffix})"
        return ("undefined" if value is None else number(value / divisor) + suffix) + against

    rows = [
        [
            one_line(found.where, LONGEST_CELL),
            f"{found.rows:,} ({100 * found.rows / miss.rows:.3g}%)",
            figure(found.value, found.baseline),
            figure(found.value_without, found.baseline_without)
            + ", meets the limit" * bool(found.meets_limit_without),
        ]
        for found in miss.slices
    ]
    return rows and [["where", "rows", one_line(miss.measured or ""), "without it"], *rows]


def _worst(miss: Miss) -> Cells:
    if not miss.worst_rows:
        return []
    headings = [one_line(name or "") for name in (miss.id_column, *miss.worst_rows[0].values)]
    rows = [
        [
            "(missing)" if cell is None else wording.clipped(cell, LONGEST_CELL)
            for cell in (row.id, *row.values.values())
        ]
        for row in miss.worst_rows
    ]
    return [headings, *rows]


def tally(suites: Suites) -> str:
    """Such as "2 slices found for 1 miss"."""
    misses = [miss for suite in suites for miss in suite.misses]
    if not misses:
        broken = any(suite.report.error is not None for suite in suites)
        return (
            "nothing was explained" if broken else "no rule missed, so there is nothing to explain"
        )
    slices, left_out = sum(len(miss.slices) for miss in misses), sum(s.left_out for s in suites)
    words = f"{counted(slices, 'slice')} found for {len(misses):,} miss{'es' * (len(misses) > 1)}"
    return words + f"; {left_out:,} more were not searched" * bool(left_out)


def text(report: RunReport, suites: Suites) -> str:
    """For a terminal."""
    blocks = []
    for suite in suites:
        name, verdict = one_line(suite.report.name), wording.verdict([suite.report])
        blocks.append(f"{verdict}  {name}: {tally([suite])}")
        if suite.report.error is not None:
            blocks.append(indent(wording.error(suite.report), "  "))
        for card in cards(suite):
            lines = [*card.lines]
            lines += ["", *_for_terminal(card.slices)] if card.slices else []
            lines += ["", "The worst:", *_for_terminal(card.worst)] if card.worst else []
            head = f"{card.outcome.upper()}  {card.title}  ({card.place})"
            blocks.append(head + "\n" + indent("\n".join(lines), " " * 6))
    return "\n\n".join([*blocks, wording.signature(report.time)]) + "\n"


def _for_terminal(table: Cells) -> list[str]:
    """Aligned columns if they fit. Otherwise each row is a block, with a line for each cell."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    # The first cell is there to be copied, so it is never wrapped, and its length does not count.
    if sum(widths[1:]) <= TERMINAL_WIDTH * 0.7 and not any("\n" in line for line in lines):
        return lines
    headings, *rows = table
    margin = max(map(len, headings)) + 2
    width = max(TERMINAL_WIDTH - margin, 40)
    lines = []
    for first, *others in rows:
        cells = [[first.replace("\n", "\\n")], *(_wrapped(cell, width) for cell in others)]
        for heading, (opening, *rest) in zip(headings, cells, strict=True):
            lines += [heading.ljust(margin) + opening, *(" " * margin + line for line in rest)]
        lines.append("")
    return [line.rstrip() for line in lines[:-1]]


def _wrapped(cell: str, width: int) -> list[str]:
    return [
        line
        for paragraph in cell.split("\n")
        for line in wrap(paragraph, width, break_long_words=False, break_on_hyphens=False) or [""]
    ]


def markdown(report: RunReport, suites: Suites) -> str:
    """For a pull request's comment."""

    def table(rows: Cells) -> str:
        head, *body = (f"| {' | '.join(map(code, row))} |" for row in rows)
        return "\n".join([head, "|---" * len(rows[0]) + "|", *body])

    blocks = [f"## {wording.headline(report.suites)}"]
    for suite in suites:
        blocks.append(f"{code(suite.report.name)}: {tally([suite])}")
        blocks += [f"> {code(line)}" for line in wording.error(suite.report).splitlines()]
        for card in cards(suite):
            blocks += [f"### {card.outcome}: {code(card.title)}", *map(code, card.lines)]
            blocks += [table(card.slices)] if card.slices else []
            if card.worst:
                worst = table(card.worst)
                blocks += ["<details><summary>The worst</summary>", worst, "</details>"]
    return "\n\n".join([*blocks, f"<sub>{wording.signature(report.time)}</sub>"]) + "\n"


def html(report: RunReport, suites: Suites, template: str = "explanation.html") -> str:
    """A page, or with the template notebook.html, a part of one."""
    # Only a page pays for importing the template engine.
    from modelcheck.reports.html import fill
    from modelcheck.reports.html.tables import Column, Row, Table

    def table(cells: Cells) -> Table:
        (first, *others), *rows = cells
        columns = [Column(first, "code"), *(Column(heading, "text") for heading in others)]
        return Table(columns, list(map(Row, rows)))

    helpers = {"cards": cards, "tally": tally, "table_of": table}
    return fill(template, "modelcheck.explain", report=report, suites=suites, **helpers)


def json(report: RunReport, suites: Suites) -> str:
    """For programs."""
    return dumps(to_dict(report, suites), indent=2, allow_nan=False) + "\n"


def to_dict(report: RunReport, suites: Suites) -> dict[str, Any]:
    """The JSON form, as plain lists and dicts."""
    return {
        "format": FORMAT,
        "passed": report.passed,
        "version": __version__,
        "time": report.time.astimezone(UTC).isoformat(timespec="seconds"),
        "suites": [
            {
                "name": suite.report.name,
                "passed": suite.report.passed,
                "error": suite.report.error,
                "misses": [_miss(miss) for miss in suite.misses],
                "left_out": suite.left_out,
            }
            for suite in suites
        ],
    }


def _miss(miss: Miss) -> dict[str, Any]:
    shared = ("rule", "line", "severity", "status", "value", "rows", "reason", "compared_to")
    return {
        **{key: getattr(miss.result, key) for key in shared},
        "slice": dict(miss.result.slice),
        "note": miss.note,
        "measured": miss.measured,
        "columns": list(miss.columns),
        "slices": [asdict(found) for found in miss.slices],
        "id_column": miss.id_column,
        "worst_rows": [asdict(row) for row in miss.worst_rows],
    }
