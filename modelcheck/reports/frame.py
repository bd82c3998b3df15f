"""The results as a data frame, with the same columns and types whatever the rules are."""

import polars as pl

from modelcheck.reports.run import RunReport
from modelcheck.reports.wording import owner

SCHEMA = {
    "suite": pl.String,
    "name": pl.String,
    "rule": pl.String,
    "line": pl.Int64,
    "slice": pl.String,
    "severity": pl.String,
    "status": pl.String,
    "value": pl.Float64,
    "rows": pl.Int64,
    "support": pl.Int64,
    "reason": pl.String,
    "interval_low": pl.Float64,
    "interval_high": pl.Float64,
    "compared_to": pl.Float64,
    "difference_low": pl.Float64,
    "difference_high": pl.Float64,
    "note": pl.String,
    "estimated": pl.Boolean,
    "measured": pl.Float64,
    "owner": pl.String,
}


def to_polars(report: RunReport) -> pl.DataFrame:
    rows = [
        (
            suite.name,
            rule.rule.name,
            result.rule,
            result.line,
            ", ".join(f"{key}={value or ''}" for key, value in result.slice.items()),
            result.severity,
            result.status,
            result.value,
            result.rows,
            result.support,
            result.reason,
            *(result.interval or (None, None)),
            result.compared_to,
            *(result.difference_interval or (None, None)),
            result.note,
            rule.rule.check.estimated,
            result.measured,
            owner(rule.rule, suite),
        )
        for suite in report.suites
        for rule in suite.rules
        for result in rule.results
    ]
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")
