"""The report for Prometheus' textfile collector.

Of two files that hold the same series, the collector keeps one and says nothing. So every series
has the labels `suite` and `report`, the file's name, and several jobs can share a folder.
"""

from collections.abc import Iterator
from math import nan

from modelcheck.reports import wording
from modelcheck.reports.run import RunReport
from modelcheck.results import Result, RuleReport, SuiteReport
from modelcheck.version import __version__

GAUGES = {
    "passed": "1 if the gate is open.",
    "error": "1 if the rule file, or one of its rules, could not be checked.",
    "run_timestamp_seconds": "When the run took place.",
    "info": "What was checked, in the labels.",
    "source_rows": "The rows that were read from a source.",
    "rule_passed": "1 if no result of the rule closes the gate.",
    "status": "1, with the status and severity of a result in the labels.",
    "value": "The value of a rule's metric in a slice, or NaN if it is undefined.",
    "estimated": "1 for a rule whose values are estimates from the scores.",
    "measured": "Beside an estimate, the value on the rows that have a target.",
    "limit": "What the value is compared with.",
    "rows": "The rows that the value rests on.",
}
Sample = tuple[str, str, float]  # gauge, labels, value


def render(report: RunReport, file_name: str = "") -> str:
    lines = {
        gauge: [f"# HELP modelcheck_{gauge} {meaning}\n# TYPE modelcheck_{gauge} gauge\n"]
        for gauge, meaning in GAUGES.items()
    }
    suites = report.suites or (SuiteReport("", error="Nothing was checked."),)
    for name, suite in zip(wording.suite_keys(suites), suites, strict=True):
        shared = _labels(suite=name) + _if_any("report", file_name)
        for gauge, labels, value in _suite(suite, shared, report.time.timestamp()):
            number = "NaN" if value != value else value
            lines[gauge].append(f"modelcheck_{gauge}{{{labels}}} {number}\n")
    return "".join(line for family in lines.values() if len(family) > 1 for line in family)


def _suite(report: SuiteReport, labels: str, time: float) -> Iterator[Sample]:
    yield "passed", labels, int(report.passed)
    yield "error", labels, int(report.error is not None)
    yield "run_timestamp_seconds", labels, int(time)
    facts = dict(wording.what_was_checked(report))
    info = _labels(
        version=__version__,
        file=facts.get("rule file", ""),
        sha256=facts.get("sha256", ""),
        positive=facts.get("positive label", ""),
    )
    yield "info", f"{labels},{info}{_if_any('owner', facts.get('owner'))}", 1
    for origin in report.origins:
        source = _labels(role=origin.role, source=wording.one_line(origin.name))
        yield "source_rows", f"{labels},{source}", origin.rows
    for key, rule in zip(wording.rule_keys(report), report.rules, strict=True):
        yield from _rule(rule, f"{labels},{_labels(rule=key)}", wording.owner(rule.rule, report))


def _rule(report: RuleReport, labels: str, owner: str | None) -> Iterator[Sample]:
    yield "rule_passed", labels + _if_any("owner", owner), int(report.passed)
    if report.rule.check.estimated:
        yield "estimated", labels, 1
    operators = wording.distinct(limit.operator for limit in report.rule.check.limits)
    slices = wording.distinct(map(_slice, report.results))
    for name, result in zip(slices, report.results, strict=True):
        own = f"{labels},{_labels(slice=name)}"
        yield "status", f'{own},status="{result.status}",severity="{result.severity}"', 1
        yield "value", own, nan if result.value is None else result.value
        yield "rows", own, result.rows
        if result.measured is not None:
            yield "measured", own, result.measured
        for operator, limit in zip(operators, result.limits, strict=False):
            if limit is not None:
                yield "limit", f'{own},operator="{operator}"', limit


def _slice(result: Result) -> str:
    pairs = [f"{column}={value or ''}" for column, value in result.slice.items()]
    return wording.clipped(", ".join(pairs), 500)


def _labels(**labels: str) -> str:
    return ",".join([f'{name}="{_escaped(value)}"' for name, value in labels.items()])


def _if_any(name: str, value: str | None) -> str:
    return f",{_labels(**{name: wording.one_line(value)})}" if value else ""


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
