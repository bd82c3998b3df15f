"""An explanation as text, Markdown, HTML and JSON. The first three show the same `Card`s."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC
from json import dumps
from textwrap import indent
from typing import Any, NamedTuple

from modelcheck.errors import counted
from modelcheck.explain.findings import Miss, Slice, SuiteFindings
from modelcheck.reports import summary, wording
from modelcheck.reports.figures import number
from modelcheck.reports.markdown import code as code
from modelcheck.reports.run import RunReport
from modelcheck.reports.wording import one_line
from modelcheck.version import __version__

FORMAT = 1
Suites = Sequence[SuiteFindings]
Table = list[list[str]]  # the first row is the headings


class Card(NamedTuple):
    """One miss in words. Users' text in it is printable, but not yet escaped."""

    outcome: str
    title: str
    place: str
    lines: list[str]
    slices: Table
    worst: Table


def card(miss: Miss) -> Card:
    result, rule = miss.result, miss.rule
    title = ", in ".join(filter(None, [wording.title(rule), wording.slice_name(result.slice)]))
    lines = [wording.finding(result, rule), *wording.remarks(result), one_line(miss.note or "")]
    if miss.measured and not miss.columns:
        lines.append("The table has no other column to slice by, so nothing stands out.")
    elif miss.measured and not miss.slices:
        lines.append(f"Searched {counted(len(miss.columns), 'column')}, and nothing stands out.")
    slices = [["where", "rows", one_line(miss.measured or ""), "without it"]]
    slices += [_slice(one, miss.rows) for one in miss.slices]
    worst = [
        [wording.slice_value(cell) for cell in (row.id, *row.values.values())]
        for row in miss.worst_rows
    ]
    if worst:
        worst.insert(
            0, [one_line(n or "", 60) for n in (miss.id_column, *miss.worst_rows[0].values)]
        )
    return Card(
        summary.outcome(result),
        title,
        one_line(rule.place),
        list(filter(None, lines)),
        slices if miss.slices else [],
        worst,
    )


def _slice(one: Slice, rows: int) -> list[str]:
    def figure(value: float | None, baseline: float | None) -> str:
        against = "" if baseline is None else f" (baseline {number(baseline)})"
        return ("undefined" if value is None else number(value)) + against

    return [
        one_line(one.where, 5000),
        f"{one.rows:,} ({100 * one.rows / rows:.3g}%)",
        figure(one.value, one.baseline),
        figure(one.value_without, one.baseline_without)
        + ", meets the limit" * bool(one.meets_limit_without),
    ]


def tally(suites: Suites) -> str:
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
    def aligned(table: Table) -> Iterator[str]:
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)

    blocks = []
    for suite in suites:
        name, verdict = one_line(suite.report.name), wording.verdict([suite.report])
        blocks.append(f"{verdict}  {name}: {tally([suite])}")
        if suite.report.error is not None:
            blocks.append(indent(wording.error(suite.report), "  "))
        for one in map(card, suite.misses):
            lines = [*one.lines]
            lines += ["", *aligned(one.slices)] if one.slices else []
            lines += ["", "The worst:", *aligned(one.worst)] if one.worst else []
            head = f"{one.outcome.upper()}  {one.title}  ({one.place})"
            blocks.append(f"{head}\n{indent(chr(10).join(lines), ' ' * 6)}")
    return "\n\n".join([*blocks, wording.signature(report.time)]) + "\n"


def markdown(report: RunReport, suites: Suites) -> str:
    def table(rows: Table) -> str:
        head, *body = (f"| {' | '.join(map(code, row))} |" for row in rows)
        return "\n".join([head, "|---" * len(rows[0]) + "|", *body])

    blocks = [f"## {wording.headline(report.suites)}"]
    for suite in suites:
        blocks.append(f"{code(suite.report.name)}: {tally([suite])}")
        blocks += [f"> {code(line)}" for line in wording.error(suite.report).splitlines()]
        for one in map(card, suite.misses):
            blocks += [f"### {one.outcome}: {code(one.title)}", *map(code, one.lines)]
            blocks += [table(one.slices)] if one.slices else []
            if one.worst:
                blocks += ["<details><summary>The worst</summary>", table(one.worst), "</details>"]
    return "\n\n".join([*blocks, f"<sub>{wording.signature(report.time)}</sub>"]) + "\n"


def html(report: RunReport, suites: Suites, template: str = "explanation.html") -> str:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    packages = ("modelcheck.explain", "modelcheck.reports.html")  # the second has the styles
    loader = ChoiceLoader([PackageLoader(package) for package in packages])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(template).render(
        report=report, suites=suites, wording=wording, card=card, tally=tally
    )


def json(report: RunReport, suites: Suites) -> str:
    return dumps(to_dict(report, suites), indent=2, allow_nan=False) + "\n"


def to_dict(report: RunReport, suites: Suites) -> dict[str, Any]:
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
        "slices": [asdict(one) for one in miss.slices],
        "id_column": miss.id_column,
        "worst_rows": [asdict(row) for row in miss.worst_rows],
    }
