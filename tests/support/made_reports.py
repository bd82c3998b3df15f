"""Reports put together by hand, for the tests of the formats and the history."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from modelcheck.metrics.declaration import Metric
from modelcheck.report import Report
from modelcheck.results import Result, RuleReport, SuiteReport
from modelcheck.rules.suite import Check, Limit, Rule, Suite
from modelcheck.tables.table import Origin

TIME = datetime(2027, 1, 4, 6, 30, tzinfo=UTC)
SHA256 = "ab12" * 16
RECALL = Metric(
    "recall",
    "Of the positive rows, the share found.",
    "tp / (tp + fn)",
    tally=None,
    formula=max,
    better="higher",
    family="Labels",
    bounds=(0, 1),
    unit="share",
    per_label=True,
)
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "a|b",
    "]]>",
    "@octocat #12 :smile: www.example.com",
    "`` [link](x) *bold* `",
    "back\\slash\\",
    "two\nlines\r",
    "\x1b[2J\x00\x07\x9b\u202e\uffff",
    "{{ 7 * 7 }}",
    "x" * 100_000,
]


def result(value, limit=0.6, slice=None, **fields):
    status = "inconclusive" if value is None else "pass" if value >= limit else "fail"
    plain = Result(f"recall >= {limit}", 8, slice or {}, "error", status, value, 812, 97)
    return plain._replace(**{"limits": (limit,), **fields})


def rule(*results, notes=(), check=None, **options):
    check = check or Check(results[0].rule, RECALL, (Limit(">=", results[0].limits[0]),))
    return RuleReport(Rule(check, "fraud.modelcheck.yaml:8", 8, **options), results, notes)


def by_country(values, **options):
    results = (result(value, slice={"country": name}) for name, value in values.items())
    return rule(*results, by=("country",), **options)


def suite(*rules, name="fraud", **fields):
    read = Suite(name, tuple(r.rule for r in rules), Path("fraud.modelcheck.yaml"), SHA256)
    origins = (Origin("data", "scores.parquet", 12_345),)
    error = "\n".join(r.error for r in rules if r.error) or None
    return SuiteReport(name, read, error, rules, origins, **{"positive": "fraud", **fields})


def broken(message="t.csv: there is no column 'y_pred'.", name="churn"):
    return SuiteReport(name, error=message)


def report(*suites, time=TIME):
    return Report(suites, time)


def unchecked(message="t.csv: there is no column 'y_score'.", limit=0.8, **options):
    """A rule that could not be checked."""
    severity = options.get("severity", "error")
    only = result(None, limit, reason=message, rows=0, support=0, severity=severity)
    return replace(rule(only, **options), error=message)


def with_keys(made, **keys):
    """The suite's report, as if its rule file had these keys."""
    return replace(made, suite=replace(made.suite, **keys))
