"""Which columns a pattern of score columns takes."""

import math

import pytest

import modelcheck

SCORES = {"0": [0.8, 0.1, 0.1], "1": [0.1, 0.8, 0.1], "2": [0.1, 0.1, 0.8]}


def log_loss(check, prefixes, **keys):
    data = {"y_true": [0, 1, 2], "y_pred": [0, 1, 2]}
    data |= {prefix + label: scores for prefix in prefixes for label, scores in SCORES.items()}
    return modelcheck.evaluate(check, data=data, **keys).results[0]


def test_a_column_with_another_role_is_no_score():
    found = log_loss("log_loss <= 1", ["y_"], columns={"score": "y_{label}"})
    assert found.value == pytest.approx(-math.log(0.8))


def test_the_baselines_columns_are_not_the_models():
    baseline = {"columns": {"score": "p_old_{label}"}}
    keys = {"columns": {"score": "p_{label}"}, "baseline": baseline}
    found = log_loss("log_loss <= baseline", ["p_", "p_old_"], **keys)
    assert (found.value, found.compared_to) == pytest.approx([-math.log(0.8)] * 2)


def test_a_class_that_no_row_has_still_competes():
    data = {"y_true": ["a", "b"], "p_a": [0.3, 0.1], "p_b": [0.1, 0.9], "p_c": [0.6, 0.0]}
    report = modelcheck.evaluate(
        "top_k_accuracy(1) >= 1", data=data, columns={"score": "p_{label}"}
    )
    assert report.results[0].value == 0.5
