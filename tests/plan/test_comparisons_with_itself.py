"""Comparisons that are rigged, so that a poor model would pass."""

import pytest

import modelcheck
from modelcheck import ModelcheckError

ROWS = {"id": [1, 2, 3, 4], "y_true": [1, 0, 0, 1], "y_score": [0.9, 0.6, 0.1, 0.4]}


def test_a_baselines_named_prediction_is_not_replaced_by_a_cut_score():
    def gate(**more):
        baseline = {"data": {**ROWS, "said": ROWS["y_true"]}, "columns": {"prediction": "said"}}
        keys = {"cutoff": 0.5, "columns": {"id": "id"}, "baseline": baseline | more}
        return modelcheck.evaluate("accuracy >= baseline", data=ROWS, **keys).results[0]

    with pytest.raises(ModelcheckError, match="cutoff: none"):
        gate()
    found = gate(cutoff="none")
    assert (found.status, found.value, found.compared_to) == ("fail", 0.5, 1)


@pytest.mark.parametrize("old", [[1, -1, -1], [2, 1, 1]])
def test_a_baseline_with_other_codes_is_an_error(old):
    data = {"y_true": [1, 0, 0], "y_pred": [1, 1, 0], "old": old}
    with pytest.raises(ModelcheckError, match="baseline 'old' holds"):
        modelcheck.evaluate(
            "accuracy >= baseline", data, baseline={"columns": {"prediction": "old"}}
        )


def test_the_table_of_targets_is_no_model(tmp_path):
    (path := tmp_path / "answers.csv").write_text("id,y\n1,1\n2,0\n")
    columns = {"id": "id", "target": "y", "prediction": "y"}
    with pytest.raises(ModelcheckError, match="with itself"):
        modelcheck.evaluate("accuracy > 0.9", data=path, targets=path, columns=columns)


def test_the_target_is_no_bound_of_an_interval():
    with pytest.raises(ModelcheckError, match="with itself"):
        modelcheck.evaluate("coverage(lower=y_true, upper=y_true) > 0.9", data=ROWS)


def test_pandas_marker_for_no_value_is_no_hit():
    data = {"y_true": ["a", "b"], "y_pred": ["a", "<NA>"]}
    assert modelcheck.evaluate("accuracy >= 1", data).results[0].status == "inconclusive"


def test_scores_of_the_other_label_are_pointed_out():
    report = modelcheck.evaluate("roc_auc > 0.9", {"y_true": [1, 0], "y_score": [0.1, 0.9]})
    assert "other label" in str(report)
