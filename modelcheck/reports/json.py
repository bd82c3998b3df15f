"""The report for programs: every result, with all its digits."""

import json
from datetime import UTC
from typing import Any

from modelcheck.reports.run import RunReport
from modelcheck.reports.summary import rule_outcome
from modelcheck.reports.wording import owner, rule_file
from modelcheck.results import Result, RuleReport, SuiteReport
from modelcheck.version import __version__

FORMAT = 1
MOST_INDENTED = 2000  # results: indenting is slow, and nobody reads more by eye


def render(report: RunReport) -> str:
    indent = 2 if len(report.results) <= MOST_INDENTED else None
    return json.dumps(to_dict(report), indent=indent, allow_nan=False, check_circular=False) + "\n"


def to_dict(report: RunReport) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "passed": report.passed,
        "version": __version__,
        "time": report.time.astimezone(UTC).isoformat(timespec="seconds"),
        "suites": [_suite(suite) for suite in report.suites],
    }


def _suite(report: SuiteReport) -> dict[str, Any]:
    suite, confusion = report.suite, report.confusion
    return {
        "name": report.name,
        "passed": report.passed,
        "error": report.error,
        "description": suite and suite.description,
        "file": suite and suite.file and str(suite.file),
        "sha256": suite and suite.sha256,
        "extends": [
            {"file": str(file), "sha256": sha256}
            for file, sha256 in (suite.extended if suite else ())
        ],
        "owner": suite and suite.owner,
        "sources": [
            {"role": o.role, "name": o.name, "rows": o.rows, "notes": list(o.notes)}
            for o in report.origins
        ],
        "positive": report.positive,
        "confusion": confusion
        and {
            "labels": list(confusion.labels),
            "counts": [list(map(int, row)) for row in confusion.counts],
            "caption": confusion.caption,
        },
        "rules": [_rule(rule, report) for rule in report.rules],
        "results": [
            _result(result, rule, index)
            for index, rule in enumerate(report.rules)
            for result in rule.results
        ],
    }


def _rule(report: RuleReport, suite: SuiteReport) -> dict[str, Any]:
    rule, sample = report.rule, report.failing_rows
    return {
        "rule": rule.check.text,
        "file": rule_file(rule),
        "line": rule.line,
        "name": rule.name,
        "description": rule.description,
        "owner": owner(rule, suite),
        "where": rule.where,
        "passed": report.passed,
        "outcome": rule_outcome(report),
        "notes": list(report.notes),
        "error": report.error,
        "failing_rows": sample and [dict(zip(sample.columns, r, strict=True)) for r in sample.rows],
    }


def _result(result: Result, report: RuleReport, rule_index: int) -> dict[str, Any]:
    return {
        "rule": result.rule,
        "line": result.line,
        "slice": dict(result.slice),
        "severity": result.severity,
        "status": result.status,
        "value": result.value,
        "rows": result.rows,
        "support": result.support,
        "reason": result.reason,
        "interval": result.interval and list(result.interval),
        "compared_to": result.compared_to,
        "difference_interval": result.difference_interval and list(result.difference_interval),
        "limits": list(result.limits),
        "note": result.note,
        "estimated": report.rule.check.estimated,
        "measured": result.measured,
        "rule_index": rule_index,
    }
