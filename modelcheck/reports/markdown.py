"""The report for a pull request comment or a job summary: misses first, the rest folded."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate

from modelcheck.reports import summary, wording
from modelcheck.reports.figures import figures
from modelcheck.reports.run import RunReport
from modelcheck.results import Result, RowSample, RuleReport, SuiteReport
from modelcheck.rules.suite import Rule

MOST_BYTES = 65_000  # GitHub takes a comment of 65,536 characters
MOST_MISSES = (25, 5, 1)  # of one rule: the first of these with which the report fits
MARKS = {"pass": "✅", "passed": "✅", "warn": "⚠️", "inconclusive": "❔"}
TABLE = ["| | Rule | Slice | Value | Needs | Rows | Notes |", "|---|---|---|--:|---|--:|---|"]
END_FOLD = "</details>"
UNSAFE_IN_BACKTICKS = re.compile(r"[`|\\@\[\]]|<[^ =]")
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def render(report: RunReport) -> str:
    for most in MOST_MISSES:
        lines = list(_lines(report, most))
        fitting = bisect(list(accumulate(len(line.encode()) + 1 for line in lines)), MOST_BYTES)
        if fitting == len(lines):
            break
    else:
        lines, rest = lines[:fitting], lines[fitting:]
        folds = [line for line in lines if line.startswith(("<details>", END_FOLD))]
        lines += ["", END_FOLD * (len(folds) % 2), ""]
        lines.append(f"**{len(rest):,} more lines were left out.** The JSON report has everything.")
    return "\n".join([*lines, "", f"<sub>{wording.signature(report.time)}</sub>", ""])


def _lines(report: RunReport, most: int) -> Iterator[str]:
    yield f"## {_mark(wording.verdict(report.suites))} {wording.headline(report.suites)}"
    suites = summary.closed_first(report.suites)
    for suite in suites:
        yield from _misses(suite, most)
    for suite in suites:
        yield from _folded(suite)


def _misses(suite: SuiteReport, most: int) -> Iterator[str]:
    yield ""
    yield f"{_mark(wording.verdict([suite]))} {code(suite.name)}: {wording.tally([suite])}"
    if wording.has_own_error(suite):
        yield ""
        yield from (f"> {code(line)}  " for line in wording.error(suite).splitlines())
    rules = [r for r in summary.misses_first(suite.rules) if summary.rule_outcome(r) != "pass"]
    if rules:
        yield from ["", *TABLE]
    for report in rules:
        missed = [result for result in report.results if result.missed]
        rule = f"{code(wording.title(report.rule))}<br>{code(report.rule.place)}"
        notes = [*report.notes, *wording.own_owner(report.rule, suite)]
        for result in summary.worst(missed, report.rule, most):
            yield _row(result, report.rule, rule, notes)
            rule, notes = "", []
        if len(missed) > most:
            yield _cells("", "", f"*{len(missed) - most:,} more misses left out*", "", "", "", "")
    for report in rules:
        if report.failing_rows:
            yield from _failing_rows(report.rule, report.failing_rows)


def _failing_rows(rule: Rule, sample: RowSample) -> Iterator[str]:
    head, *rows = (_cells(*map(code, row)) for row in wording.row_table(sample))
    about = f"{_tagged(wording.title(rule))}: the first rows at fault"
    yield from ["", f"<details><summary>{about}</summary>", ""]
    yield from [head, "|---" * len(sample.columns) + "|", *rows, "", END_FOLD]


def _folded(suite: SuiteReport) -> Iterator[str]:
    passed = [rule for rule in suite.rules if summary.rule_outcome(rule) == "pass"]
    facts = wording.what_was_checked(suite)
    if not passed and not facts:
        return
    about = "what passed, and what was checked" if passed else "what was checked"
    yield from ["", f"<details><summary>{_tagged(suite.name)}: {about}</summary>", ""]
    if passed:
        yield from [*TABLE, *map(_closest_pass, passed), ""]
    yield from (f"- {name}: {code(value)}" for name, value in facts)
    yield from ["", END_FOLD]


def _closest_pass(report: RuleReport) -> str:
    rule = code(wording.title(report.rule))
    if summary.is_sliced(report):
        rule += f"<br>{wording.slice_counts(report)}, the closest:"
    [closest] = summary.worst(report.results, report.rule, 1)
    return _row(closest, report.rule, rule, list(report.notes))


def _row(result: Result, rule: Rule, title: str, notes: list[str]) -> str:
    shown, outcome = figures(result, rule), summary.outcome(result)
    remarks = [*wording.asides(result, rule), *map(code, [*wording.remarks(result), *notes])]
    return _cells(
        f"{_mark(outcome)}&nbsp;{outcome}",
        title,
        code(wording.slice_name(result.slice)),
        f"**{shown.value}**" + (shown.interval and f"<br>{shown.interval}"),
        shown.limit,
        f"{result.rows:,}",
        "<br>".join(filter(None, remarks)),
    )


def _cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _mark(word: str) -> str:
    return MARKS.get(word.lower(), "❌")


def code(text: str) -> str:
    """Users' text, as code: there a host turns no @name, #12 or address into a link."""
    line = wording.one_line(text, 1000).strip()
    return _tagged(line) if UNSAFE_IN_BACKTICKS.search(line) else line and f"`{line}`"


def _tagged(text: str) -> str:
    line = wording.one_line(text, 1000)
    return f"<code>{PUNCTUATION.sub(lambda mark: f'&#{ord(mark[0])};', line)}</code>"
