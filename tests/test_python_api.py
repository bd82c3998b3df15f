"""`evaluate` and `assert_passes`."""

import doctest
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from command_line import cli, folder  # noqa: F401

import modelcheck
from modelcheck import ModelcheckError, Report, Result, assert_passes, evaluate, history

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


@pytest.mark.parametrize(
    "public",
    [evaluate, assert_passes, history.append, Report, Result, ModelcheckError],
)
def test_the_examples_in_docstrings_run(public):
    """A class's example comes first, and sets up those of its methods."""
    found = doctest.DocTestFinder().find(public)
    found[0].examples = [example for test in found for example in test.examples]
    failed, tried = doctest.DocTestRunner().run(found[0])
    assert (failed, tried > 0) == (0, True)


def test_the_reference_names_all_that_is_public():
    page = (Path(__file__).parents[1] / "docs/python-api.md").read_text("utf-8")
    members = [*modelcheck.__all__, *dir(modelcheck.Report), *modelcheck.Result._fields]
    assert [name for name in members if name[0] != "_" and f"`{name}" not in page] == []


@pytest.mark.parametrize("call", [evaluate, assert_passes])
@pytest.mark.parametrize("keys", [{"data": "absent.csv"}, {"now": "never"}])
def test_an_error_carries_a_report(call, keys):
    with pytest.raises(ModelcheckError) as raised:
        call("good.yaml", **keys)
    assert raised.value.report.errors == [str(raised.value)]


def test_metrics_are_named_for_what_was_measured():
    rules = [
        "recall >= 0.1",
        {"check": "recall >= 0.9", "severity": "warn"},
        "fbeta(0.5) > 0",
        "f1(average=macro) > 0",
        {"check": "gap(accuracy) <= 1", "by": "g"},
        {"check": "precision > 0", "by": "g", "name": "hits / alerts"},
        {"check": "rows > 0", "where": "id > 5"},
        {"check": "rows > 0", "where": "id < 5"},
        {"check": "fpr < 1", "where": "y_true = 1"},
    ]
    assert evaluate(rules, "t.csv").metrics() == pytest.approx(
        {
            "recall": 0.6,
            "fbeta_0.5": 5 / 7,
            "f1_macro": (2 / 3 + 8 / 11) / 2,
            "gap_accuracy": 1,
            "hits_alerts.g_a": 1,
            "hits_alerts.g_b": 0,
            "rows_where_id_5": 4,
            "rows_where_id_5-2": 5,
        }
    )
    assert list(evaluate(["good.yaml", "miss.yaml"]).metrics())[:2] == [
        "good.precision",
        "miss.precision",
    ]
