"""The pictures that are computed from rows, against scikit-learn and NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import modelcheck
from modelcheck.drawing.sketch import MOST_PICKS, Sketch
from modelcheck.parts import PART_ROWS


def pictures(rules, data, **options):
    return modelcheck.evaluate(rules, data=data, **options).suites[0].pictures()


def scored(rows):
    random = np.random.default_rng(0)
    score = random.beta(1, 6, rows)
    return {"y_true": (random.random(rows) < score).astype(int), "y_score": score}


def area(curve):
    x, y = np.array(curve.points).T
    return (np.diff(x) * (y[1:] + y[:-1]) / 2).sum()


@pytest.mark.parametrize(
    "squeeze",
    [lambda s: s**40, lambda s: 1 - 1e-9 * (1 - s), lambda s: s.round(1), lambda s: 1e6 * s - 5],
    ids=["near zero", "near one", "tied", "no probability"],
)
def test_curves_enclose_the_exact_areas_wherever_the_scores_crowd(squeeze):
    data = scored(PART_ROWS + 50_000)
    data["y_score"] = squeeze(data["y_score"])
    [curves] = pictures(["roc_auc >= 0.5"], data)
    assert curves.rows == len(data["y_true"])
    assert area(curves.roc["model"]) == pytest.approx(metrics.roc_auc_score(**data), abs=1e-3)
    exact = metrics.average_precision_score(**data)
    assert area(curves.precision_recall["model"]) == pytest.approx(exact, abs=5e-3)
    assert len(curves.roc["model"].points) < 400
    assert bool(curves.calibration) == (data["y_score"].max() <= 1)


def test_weighted_points_are_points_of_the_exact_curve():
    data = scored(5000)
    weight = np.random.default_rng(1).integers(0, 5, 5000)
    [curves] = pictures(["roc_auc >= 0.5"], data | {"w": weight}, columns={"weight": "w"})
    fpr, tpr, _ = metrics.roc_curve(**data, sample_weight=weight, drop_intermediate=False)
    assert set(curves.roc["model"].points) <= set(zip(fpr, tpr, strict=True))


def test_true_probabilities_lie_on_the_diagonal():
    [curves] = pictures(["brier <= 1"], scored(200_000))
    score, share = np.array(curves.calibration["model"].points).T
    assert len(score) == 10
    assert share == pytest.approx(score, abs=0.015)


def test_each_cutoff_is_marked_where_the_rules_found_it():
    data = scored(3000)
    data["y_score"] = data["y_score"].round(1).astype(np.float32)  # 0.1 must meet its cutoff
    data["old"] = np.random.default_rng(2).random(3000)
    baseline = {"columns": {"score": "old"}, "cutoff": 0.5}
    rules = ["recall >= baseline", "precision >= baseline"]
    report = modelcheck.evaluate(rules, data=data, cutoff=0.1, baseline=baseline)
    [curves], (recall, precision) = report.suites[0].pictures(), report.results
    marks = {model: curve.marks for model, curve in curves.precision_recall.items()}
    assert marks == {
        "model": {0.1: pytest.approx((recall.value, precision.value))},
        "baseline": {0.5: pytest.approx((recall.compared_to, precision.compared_to))},
    }


def test_a_picture_has_the_rows_of_the_widest_rule():
    data = scored(1000) | {"n": np.arange(1000)}
    rules = [{"check": "roc_auc >= 0.5", "where": f"n < {n}"} for n in (200, 700, 300)]
    [curves] = pictures(rules, data)
    assert (curves.rows, curves.rule.where) == (700, "n < 700")


def test_with_many_classes_the_labels_that_rules_name_come_first():
    random = np.random.default_rng(3)
    data = {f"p_{label}": random.random(300) for label in "abcdef"}
    data["y_true"] = random.choice(list("abcdef"), 300)
    rules = ["top_k_accuracy(2) >= 0", "roc_auc(label=f) >= 0"]
    found = pictures(rules, data, columns={"score": "p_{label}"})
    assert [curves.label for curves in found] == ["f", "a", "b", "c"]
    exact = metrics.roc_auc_score(data["y_true"] == "f", data["p_f"])
    assert area(found[0].roc["model"]) == pytest.approx(exact, abs=5e-3)


def test_errors_are_binned_as_numpy_bins_them_and_an_outlier_flattens_nothing():
    random = np.random.default_rng(4)
    target = random.normal(1e9, 10, PART_ROWS + 10)
    prediction = target + random.normal(3, 1, len(target))
    prediction[0] = 1e15
    [fit] = pictures(["mae <= 1"], {"y_true": target, "y_pred": prediction})
    assert fit.edges[-1] - fit.edges[0] < 100
    inside = [values.clip(fit.edges[0], fit.edges[-1]) for values in (target, prediction)]
    grid, *_ = np.histogram2d(*inside, [fit.edges, fit.edges])
    assert np.array(fit.shares) == pytest.approx(grid / len(target), abs=1e-5)
    edges = fit.residuals.edges
    counts, _ = np.histogram((prediction - target).clip(edges[0], edges[-1]), edges)
    assert fit.residuals.shares["model"] == pytest.approx(counts / len(target))


def test_each_drift_rule_shows_the_reference_against_the_current_rows():
    current = {"n": [1, 2, 2, None], "city": [None, "a", "a", "a"]}
    reference = {"n": [1, 1, 1, 3], "city": ["a", "a", "b", "c"]}
    rules = ["psi(n) <= 1", "ks_distance(n) <= 1", "js_distance(city) <= 1"]
    numbers, complete, text = pictures(rules, current, reference=reference)
    assert numbers.spread.edges == [0.5, 1.5, 2.5, 3.5]
    assert numbers.spread.shares == {"current": [0.25, 0.5, 0], "reference": [0.75, 0, 0.25]}
    assert complete.rule.check.text == rules[1]
    assert text.spread.values == ["a", "b", "c"]
    assert text.spread.shares == {"current": [0.75, 0, 0], "reference": [0.5, 0.25, 0.25]}
    assert numbers.missing == text.missing == {"current": 0.25, "reference": 0}


def test_there_is_no_picture_of_one_class_or_of_no_rows():
    assert not pictures(["roc_auc >= 0.5"], {"y_true": [1, 1], "y_score": [0.1, 0.2]})
    nowhere = {"check": "mae <= 1", "where": "y_true > 5"}
    assert not pictures([nowhere], {"y_true": [1.5], "y_pred": [1.0]})


def test_sketches_of_many_parts_stay_small_and_fair():
    parts = [Sketch.of(part) for part in np.arange(1e6).reshape(500, -1)]
    whole = sum(parts[1:], parts[0])
    assert len(whole.values) <= MOST_PICKS
    assert whole.quantiles(np.array([0.1, 0.9])) == pytest.approx([1e5, 9e5], rel=0.01)


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.floats(), st.floats()), min_size=1, max_size=5))
def test_any_numbers_can_be_drawn(rows):
    labels, first, second = (list(column) for column in zip(*rows, strict=True))
    for rules, data in [
        (["roc_auc >= 0.5", "recall >= 0.5"], {"y_true": labels, "y_score": first}),
        (["mae <= 1", "bias >= 0", "psi(y_true) <= 1"], {"y_true": first, "y_pred": second}),
    ]:
        reference = {"y_true": second}
        cutoff = max((score for score in first if np.isfinite(score)), default=0.5)
        report = modelcheck.evaluate(rules, data=data, reference=reference, cutoff=cutoff)
        page = report.render("html").partition("<main>")[2].partition("</main>")[0]
        assert "nan" not in page
        assert "could not be drawn" not in page
