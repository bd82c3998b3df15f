"""A rule that cannot be checked leaves the others their verdicts."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import modelcheck

NOW = datetime(2027, 3, 10, tzinfo=UTC)
DATA = {
    "id": [1, 2, 3, 4],
    "y_true": [1, 0, 1, 0],
    "y_pred": [1, 0, 0, 0],
    "price": ["1", "2", "free", "4"],
    "refund": [1, -1, 1, 1],
    "score": [0.9, 0.1, 0.4, 0.2],
    "animal": ["cat", "dog", "cat", "dog"],
    "at": [NOW - timedelta(hours=1)] * 3 + [datetime(1, 1, 2, tzinfo=UTC)],
}
SOUND = ["precision >= 0.9", "recall >= 0.9", {"check": "accuracy >= 0.5", "by": "animal"}]
BROKEN = {  # one for each stage at which a rule can break
    "a column is absent": ("mean(cost) <= 1", "no column 'cost'"),
    "a cell is bad": ("mean(price) <= 9", "'free'"),
    "its condition": ({"check": "rows >= 1", "where": "cost > 1"}, "no column 'cost'"),
    "its slices": ({"check": "accuracy >= 0", "by": "shop"}, "no column 'shop'"),
    "its windows": ({"check": "accuracy >= 0", "every": "hour"}, "windows"),
    "its labels": ({"check": "f1 >= 0", "columns": {"prediction": "animal"}}, "share no label"),
    "its weights": ({"check": "f1 >= 0", "columns": {"weight": "refund"}}, "negative weight"),
    "its cutoff": ({"check": "f1 >= 0", "columns": {"score": "score"}, "cutoff": 50}, "scale"),
    "its pattern": ({"check": "mean(each) >= 0", "for_each": ["f*"]}, "matches no column"),
    "its reference": ("psi(score) <= 0.2", "gone.csv"),
    "its baseline": ("accuracy >= baseline", "gone.parquet"),
}


def broken_report(rules, data, **keys):
    with pytest.raises(modelcheck.ModelcheckError) as raised:
        modelcheck.evaluate(rules, data, now=NOW, **keys)
    return raised.value.report


def statuses(report):
    return [[result.status for result in rule.results] for rule in report.suites[0].rules]


@pytest.mark.parametrize("names", [*([name] for name in BROKEN), list(BROKEN)], ids=" and ".join)
def test_a_broken_rule_gets_one_inconclusive_result_and_the_others_are_judged(names, tmp_path):
    report = broken_report(
        [SOUND[0], *(BROKEN[name][0] for name in names), *SOUND[1:]],
        DATA,
        columns={"id": "id", "time": "at"},
        reference=tmp_path / "gone.csv",
        baseline={"data": tmp_path / "gone.parquet"},
    )
    assert statuses(report) == [["pass"], *[["inconclusive"]] * len(names), ["fail"], ["pass"] * 2]
    (suite,) = report.suites
    for name, rule in zip(names, suite.rules[1:], strict=False):
        assert BROKEN[name][1] in rule.results[0].reason
        assert rule.error in suite.error


@pytest.mark.parametrize(
    "excuse",
    [
        {"severity": "warn"},
        {"allow_failing": "99%", "by": "animal"},
        {"waive": [{"until": "2030-01-01", "reason": "known"}]},
    ],
)
def test_nothing_excuses_a_broken_rule(excuse):
    report = broken_report([SOUND[0], {"check": "mean(cost) <= 1", **excuse}], DATA)
    assert not report.passed
    assert report.results[-1].closes_gate


def test_a_repeated_id_breaks_only_the_rules_on_the_model():
    rules = ["accuracy >= 0.5", "rows >= 4", "duplicate_rate(id) <= 0"]
    report = broken_report(rules, DATA | {"id": [1, 1, 2, 3]}, columns={"id": "id"})
    assert statuses(report) == [["inconclusive"], ["pass"], ["fail"]]


@pytest.mark.parametrize(
    "fault", [{"id": "0"}, {"y_pred": "oops"}, {"y_true": None}, {"w": "-1"}, {"y_pred": "inf"}]
)
@pytest.mark.parametrize("form", ["frame", "csv", "parquet", "joined"])
def test_a_fault_outside_a_span_leaves_its_rule_alone(fault, form, tmp_path):
    rows = [
        {"id": str(n), "y_true": "1", "y_pred": "2", "w": "1", "at": NOW - timedelta(days=days)}
        for n, days in enumerate([20, 20, 1, 1])
    ]
    rows[1] |= fault
    data, keys = pl.DataFrame(rows), {"columns": {"id": "id", "time": "at", "weight": "w"}}
    if form == "joined":
        data, keys["targets"] = data.drop("y_true"), data["id", "y_true"]
    elif form != "frame":
        getattr(data, f"write_{form}")(data := tmp_path / f"t.{form}")
    rules = [{"check": "mae <= 1", "last": last} for last in ("7d", "30d")]
    try:
        report = modelcheck.evaluate([*rules, "mae <= 1"], data, now=NOW, **keys)
    except modelcheck.ModelcheckError as error:
        report = error.report
    assert statuses(report) == [["pass"], ["inconclusive"], ["inconclusive"]]
