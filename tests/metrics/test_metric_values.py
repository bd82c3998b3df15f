"""Every metric against an independent implementation, and where it has no value."""

from math import inf

import numpy as np
import polars as pl
import pytest
from catalogue import ANIMALS, KIND, KINDS, OF_ONE_SCORE, many_classes, metric_name
from checking import only, pairs, refused, results, value
from pytest import approx
from scipy import stats
from sklearn import metrics as sk

import modelcheck
from modelcheck.metrics.plugins import catalogue

BUILT_IN = {metric.name: metric for metric in catalogue().values() if metric.family != "Custom"}


def test_every_metric_has_a_reference():
    assert {metric_name(text) for kind in KINDS for text in kind.metrics} == set(BUILT_IN)


@pytest.mark.parametrize(
    ("kind", "weight"),
    [
        pytest.param(kind, weight, id=f"{kind.name}, {weight}")
        for kind in KINDS
        for weight in ([None, "w", "fraction"] if kind.weighted else [None])
    ],
)
def test_values_match_the_references(kind, weight):
    table = kind.table(seed=1).with_columns(fraction=(pl.col("id") + 2).sqrt() / 7.1)
    keys = kind.keys(1, weight)
    report = modelcheck.evaluate(kind.rules(), table, **keys)
    found = {result.rule.removesuffix(" >= 0"): result.value for result in report.results}
    assert found == approx(kind.expected(table, weight, keys.get("reference")), rel=1e-9)


def test_label_each_gives_every_label_against_the_rest():
    data = many_classes(np.random.default_rng(0), 200)
    keys = {"columns": {"score": "p_{label}"}}
    recalls = results("recall(label=each) >= 0", data)
    assert [result.slice for result in recalls] == [{"label": name} for name in ANIMALS]
    expected = sk.recall_score(data["y_true"], data["y_pred"], average=None)
    assert [result.value for result in recalls] == approx(expected)
    for result in results("roc_auc(label=each) >= 0", data, keys=keys):
        name = result.slice["label"]
        assert result.value == approx(sk.roc_auc_score(data["y_true"] == name, data[f"p_{name}"]))


@pytest.mark.parametrize("spread", [1e-15, 1e-300, 1e300])
def test_order_is_exact_on_crowded_and_on_huge_scores(spread):
    random = np.random.default_rng(0)
    y = random.random(500) < 0.3
    score = (spread == 1e-15) * 0.5 + (random.normal(size=500) + y) * spread
    ranks = np.unique(score, return_inverse=True)[1]
    for metric in ("roc_auc", "average_precision", "ks"):
        expected = OF_ONE_SCORE[metric](y, ranks, np.ones(500))
        assert value(metric, {"y_true": y, "y_score": score}) == approx(expected, rel=1e-12)


def test_r2_does_not_cancel_far_from_zero():
    y = 1e9 + np.arange(100) % 2
    assert value("r2", pairs(y, 2e9 + 1 - y)) == approx(-3)
    assert value("explained_variance", pairs(y, y + 1e9)) == approx(1)


def test_pearson_does_not_cancel_far_from_zero():
    x, y = np.random.default_rng(0).integers(0, 9, (2, 100))
    assert value("pearson", pairs(x + 1e12, x + y - 1e12)) == approx(np.corrcoef(x, x + y)[0, 1])


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_a_weighted_kappa_goes_by_the_order_of_labels_or_of_the_numbers(weights):
    table, metric = KIND["grades"].table(), f"kappa(weights={weights})"

    def renamed(names):
        return table.select(pl.col("y_true", "y_pred").replace_strict(range(1, 6), names))

    expected, words = value(metric, table), ["never", "rarely", "at times", "often", "always"]
    assert value(metric, renamed([-1, 2, 9, 10, 100])) == approx(expected)
    assert value(metric, renamed(words), keys={"labels": words}) == approx(expected)
    assert value(metric, renamed([5, 1, 3, 2, 4]), keys={"labels": [5, 1, 3, 2, 4]}) == approx(
        expected
    )
    with refused("`labels`", "order"):
        value(metric, renamed(words))


def test_without_censoring_the_c_index_is_that_of_somers_d():
    random = np.random.default_rng(0)
    time = random.integers(0, 60, 3000)
    score = random.integers(0, 90, 3000) - time
    expected = (1 - stats.somersd(time, score).statistic) / 2
    assert value("c_index(e)", scored(time, score) | {"e": np.ones(3000)}) == approx(expected)


def test_rank_metrics_do_not_wrap_on_many_rows():
    time = np.random.default_rng(0).permutation(140_000)
    score = np.random.default_rng(1).normal(-time, 50_000)
    data = {"y_true": time, "y_pred": score, "y_score": score, "e": np.ones(len(time))}
    assert value("c_index(e)", data) == approx((1 - stats.kendalltau(time, score).statistic) / 2)
    assert value("spearman", data) == approx(stats.spearmanr(time, score).statistic)


