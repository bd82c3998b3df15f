"""A row that lacks a value is never dropped unseen."""

from math import nan

import pytest
from checking import only, pairs, refused, results, statuses, value

import modelcheck

ID = {"columns": {"id": "id"}}


@pytest.mark.parametrize("hole", [None, nan])
@pytest.mark.parametrize(
    ("check", "column", "keys"),
    [
        *[("accuracy >= 0", name, {}) for name in ("y_true", "y_pred")],
        *[("mae <= 9", name, {}) for name in ("y_true", "y_pred")],
        ("roc_auc >= 0", "y_score", {}),
        ("accuracy >= 0", "y_score", {"cutoff": 0.5}),
        ("mae <= 9", "x", {"columns": {"weight": "x"}}),
        ("accuracy >= 0", "x", {"columns": {"cluster": "x"}, "confidence": 0.9}),
        ("mae <= 9", "x", {"where": "x > 0"}),
        ("mae <= baseline + 9", "x", {"baseline": {"columns": {"prediction": "x"}}}),
        ("ndcg >= 0", "x", {"columns": {"query": "x"}}),
        *[
            (f"{name}(x) >= 0", "x", {})
            for name in ("mase", "mean", "min", "distinct", "duplicate_rate")
        ],
    ],
)
def test_one_missing_value_is_inconclusive_and_names_its_column(check, column, keys, hole):
    data = pairs([0.0, 1.0] * 5, [0.0, 1.0] * 5, y_score=[0.1, 0.9] * 5, x=[1.0, 2, 3, 4, 5] * 2)
    data[column][3] = hole
    result = only(check, data, keys=keys)
    assert (result.status, result.closes_gate) == ("inconclusive", True)
    assert column in result.reason
    assert "1 of 10 rows" in result.reason
    assert only(check, data, keys=keys, allow_missing="20%").status == "pass"


def test_a_hole_in_a_column_that_the_rule_does_not_need_is_no_matter():
    data = pairs([0, 1], [0, 1], y_score=[None, 0.5])
    report = modelcheck.evaluate(["accuracy >= 1", "brier <= 1"], data)
    assert [result.status for result in report.results] == ["pass", "inconclusive"]


def test_a_row_counts_once_however_many_values_it_lacks():
    data = pairs([None, *range(9)], [None, *range(9)], id=range(10))
    assert only("mae <= 0", data, allow_missing="10%").status == "pass"
    assert only("mae <= 0", data, allow_missing="9.9%").status == "inconclusive"


def test_the_allowance_is_met_exactly_despite_rounding():
    data = pairs([1] * 100, [None] * 29 + [1] * 71)
    assert only("accuracy >= 1", data, allow_missing=0.29).status == "pass"
    assert only("mae <= 0", data, allow_missing=0.29).status == "pass"


def test_the_allowance_holds_within_each_label():
    data = pairs([1, 1] + [0] * 98, [None, 1] + [0] * 98)
    result = only("recall >= 1", data, allow_missing="2%")
    assert result.status == "inconclusive"
    assert "1 of 2 rows with the target '1' (50%)" in result.reason
    assert only("recall >= 1", data, allow_missing="50%").status == "pass"


def test_the_allowance_holds_in_each_slice():
    data = pairs([1] * 100, [None] + [1] * 99, shop=["a"] * 2 + ["b"] * 98)
    found = statuses("mae <= 0", data, by="shop", allow_missing="2%")
    assert found == {"a": "inconclusive", "b": "pass"}


def test_nothing_left_is_inconclusive_whatever_is_allowed():
    result = only("mae <= 1", pairs([1.0, 2.0], [nan, nan]), allow_missing="100%")
    assert (result.status, result.reason) == ("inconclusive", "no row has all the values needed")


def test_losing_rows_never_gets_a_slice_skipped_or_excused():
    data = pairs([1] * 20, [None] * 9 + [1] * 11, shop=["a"] * 10 + ["b"] * 10)
    report = modelcheck.evaluate(
        [{"check": "recall >= 1", "by": "shop", "skip_below": 10, "allow_failing": "50%"}], data
    )
    assert [result.status for result in report.results] == ["inconclusive", "pass"]
    assert not report.passed


def test_infinite_rows_never_get_a_slice_skipped():
    data = pairs([1.0] * 4, [float("inf"), 1, 1, 1], shop="a a b b")
    assert statuses("mae <= 1", data, by="shop", skip_below=2) == {"a": "inconclusive", "b": "pass"}
    data = pairs([1.0] * 3, [float("inf"), 1, 1], shop="a b b")
    assert statuses("mae <= 1", data, by="shop") == {"a": "inconclusive", "b": "pass"}


def test_benefit_of_doubt_does_not_excuse_missing_values():
    data = pairs([1] * 9, [None] + [1] * 8)
    assert only("accuracy >= 0.9", data, confidence=0.95, benefit_of_doubt=True).closes_gate


def test_a_condition_can_leave_rows_out_on_purpose():
    data = pairs([1, 1, 1], [1, 1, 0], amount=[5, 5, None])
    assert only("accuracy >= 1", data, where="amount > 1").status == "inconclusive"
    assert only("accuracy >= 1", data, where="amount IS NOT NULL AND amount > 1").status == "pass"


