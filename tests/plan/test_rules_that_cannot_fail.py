"""A rule that would pass whatever the model does is refused, and its sound twin is judged."""

import numpy as np
import polars as pl
import pytest
from checking import only, refused, results, value
from pytest import approx

import modelcheck

SCORES = {"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1], "old": [0.9, 0.2, 0.8, 0.1]}
PERCENT = {name: [100 * cell for cell in SCORES[name]] for name in ("y_score", "old")}
BASELINE = {"baseline": {"columns": {"score": "old"}}}


@pytest.mark.parametrize(
    "check",
    [
        "log_loss >= baseline - 0.01",
        "roc_auc <= baseline + 0.01",
        "brier > reference * 0.9",
        "log_loss >= overall - 0.1",
    ],
)
def test_one_limit_that_only_a_worse_model_meets(check):
    with refused("is better"):
        results(check, SCORES, by="y_true", keys=BASELINE | {"reference": dict(SCORES)})


def test_a_range_guards_against_too_good_a_value():
    check = "baseline - 0.01 <= log_loss <= baseline + 0.01"
    assert only(check, SCORES, keys=BASELINE).status == "fail"


@pytest.mark.parametrize("check", ["psi(y_score) <= 0.1", "roc_auc >= reference - 0.01"])
@pytest.mark.parametrize("spelling", ["in/t.csv", "in/../in/t.csv", "in/*.csv", "in", "link.csv"])
def test_a_reference_that_is_the_data(tmp_path, check, spelling):
    (tmp_path / "in").mkdir()
    pl.DataFrame(SCORES).write_csv(path := tmp_path / "in" / "t.csv")
    (tmp_path / "link.csv").symlink_to(path)
    with refused("same table"):
        results(check, path, keys={"reference": f"{tmp_path}/{spelling}"})


def test_a_reference_that_is_the_same_frame():
    with refused("same table"):
        results("psi(y_score) <= 0.1", SCORES, keys={"reference": SCORES})


@pytest.mark.parametrize(
    ("check", "changed", "cutoff"),
    [
        ("fpr <= 1%", {}, 50),
        ("fpr <= 1%", {}, -2),
        ("recall >= 0.9", PERCENT, 0.5),
        ("precision >= baseline", {"old": PERCENT["old"]}, 0.5),
        ("recall >= baseline", {"y_score": PERCENT["y_score"]}, 50),
    ],
)
def test_a_cutoff_on_another_scale(check, changed, cutoff):
    with refused("another scale"):
        results(check, SCORES | changed, cutoff=cutoff, keys=BASELINE)


@pytest.mark.parametrize(("scores", "cutoff"), [([90, 60, 40, 10], 50), ([3, 1, -1, -4], 0.5)])
def test_scores_need_not_be_probabilities(scores, cutoff):
    assert value("accuracy", SCORES | {"y_score": scores}, cutoff=cutoff) == 0.5


def test_one_row_nine_times():
    data = {"id": [1] * 9 + [2], "try": [*range(10)], "y_true": [1] * 10, "y_pred": [1] * 9 + [0]}
    with refused("'id' repeats in 8", "`cluster`", "`id` a list"):
        results("accuracy >= 0.9", data, keys={"columns": {"id": "id"}})
    assert value("accuracy", data, keys={"columns": {"id": ["id", "try"]}}) == approx(0.9)
    assert value("duplicate_rate(id)", data, keys={"columns": {"id": "id"}}) == approx(0.8)


def test_an_id_that_is_named_and_absent():
    with refused("no column 'order'"):
        results("roc_auc >= 0.5", SCORES, keys={"columns": {"id": "order"}})


@pytest.mark.parametrize("check", ["top_k_accuracy(1) >= 0.9", "accuracy >= 0.9"])
def test_a_bare_label_pattern_does_not_drop_a_class_that_no_target_has(check):
    data = {"y_true": ["cat", "dog"], "cat": [0.3, 0.1], "dog": [0.1, 0.3], "eel": [0.6, 0.6]}
    keys = {"columns": {"score": "{label}"}, "cutoff": "top"}
    with refused("'eel'", "`labels`"):
        results(check, data, keys=keys)
    assert only(check, data, keys=keys | {"labels": ["cat", "dog", "eel"]}).value == 0


@pytest.mark.parametrize("check", ["mae <= 0.1", "fpr <= 0.1", "mcc <= 0.1", "kappa <= 0.1"])
@pytest.mark.parametrize("weight", [1e308, 1e200, 1e-200])
def test_weights_that_overflow_settle_nothing(check, weight):
    data = {"y_true": [1, 0, 0, 0], "y_pred": [1, 0, 0, 1], "w": [weight] * 4}
    assert only(check, data, keys={"columns": {"weight": "w"}}).status == "inconclusive"


@pytest.mark.parametrize("metric", ["quantile(y_pred, 0.999)", "error_quantile(0.999)"])
def test_a_quantile_with_too_few_rows_beyond_it_has_no_interval(metric):
    def status(rows):
        data = {"y_true": np.zeros(rows), "y_pred": np.random.default_rng(0).random(rows)}
        return only(f"{metric} <= 1.5", data, confidence=0.95).status

    assert (status(500), status(20_000)) == ("inconclusive", "pass")


def test_top_k_of_all_the_labels_is_undefined():
    data = {"y_true": [*"abc"], "p_a": [0.2] * 3, "p_b": [0.3] * 3, "p_c": [0.5] * 3}
    result = only("top_k_accuracy(3) >= 0.9", data, keys={"columns": {"score": "p_{label}"}})
    assert result.status == "inconclusive"


def test_confidence_without_an_interval_is_refused_on_a_rule_and_noted_as_a_default():
    with refused("interval"):
        results("max(y_score) <= 1", SCORES, confidence=0.9)
    report = modelcheck.evaluate("max(y_score) <= 1", SCORES, confidence=0.9)
    assert report.passed
    assert "no interval" in report.suites[0].rules[0].notes[0]


@pytest.mark.parametrize(
    ("prices", "status"), [([1, 2], "pass"), ([1, -2], "fail"), ([1, None], "inconclusive")]
)
def test_a_rule_that_no_row_matches_can_pass_and_fail(prices, status):
    data = {"price": prices, "shop": ["a", "b"]}
    assert only("rows == 0", data, where="price < 0").status == status


def test_a_metric_of_another_library_is_given_its_name_here():
    with refused("average_precision"):
        results("pr_auc >= 0.5", SCORES)
