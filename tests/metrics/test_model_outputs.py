"""What models give: a matrix of scores, a top label, several outputs, and a value for each fold."""

import numpy as np
import pytest
from catalogue import KIND
from checking import only, pairs, refused, results, value
from pytest import approx
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import modelcheck

NAMES = ["zebu", "ant", "moth"]
TOP = {"labels": NAMES, "cutoff": "top"}


@pytest.mark.parametrize("names", [[0, 1, 2], [30, 10, 20], NAMES, [False, True, True]])
def test_a_classifier_is_judged_on_what_it_returns(names):
    features, classes = load_iris(return_X_y=True)
    features, y = features[:, :1], np.array(names)[classes]
    model = LogisticRegression().fit(features, y)
    scores = model.predict_proba(features)
    report = modelcheck.evaluate(
        ["log_loss >= 0", "accuracy >= 0"],
        data={"y_true": y, "y_score": scores},
        labels=model.classes_,
        cutoff="top",
    )
    expected = [sk.log_loss(y, scores), model.score(features, y)]
    assert [result.value for result in report.results] == approx(expected)


def test_the_columns_of_a_matrix_are_in_the_order_of_labels():
    data = {"y_true": NAMES, "y_score": np.eye(3)}
    assert value("accuracy", data, keys=TOP) == 1
    assert value("accuracy", data, keys=TOP | {"labels": sorted(NAMES)}) == 0


@pytest.mark.parametrize("labels", [None, [*NAMES, "eel"]])
def test_a_matrix_whose_columns_are_not_the_labels_is_an_error(labels):
    with refused("'y_score'", "3 columns", "`labels`"):
        value("log_loss", {"y_true": NAMES, "y_score": np.eye(3)}, keys={"labels": labels})


def test_a_matrix_of_outputs_is_told_to_give_each_a_rule():
    with refused("matrix of 3 columns", "its own `columns`"):
        value("mae", pairs(np.eye(3), np.eye(3) + 1))
    assert value("mae", pairs(np.zeros((3, 1)), np.ones((3, 1)))) == 1


def test_the_target_loses_a_tie_for_the_top_score():
    assert value("accuracy", {"y_true": NAMES, "y_score": np.full((3, 3), 1 / 3)}, keys=TOP) == 0


def test_a_label_that_no_target_has_can_still_score_highest():
    data = {"y_true": ["a", "b"], "p_a": [0.4, 0], "p_b": [0.1, 1], "p_c": [0.5, 0]}
    keys = {"columns": {"score": "p_{label}"}, "cutoff": "top"}
    assert value("accuracy", data, keys=keys) == 0.5


def test_a_row_that_lacks_one_score_has_no_top_label():
    scores = np.array([[1, 0, 0], [0, 1, np.nan], [0, 0, 1]])
    result = only("accuracy >= 0", {"y_true": NAMES, "y_score": scores}, keys=TOP)
    assert result.status == "inconclusive"


def test_each_rule_may_judge_an_output_of_its_own():
    data = pairs("a b c", "a b b", size=[1, 2, 3], guess=[1, 2, 9], kind="x y y", said="x y x")
    rules = [
        {"check": "mae >= 0", "columns": {"target": "size", "prediction": "guess"}},
        "accuracy >= 0",
        {"check": "recall(label=y) >= 0", "columns": {"target": "kind", "prediction": "said"}},
    ]
    found = [result.value for result in modelcheck.evaluate(rules, data).results]
    assert found == approx([2, 2 / 3, 1 / 2])


def test_a_rule_cannot_compare_a_column_with_itself():
    with refused("'p'", "itself"):
        value("max_error", {"p": [1, 2]}, columns={"target": "p", "prediction": "p"})


def test_an_average_counts_each_slice_alike():
    data = pairs([1, 1, 1, 0], [1, 1, 1, 1], fold=[1, 1, 1, 2], y_old=[1, 0, 0, 0])
    keys = {"baseline": {"columns": {"prediction": "y_old"}}}
    result = only("average(accuracy) >= baseline", data, keys=keys, by="fold")
    assert (result.value, result.compared_to) == approx((1 / 2, 2 / 3))


def test_a_slice_without_a_value_is_not_left_out_of_an_average():
    data = pairs([1, 0, 0], [1, 0, 0], fold=[1, 1, 2])
    assert any(result.closes_gate for result in results("average(recall) >= 0", data, by="fold"))


def test_an_average_of_folds_has_about_the_interval_of_their_rows():
    table = KIND["amounts"].table(rows=2000).with_columns(fold=np.arange(2000) % 5)
    averaged = only("average(mae) <= 2", table, by="fold", confidence=0.9)
    assert averaged.interval == approx(only("mae <= 2", table, confidence=0.9).interval, abs=0.003)
