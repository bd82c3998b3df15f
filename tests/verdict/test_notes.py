"""A pass that proves little says so."""

import pytest

import modelcheck

RARE = {"y_true": [0] * 95 + [1] * 5, "y_pred": [0] * 96 + [1] * 4}
AMOUNTS = {"y_true": [10.0, 11, 12, 13], "y_pred": [10.1, 11, 12, 13]}


def notes(rule, data, **keys):
    (report,) = modelcheck.evaluate(rule, data, **keys).suites[0].rules
    return " | ".join(report.notes)


@pytest.mark.parametrize(
    ("data", "loose", "tight"),
    [
        (RARE, "accuracy >= 0.95", "accuracy >= 0.96"),
        (RARE, "fpr <= 1%", "f1 >= 0.5"),
        (AMOUNTS, "r2 >= 0", "r2 >= 0.5"),
    ],
)
def test_a_limit_that_a_constant_prediction_meets(data, loose, tight):
    assert notes(loose, data) == "a constant prediction would pass too"
    assert not notes(tight, data)


@pytest.mark.parametrize(("check", "data"), [("f1 >= 0.9", RARE), ("mae <= 0.01", AMOUNTS)])
def test_a_prediction_that_is_a_copy_of_the_target(check, data):
    assert "equals its target" in notes(check, data | {"y_pred": data["y_true"]})


def test_one_wrong_row_far_down_is_no_copy():
    assert "equals its target" not in notes("f1 >= 0.5", RARE)


@pytest.mark.parametrize(("check", "data"), [("recall <= 0.9", RARE), ("mae >= 0.01", AMOUNTS)])
def test_one_limit_that_a_worse_value_meets(check, data):
    assert "a worse value meets this limit too" in notes(check, data)


def test_a_miss_has_none_of_these_notes():
    assert not notes("recall <= 0.5", RARE)


def test_two_perfect_slices_are_not_below_chance():
    data = {"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.1, 0.8, 0.2], "shop": [*"aabb"]}
    assert "chance" not in notes({"check": "gap(roc_auc) <= 0.05", "by": "shop"}, data)
    reversed_scores = data | {"y_score": data["y_score"][::-1]}
    assert "below chance" in notes({"check": "gap(roc_auc) <= 0.05", "by": "shop"}, reversed_scores)


def test_an_estimate_that_passes_where_the_arrived_targets_miss():
    reference = {"y_true": [0, 1] * 50, "y_score": [0.1, 0.9] * 50}
    keys = {"reference": reference, "cutoff": 0.5}
    assert "measured" in notes(
        "estimated(accuracy) >= 0.9", reference | {"y_true": [1, 0] * 50}, **keys
    )
    assert "measured" not in notes("estimated(accuracy) >= 0.9", dict(reference), **keys)
