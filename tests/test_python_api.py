"""`evaluate` and `assert_passes`."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from command_line import cli, folder  # noqa: F401

import modelcheck
from modelcheck import ModelcheckError, assert_passes, evaluate

ARRAYS = {"y_true": np.array([1, 1, 0]), "y_pred": [1, 0, 0]}


def test_the_same_results_as_the_command_line():
    printed = cli("check", "miss.yaml", "--format", "json").results
    assert evaluate("miss.yaml").to_dict()["suites"][0]["results"] == printed


@pytest.mark.parametrize(
    ("rules", "checks"),
    [
        ("recall >= 0.5", ["recall >= 0.5"]),
        ({"check": "f1 > 0"}, ["f1 > 0"]),
        (("f1 > 0", {"check": "fp < 1", "severity": "warn"}), ["f1 > 0", "fp < 1"]),
        ({"rules": ["f1 > 0"], "name": "whole"}, ["f1 > 0"]),
        (Path("good.yaml"), ["precision >= 0.7"]),
        (["good.yaml", "f1 > 0"], ["precision >= 0.7", "f1 > 0"]),
    ],
)
def test_ways_to_give_rules(rules, checks):
    report = evaluate(rules, data=ARRAYS)
    assert [(result.rule, result.rows) for result in report.results] == [(c, 3) for c in checks]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(ARRAYS),
        pl.LazyFrame(ARRAYS),
        Path("t.csv"),
        {"path": "t.csv", "reader": "pandas"},
    ],
)
def test_ways_to_give_data(data):
    assert evaluate("0.5 <= recall <= 0.6", data=data)


def test_python_values_mean_what_their_text_would():
    rule = {
        "check": "recall >= 0.9",
        "by": pd.Index(["g"]),
        "last": timedelta(days=7),
        "skip_below": np.int64(1),
        "confidence": None,
        "waive": [{"until": date(2027, 1, 5), "reason": "new", "slice": {"g": 7}}],
    }
    report = evaluate(
        [rule],
        data={
            "y_true": [True] * 2,
            "y_score": [0.7, 0.1],
            "g": [7, 7],
            "t": [date(2027, 1, 1)] * 2,
        },
        columns={"time": "t"},
        positive=np.True_,
        cutoff=np.float32(0.7),
        confidence=0.95,
        now=datetime(2027, 1, 5, tzinfo=UTC),
    )
    [result] = report.results
    assert (result.value, result.status, result.severity) == (0.5, "fail", "warn")
    assert report.suites[0].suite.rules[0].cutoff == 0.7
    assert report.time == datetime(2027, 1, 5, tzinfo=UTC)


OLD = {"id": [2, 1], "y_pred": [4.0, 3.0]}


@pytest.mark.parametrize("baseline", [OLD, pl.DataFrame(OLD), {"data": pd.DataFrame(OLD)}])
def test_a_table_alone_is_a_baseline(baseline):
    data = {"id": [1, 2], "y_true": [1.0, 2.0], "y_pred": [2.0, 3.0]}
    [result] = evaluate(
        "mae < baseline", data=data, baseline=baseline, columns={"id": "id"}
    ).results
    assert (result.value, result.compared_to) == (1, 2)


@pytest.mark.parametrize(
    ("rules", "keys", "says"),
    [
        ([], {}, "empty list"),
        (None, {}, "no value"),
        ("absent.yaml", {}, "cannot read the rule file"),
        ("precision", {}, "does not compare"),
        (["f1 > 0", {"check": "f1 > 0", "bye": "g"}], {}, r"rules\[1\]\['bye'\]: unknown key"),
        ("f1 > 0", {"postive": 1}, "Did you mean 'positive'"),
        ("f1 > 0", {"data": None}, "no table"),
        ("f1 > 0", {"cutoff": float("nan")}, "finite"),
        ("f1 > 0", {"now": 5}, "ISO 8601"),
        ("roc_auc > 0", {}, "y_score"),
    ],
)
def test_what_exits_2_raises(rules, keys, says):
    with pytest.raises(ModelcheckError, match=says):
        evaluate(rules, **{"data": ARRAYS} | keys)


def test_assert_passes_shows_each_miss_and_only_those():
    assert assert_passes("good.yaml").passed
    with pytest.raises(AssertionError) as failure:
        assert_passes(["precision >= 0.7", "recall >= 0.7", "fp == 0"], data="t.csv")
    message = str(failure.value)
    assert ("recall" in message, "fp ==" in message, "precision" in message) == (True, True, False)
    assert [entry.path.name for entry in failure.traceback.filter(failure)] == [Path(__file__).name]


def test_every_public_name_loads():
    assert all(getattr(modelcheck, name) is not None for name in modelcheck.__all__)
    assert not hasattr(modelcheck, "evaluat")