def test_counts_do_not_wrap_on_many_rows():
    y = np.arange(200_000, dtype=np.int32) % 2
    data = pairs(y.astype(np.int8), y.astype(np.int8), y_score=y.astype(np.float32))
    report = modelcheck.evaluate(["mcc == 1", "kappa == 1", "roc_auc == 1", "tp == 100000"], data)
    assert report.passed


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        *[("ppv", "precision"), ("sensitivity", "recall"), ("tpr", "recall")],
        *[("tnr", "specificity"), ("F1_Score", "f1"), ("MEAN_SQUARED_ERROR", "mse")],
        *[("matthews_corrcoef", "mcc"), ("roc_auc_score", "roc_auc"), ("r2_score", "r2")],
    ],
)
def test_aliases(alias, name):
    data = KINDS[0].table()
    assert value(alias, data) == value(name, data)


def scored(targets, scores):
    return {"y_true": targets, "y_score": scores}


@pytest.mark.parametrize(
    ("metric", "data", "reason"),
    [
        ("precision", pairs([1, 0], [0, 0]), "predicted positive"),
        ("recall", pairs([0, 0], [0, 1]), "no target is positive"),
        ("fnr", pairs([0, 0], [0, 1]), "no target is positive"),
        ("fpr", pairs([1, 1], [0, 1]), "no target is negative"),
        ("specificity", pairs([1, 1], [0, 1]), "no target is negative"),
        ("npv", pairs([1, 0], [1, 1]), "predicted negative"),
        ("f1", pairs([0, 0], [0, 0]), "positive"),
        ("jaccard", pairs([0, 0], [0, 0]), "positive"),
        ("balanced_accuracy", pairs([1, 1], [1, 0]), "one class"),
        ("mcc", pairs([1, 1], [1, 0]), "one class"),
        ("mcc", pairs([1, 0], [1, 1]), "one class"),
        ("mcc", pairs("a b c", "b b b"), "one class"),
        ("kappa", pairs([1, 1], [1, 1]), "class"),
        *[
            (metric, scored([label] * 2, [0.2, 0.7]), "one class")
            for metric in ("roc_auc", "average_precision", "ks", "recall_at_fpr(0.1)", "lift(0.5)")
            for label in (0, 1)
        ],
        *[
            (metric, scored([0, 1], [0.5, score]), "outside 0 to 1")
            for metric in ("log_loss", "brier", "ece")
            for score in (-0.001, 1.001)
        ],
        ("calibration_ratio", scored([0, 0], [0.2, 0.7]), "positive"),
        ("r2", pairs([0.1] * 3, [0.1] * 3), "constant"),
        ("r2", pairs([0.1] * 3, [0.1, 0.2, 0.3]), "constant"),
        ("r2", pairs([5], [5]), "constant"),
        ("explained_variance", pairs([0.1] * 7, [0.3] * 7), "constant"),
        ("mape", pairs([0, 1], [0, 1]), "zero"),
        ("wape", pairs([0, 0], [0, 0]), "zero"),
        ("rmsle", pairs([1, 2], [-3, 1]), "-1"),
        ("poisson_deviance", pairs([0, 2], [0, 1]), "zero"),
        ("mase(scale=s)", pairs([1, 2], [1, 2], s=[0, 1]), "scale"),
        ("mase(scale=s)", pairs([1, 2], [2, 2], s=[-1, 1]), "scale"),
        ("coverage(lower=a, upper=b)", pairs([1, 2], None, a=[0, 3], b=[2, 1]), "lower"),
        ("interval_score(a, b, 0.1)", pairs([1, 2], None, a=[0, 3], b=[2, 1]), "lower"),
        ("kappa(weights=linear)", pairs([3, 3], [3, 3]), "class"),
        ("kappa(weights=quadratic)", pairs([3, 3], [3, 3]), "class"),
        *[
            (metric, data, "constant")
            for metric in ("pearson", "spearman")
            for data in (pairs([0.1] * 7, range(7)), pairs(range(7), [0.1] * 7), pairs([1], [2]))
        ],
        ("c_index(e)", scored([1, 2], [2, 1]) | {"e": [0, 1]}, "before another"),
        ("c_index(e)", scored([1, 1], [2, 1]) | {"e": [1, 1]}, "before another"),
        ("c_index(e)", scored([1, 2], [2, 1]) | {"e": [1, 2]}, "neither 0 nor 1"),
        ("top_k_accuracy(2)", scored([0, 1], [0.9, 0.1]), "number of labels"),
        ("mse", pairs([1e200, 0.0], [-1e200, 0.0]), "too large for a float"),
    ],
)
def test_undefined_stays_undefined(metric, data, reason):
    result = only(f"{metric} >= 0", data)
    assert (result.status, result.value, result.closes_gate) == ("inconclusive", None, True)
    assert reason in result.reason


