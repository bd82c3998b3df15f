"""The report for a terminal or a log: the verdict, each miss, then what was checked."""

import shlex
from collections.abc import Iterator
from textwrap import indent

import click

from modelcheck.errors import counted
from modelcheck.reports import summary, wording
from modelcheck.reports.run import RunReport
from modelcheck.reports.wording import one_line, printable
from modelcheck.results import Confusion, Result, RuleReport, SuiteReport
from modelcheck.rules.suite import Rule

__all__ = ["misses", "printable", "render"]

MOST_MISSES = 10  # of one rule
MOST_LABELS = 12  # a larger confusion matrix does not fit a terminal
COLORS = {"PASSED": "green", "pass": "green", "WARN": "yellow", "INCONCLUSIVE": "magenta"}
INDENT = " " * 6


def render(report: RunReport, color: bool = False) -> str:
    blocks = [block for suite in summary.closed_first(report.suites) for block in _suite(suite)]
    if len(report.suites) != 1:
        blocks.insert(0, f"{_mark(wording.verdict(report.suites))}  {wording.tally(report.suites)}")
    footer = [*_hint(report), click.style(wording.signature(report.time), dim=True)]
    text = "\n\n".join([*blocks, "\n".join(footer)]) + "\n"
    return text if color else click.unstyle(text)


def misses(rule_report: RuleReport, suite_report: SuiteReport) -> str:
    """One rule's misses, as a short message for a test that fails."""
    lines = list(_rule(rule_report))
    if owner := wording.owner(rule_report.rule, suite_report):
        lines.append(f"{INDENT}owner: {one_line(owner)}")
    if suite_report.positive is not None and rule_report.rule.check.metric.per_label:
        lines.append(f"{INDENT}positive label: {one_line(suite_report.positive)}")
    return click.unstyle("\n".join(lines))


def _suite(suite: SuiteReport) -> Iterator[str]:
    head = f"{_mark(wording.verdict([suite]))}  {one_line(suite.name)}: {wording.tally([suite])}"
    if suite.suite and suite.suite.description:
        head += "\n" + wording.prose(suite.suite.description)
    yield head
    if wording.has_own_error(suite):
        yield indent(wording.error(suite), "  ")
    lines: list[str] = []
    for report in summary.misses_first(suite.rules):
        lines += _rule(report)
        if summary.rule_outcome(report) != "pass":
            lines += (INDENT + remark for remark in wording.own_owner(report.rule, suite))
    if lines:
        yield "\n".join(lines)
    if suite.confusion:
        yield "\n".join(_confusion(suite.confusion))
    if facts := wording.what_was_checked(suite):
        yield "\n".join(click.style(f"{name}: {value}", dim=True) for name, value in facts)


def _rule(report: RuleReport) -> Iterator[str]:
    rule, first, outcome = report.rule, report.results[0], summary.rule_outcome(report)
    brief = wording.in_brief(report)
    if outcome == "pass":
        yield f"{_mark(outcome)}  {wording.title(rule)}: {brief}"
    else:
        place = click.style(f"({one_line(rule.place)})", dim=True)
        word = outcome.upper() if report.error is None else "ERROR"
        yield f"{_mark(word)}  {wording.title(rule)}  {place}"
        if rule.description:
            yield INDENT + wording.prose(rule.description)
        yield INDENT + brief
    if report.error is not None:
        yield indent(wording.clipped(report.error, 4000), INDENT)
    elif summary.is_sliced(report):
        yield from (INDENT + line for line in _slices(report))
    else:
        yield from (INDENT + remark for remark in wording.remarks(first))
    yield from (INDENT + one_line(note) for note in report.notes)
    if report.failing_rows:
        yield f"{INDENT}The first rows at fault:"
        yield from (INDENT + line for line in _aligned(wording.row_table(report.failing_rows)))


def _slices(report: RuleReport) -> Iterator[str]:
    missed = [result for result in report.results if result.missed]
    for result in summary.worst(missed, report.rule, MOST_MISSES):
        yield from _slice(result, report.rule)
    if len(missed) > MOST_MISSES:
        yield f"... and {len(missed) - MOST_MISSES:,} more, which the JSON report lists"


def _slice(result: Result, rule: Rule) -> Iterator[str]:
    name = one_line(wording.slice_name(result.slice)) or "all slices"
    yield f"{_mark(summary.outcome(result).upper())}  {name}: {wording.finding(result, rule)}"
    yield from (INDENT + remark for remark in wording.remarks(result))


def _confusion(confusion: Confusion) -> Iterator[str]:
    caption = f", {one_line(confusion.caption)}" if confusion.caption else ""
    labels = [one_line(label, 20) for label in confusion.labels]
    if len(labels) > MOST_LABELS:
        yield f"Commonest mistakes among {len(labels):,} labels (true -> predicted){caption}"
        for rows, true, predicted in summary.commonest_mistakes(confusion, MOST_MISSES):
            yield f"  {labels[true]} -> {labels[predicted]}: {counted(rows, 'row')}"
        return
    yield f"Confusion matrix (true label down, predicted across){caption}"
    table = [["", *labels]]
    for label, row in zip(labels, confusion.counts, strict=True):
        table.append([label, *(f"{count:,}" for count in row)])
    yield from _aligned(table)


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        yield "".join(cell.rjust(width + 2) for cell, width in zip(cells, widths, strict=True))


def _hint(report: RunReport) -> Iterator[str]:
    failed = [
        suite.suite
        for suite in report.suites
        if any(rule.error is None and not rule.passed for rule in suite.rules)
    ]
    if failed:
        files = [shlex.quote(str(suite.file)) for suite in failed if suite and suite.file]
        which = f" {one_line(files[0])}" if files else ", or report.explain() in Python"
        yield f"To find the slices behind a miss: modelcheck explain{which}"


def _mark(word: str) -> str:
    return click.style(word, fg=COLORS.get(word, "red"), bold=word.isupper())
