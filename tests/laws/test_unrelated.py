"""Adding an unrelated column or rule never changes a value."""

import os
from random import Random

import polars as pl
import pytest
from catalogue import KINDS
from pytest import approx
from scenarios import scenario

SEEDS = int(os.environ.get("LAW_SEEDS", "4"))
COLUMNS = {  # each repeats its cells
    "price_de": ["1,5", "2,25", "1.234,5"],
    "remark": ["NA", "none", "-", 'say "no", twice', None],
    "void": [None],
    "y_true_2": ["yes", "no", "maybe"],
    "y_score_pct": [50.0, 99.0, float("nan")],
    "zip": ["007", "1e3", "12"],
    "shipped": ["25/03/2027", "01/02/2027"],
}
RULES = [
    "rows >= 1",
    "mean(absent) > 0",
    "mean(remark) > 0",
    "mean(price_de) > 0",
    "missing_rate(void) <= 1%",
    "duplicate_rate(zip, remark) <= 0",
    "share(y_score_pct > 60) > 0.5",
    "age(shipped) <= 1d",
    {"check": "rows >= 1", "by": "remark", "last": "2d"},
    {"check": "rows >= usual", "by": "group", "last": "7d"},
    {"check": "rows >= 1", "every": "day", "where": "zip = '007'"},
    {"check": "missing_rate(each) <= 0", "for_each": ["*"]},
    {"check": "accuracy >= 0.5", "columns": {"target": "y_true_2", "prediction": "remark"}},
    {"check": "accuracy >= 0.5", "columns": {"prediction": "y_true_2"}},
    {"check": "recall >= 0.5", "columns": {"score": "y_score_pct"}, "cutoff": 60},
    {"check": "mae <= 1", "by": "zip"},
    {"check": "rows >= 1", "where": "none"},
]
CONTRACT = {"zip": {"type": "integer", "unique": True}, "remark": {"values": ["NA"]}, "lost": {}}


def figures(reports):
    """All that some rules say, flat, so that `approx` can compare it."""
    return {
        (number, *result.slice.values(), place): figure
        for number, report in enumerate(reports)
        for result in report.results
        for place, figure in enumerate(
            [
                *(result.status, result.value, result.rows, result.support, result.compared_to),
                *(result.interval or ()),
            ]
        )
    }


def widened(table, random):
    added = [pl.Series(name, (cells * len(table))[: len(table)]) for name, cells in COLUMNS.items()]
    table = table.with_columns(added).with_columns(pl.col("void").cast(pl.String))
    return table.select(random.sample(table.columns, table.width))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_other_columns_and_rules_change_nothing(kind, seed, tmp_path):
    case, random = scenario(kind, seed + 10_000, tmp_path), Random(seed)
    rules = case.plain_rules()
    own = rules[: len(rules) // 2 + 1]
    alone = case.run(own)
    assert alone
    assert not any(report.error for report in alone)

    wide = case.with_tables(**{role: widened(t, random) for role, t in case.tables.items()})
    assert figures(wide.run(own)) == approx(figures(alone)), case.format

    others = [*rules[len(own) :], *random.sample(RULES, 5)]
    if "where" not in case.keys:  # there is nothing to turn off
        others = [rule for rule in others if "'none'" not in str(rule)]
    contract = CONTRACT if random.random() < 0.5 else None
    together = wide.run([*others, *own], contract=contract)
    together = [report for report in together if not report.rule.clause][len(others) :]
    assert figures(together) == approx(figures(alone)), (case.format, others, contract)
