"""Data frames: the results, with the same columns whatever the rules are, and the failing rows."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl

from modelcheck.reports.run import RunReport
from modelcheck.reports.wording import owner, suite_keys

RULES, SUITE = "modelcheck_rules", "modelcheck_suite"  # columns of the failing rows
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


def failing_rows(report: RunReport) -> Iterator[pl.DataFrame]:
    """The rows at fault in every suite, in frames of one schema. The first frame has no rows.

    With several suites, a column says whose each row is, and one that a table lacks is null.
    """
    streams = []
    for key, suite in zip(suite_keys(report.suites), report.suites, strict=True):
        frames = iter(suite.failing_rows())
        if (first := next(frames, None)) is not None:
            streams.append((key, first.schema, chain([first], frames)))
    schema = _common_schema([schema for _, schema, _ in streams])
    if several := len(report.suites) > 1:
        schema[SUITE] = pl.String()
    yield pl.DataFrame(schema=schema)
    for key, _, frames in streams:
        for frame in frames:
            frame = frame.with_columns(pl.lit(key).alias(SUITE)) if several else frame
            yield pl.DataFrame([_column(frame, name, type) for name, type in schema.items()])


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text. Lists and structs become JSON, and bytes become hexadecimal."""
    if column.dtype.is_nested():
        cells = (
            cell if cell is None else json.dumps(cell, default=str, ensure_ascii=False)
            for cell in column.to_list()
        )
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)


def _common_schema(schemas: Sequence[pl.Schema]) -> dict[str, pl.DataType]:
    """A column whose type differs between the tables becomes text, which loses nothing."""
    common: dict[str, pl.DataType] = {}
    for schema in schemas:
        for name, type in schema.items():
            common[name] = type if common.get(name, type) == type else pl.String()
    common[RULES] = common.pop(RULES, pl.String())
    return common


def _column(frame: pl.DataFrame, name: str, type: pl.DataType) -> pl.Series:
    column = frame.get_column(name, default=None)
    if column is None:
        return pl.Series(name, dtype=type).clear(frame.height)
    return column if column.dtype == type else as_text(column)