def test_a_row_that_one_condition_rules_out_is_not_missing_for_the_other():
    data = pairs([1, 1], [1, None], a=[1, 0], b=[1, None])
    assert only("accuracy >= 1", data, keys={"where": "a = 1"}, where="b = 1").status == "pass"


def test_rows_without_a_slice_value_form_a_slice_and_na_is_a_value():
    data = pairs([1] * 4, [1, 0, 0, 1], region=["NA", None, " ", " EU "])
    assert statuses("accuracy >= 1", data, by="region") == {
        "EU": "pass",
        "NA": "pass",
        "None": "fail",
    }


def test_slice_values_are_text_as_in_the_table():
    data = {"a": [1.0, 2.5, nan], "b": [True, False, None], "id": range(3)}
    found = [result.slice for result in results("rows >= 1", data, by=["A", "b"])]
    assert found == [{"A": "1", "b": "true"}, {"A": "2.5", "b": "false"}, {"A": None, "b": None}]


def test_other_text_among_numbers_is_an_error():
    with refused("y_pred", "row", "'n.a.'"):
        value("mae", pairs([1, 2], "1 n.a."))


@pytest.mark.parametrize("ids", [[1, 1], [1, None], ["a", " "]])
def test_a_repeated_or_empty_id_is_an_error(ids):
    keys = ID | {"targets": {"id": ids, "y_true": [1, 1]}}
    with refused("id"):
        value("accuracy", {"id": [1, 2], "y_pred": [1, 1]}, keys=keys)


def test_a_labelled_sample_is_gated_with_where():
    keys = ID | {"targets": {"id": [1, 2], "y_true": [1, 0]}}
    data = {"id": [1, 2, 3], "y_pred": [1, 0, 1]}
    assert only("accuracy >= 1", data, keys=keys).status == "inconclusive"
    assert only("accuracy >= 1", data, keys=keys, where="y_true IS NOT NULL").status == "pass"


LEFT_OUT = ID | {"targets": {"id": [1, 2, 3], "y_true": [1, 1, 1]}}
PREDICTED = {"id": [1, 2], "y_pred": [1, 1], "shop": ["a", "b"]}


def test_a_row_that_the_model_left_out_counts_wherever_it_could_belong():
    found = results("accuracy >= 1", PREDICTED, keys=LEFT_OUT, by="shop")
    assert [result.status for result in found] == ["inconclusive"] * 2
    assert "no shop to place them by" in found[0].reason


@pytest.mark.parametrize("where", ["shop = 'a'", "shop IS NOT NULL", "coalesce(shop, 'b') = 'a'"])
def test_no_condition_on_a_column_that_it_lacks_hides_such_a_row(where):
    result = only("accuracy >= 1", PREDICTED, keys=LEFT_OUT, where=where)
    assert result.status == "inconclusive"
    assert f"no column of `{where}` to place them by" in result.reason


def test_it_takes_its_slice_from_the_table_that_has_it():
    keys = ID | {"targets": LEFT_OUT["targets"] | {"shop": ["a", "b", "c"]}}
    found = statuses("accuracy >= 1", PREDICTED, keys=keys, by="shop")
    assert found == {"a": "pass", "b": "pass", "c": "inconclusive"}


def test_targets_that_disagree_between_the_model_and_its_baseline_are_an_error():
    keys = ID | {"baseline": {"data": pairs([1, 1], [1, 0], id=[1, 2])}}
    with refused("y_true"):
        only("accuracy >= baseline", pairs([1, 0], [1, 0], id=[1, 2]), keys=keys)


def test_a_baseline_of_other_rows_never_passes():
    keys = ID | {"baseline": {"data": {"id": [3, 4], "y_pred": [0, 0]}}, "allow_missing": "100%"}
    assert only("accuracy >= baseline", pairs([1, 0], [1, 0], id=[1, 2]), keys=keys).closes_gate


@pytest.mark.parametrize("check", ["mae <= reference + 1", "wasserstein(y_pred) <= 9"])
def test_the_reference_must_have_its_values_too(check):
    keys = {"reference": pairs([1, 2], [1, None])}
    result = only(check, pairs([1, 2], [1, 2]), keys=keys)
    assert result.status == "inconclusive"
    assert "in the reference" in result.reason
    assert only(check, pairs([1, 2], [1, 2]), keys=keys, allow_missing=0.5).status == "pass"


def test_missing_rate_sees_the_rows_that_the_model_left_out():
    assert value("missing_rate(y_pred)", PREDICTED, keys=LEFT_OUT) == 1 / 3


def test_an_infinite_row_is_among_the_rows_but_not_among_the_missing():
    data = {"y_true": [1, None] + [0] * 8, "y_score": [float("inf")] + [0.5] * 9}
    assert "infinite" in only("roc_auc >= 0", data, allow_missing="10%").reason


def test_the_reason_counts_the_rows_and_names_only_their_cause():
    reason = only("mae <= 1", pairs([1, 1, 1, 1], [1, 1, 1, None])).reason
    assert reason == "1 of 4 rows (25%) has no y_pred; allow_missing is 0%"
    assert "2 of 4 rows (50%) have" in only("mae <= 1", pairs([1] * 4, [1, 1, None, None])).reason
    data = PREDICTED | {"shop": ["a", None]}
    assert "NULL there" in only("accuracy >= 1", data, keys=LEFT_OUT, where="shop = 'a'").reason