@pytest.mark.parametrize("infinity", [inf, -inf])
@pytest.mark.parametrize(
    ("kind", "column", "metrics"),
    [
        (KINDS[0], "y_score", ["roc_auc", "ks", "brier", "ece", "max(y_score)", "min(y_score)"]),
        (KINDS[4], "y_pred", ["median_absolute_error", "within(1)", "smape", "max_error"]),
        (KINDS[4], "y_true", ["mape", "r2", "coverage(lower=low, upper=high)"]),
        (KINDS[5], "y_score", ["ndcg", "hit_rate(1)"]),
        (KINDS[7], "size", ["psi(size)", "ks_distance(size)", "wasserstein(size)"]),
    ],
)
def test_an_infinite_value_spoils_its_own_slice_whatever_may_be_missing(
    kind, column, metrics, infinity
):
    table = kind.table()
    table[0, column] = infinity
    rules = [{"check": f"{metric} >= 0", "by": "group"} for metric in metrics]
    for result in modelcheck.evaluate(rules, table, allow_missing=0.5, **kind.keys()).results:
        spoilt = result.slice["group"] == table[0, "group"]
        assert (result.value is None) == (result.status == "inconclusive") == spoilt
        assert not spoilt or f"{column} is infinite" in result.reason


@pytest.mark.parametrize(
    ("metric", "data", "expected"),
    [
        ("f1", pairs([1, 0], [0, 0]), 0),
        ("smape", pairs([0, 1], [0, 3]), 0.5),
        ("bias", pairs([1], [3]), 2),
        ("within(0.1)", pairs([1.0, 1.0], [1.1, 1.11]), 0.5),
        ("ks", scored([1, 0], [0.1, 0.9]), 0),
        ("roc_auc", scored([1, 0, 1], [0.0, -0.0, 0.0]), 0.5),
        ("ece(2)", scored([0, 1, 0], [0.5, 1.0, 0.0]), 0.5 / 3),
        ("recall_at_precision(0.9)", scored([0, 1], [0.9, 0.1]), 0),
        ("recall_at_precision(0.7)", scored([1] * 7 + [0] * 3, [0.5] * 10), 1),
        ("recall_at_fpr(0)", scored([1, 1, 0], [0.9, 0.5, 0.5]), 0.5),
        ("precision_at_recall(1)", scored([1, 0, 1, 0], [0.9, 0.5, 0.4, 0.1]), 2 / 3),
        ("capture(25%)", scored([1, 0, 0, 1], [0.5] * 4), 0.25),
        ("capture(50%)", scored([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]), 0.75),
        ("lift(1%)", scored([1, 0, 0, 0], [0.9, 0.5, 0.5, 0.1]), 4),
        ("gini", scored([1, 0], [0.1, 0.9]), -1),
        ("kappa(weights=linear)", pairs("a b b", "a b a"), 0.4),  # two words need no order
        ("c_index(e)", scored([1, 1], [2, 1]) | {"e": ["yes", "no"]}, 1),
        ("c_index(e)", scored([1, 2, 3], [7] * 3) | {"e": [True] * 3}, 0.5),
        ("precision(average=macro)", pairs("a b c", "a b b"), 0.5),  # c is 0/0, so 0
        ("fnr(average=macro)", pairs("a b b", "a b c"), 0.5),  # c is 0/0, so 1
        ("recall(average=macro)", pairs("a b b", "a b c"), 0.5),
    ],
)
def test_edges_of_the_definitions(metric, data, expected):
    assert value(metric, data) == approx(expected)


def test_an_average_runs_over_the_labels_of_its_own_slice():
    data = pairs("a b c d", "a b c c", shop="x x y y")
    found = results("f1(average=macro) >= 0", data, by="shop")
    assert [result.value for result in found] == approx([1, 1 / 3])


WEIGHTED = {"columns": {"weight": "w"}}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.weighted], ids=lambda k: k.name)
def test_no_weight_at_all_is_undefined(kind):
    table = kind.table(rows=40).with_columns(w=0.0)
    report = modelcheck.evaluate(kind.rules(), table, **kind.keys(weight="w"))
    assert [result.rule for result in report.results if result.status != "inconclusive"] == []


def test_a_class_without_weight_is_not_there():
    data = pairs([1, 1, 0], [1, 1, 0], y_score=[0.9, 0.8, 0.1], w=[0.3, 0.4, 0])
    for metric in ("roc_auc", "average_precision", "mcc", "balanced_accuracy", "specificity", "r2"):
        assert value(metric, data, keys=WEIGHTED) is None, metric


def test_a_negative_weight_is_an_error():
    with refused("'w'", "negative"):
        value("mae", pairs([1, 2], [1, 2], w=[1, -1]), keys=WEIGHTED)


def test_a_named_weight_is_always_needed():
    with refused("'w'"):
        value("rows", pairs([1], [1]), keys=WEIGHTED)


def test_a_weighted_median_between_two_errors_is_their_mean():
    data = pairs([0] * 4, [1, 2, 5, 9], w=[0.5] * 4)
    expected = sk.median_absolute_error(data["y_true"], data["y_pred"], sample_weight=data["w"])
    assert value("median_absolute_error", data, keys=WEIGHTED) == approx(expected, rel=1e-12)
