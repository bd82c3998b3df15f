"""Any metric with any options, on tables that are tiny, constant or full of holes, gives a sound
result or a clear error."""

import json
import os
from datetime import timedelta
from math import inf
from random import Random

import polars as pl
import pytest
from catalogue import KINDS, NOW
from checking import cut_small

import modelcheck

SEEDS = int(os.environ.get("AWKWARD_SEEDS", "120"))


def awkward(kind, random):
    table = kind.table(random.randrange(99), 80)[: random.choice([1, 2, 5, 20, 80])]
    table = table.with_columns(
        at=pl.Series([NOW - timedelta(hours=random.randrange(99)) for _ in range(len(table))]),
        customer=pl.col("id") % random.choice([1, 2, 9]),
    )
    for name in random.sample(table.columns[1:], random.choice([0, 1, 1, 3])):
        column = table[name]
        odd = [None, None, column[0]]
        if column.dtype.is_float():
            odd += [0.0, 1.0, inf, 1e30, 1e-30]
        share = random.choice([0.1, 0.5, 1])
        chosen = pl.Series([random.random() < share for _ in column])
        filler = pl.lit(pl.Series([random.choice(odd)], dtype=column.dtype)).first()
        table = table.with_columns(pl.when(chosen).then(filler).otherwise(name).alias(name))
    return table


def some_rule(kind, random):
    choices = {
        "by": ["group", ["group", "customer"]],
        "every": ["day"],
        "last": ["3d"],
        "where": ["id > 3", "w > 1"],
        "skip_below": [2],
        "allow_missing": ["60%"],
        "confidence": [0.9],
    }
    rule = {name: random.choice(some) for name, some in choices.items() if random.random() < 0.4}
    forms = ["{} >= 0", "{} <= 1", "{} >= baseline", "{} <= reference * 1.1"]
    if "by" in rule or "every" in rule:
        forms += ["{} >= overall", "gap({}) >= 0", "ratio({}) <= baseline", "gap({}) <= reference"]
    metric = random.choice(kind.metrics).replace("=cat", random.choice(["=cat", "=each"]))
    return {"check": random.choice(forms).format(metric), **rule}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_results_are_sound_or_the_error_is_clear(seed, monkeypatch):
    random, kind = Random(seed), KINDS[seed % len(KINDS)]
    if random.random() < 0.2:
        cut_small(monkeypatch, 16)
    roles = {"id": "id", "time": "at", **kind.columns}
    roles |= {"weight": "w"} if kind.weighted and random.random() < 0.4 else {}
    roles |= {"cluster": "customer"} if random.random() < 0.3 else {}
    table, other, reference = (awkward(kind, random) for _ in range(3))
    baseline = {"data": other.drop("y_true", "q", "doc", "naive", "w", strict=False)}
    rules = [some_rule(kind, random) for _ in range(4)]
    try:
        report = modelcheck.evaluate(
            rules, table, columns=roles, baseline=baseline, reference=reference, now=NOW
        )
    except modelcheck.ModelcheckError as error:
        assert "unexpected" not in str(error), rules
        return
    json.dumps(report.to_dict(), allow_nan=False)
    for found in report.suites[0].rules:
        assert any(result.status != "skipped" for result in found.results)
        for result in found.results:
            assert_sound(result, found.rule)


def assert_sound(result, rule):
    check = rule.check
    if result.status in ("inconclusive", "skipped"):
        assert result.reason
        return
    assert result.value is not None
    assert (result.compared_to is None) == (check.anchor is None)
    assert result.rows or check.metric.name == "rows"
    low, high = (0, inf) if check.aggregate else check.metric.bounds
    assert low - 1e-9 <= result.value <= high + 1e-9
    if rule.confidence and check.metric.interval:
        interval = result.difference_interval if check.anchor else result.interval
        centre = result.value - (result.compared_to or 0)
        slack = 1e-9 * (1 + abs(centre))
        assert interval[0] - slack <= centre <= interval[1] + slack
        assert interval[0] < interval[1]
