"""`estimated(...)`: its values, its intervals, and scores that the reference cannot speak for."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from checking import cut_small, only, results
from sklearn import metrics

# A score of 0.9 meant a chance of 0.6, and one of 0.2 a chance of 0.1.
MEANT = {
    "y_true": np.repeat([1, 0, 1, 0], [600, 400, 100, 900]),
    "y_score": np.repeat([0.9, 0.2], 1000),
}


@pytest.fixture(scope="module")
def sim():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/monitors.py"))


def estimate(metric, scores, reference=MEANT, **options):
    keys = {"reference": reference, "cutoff": 0.5}
    return only(f"estimated({metric}) >= 0.1", {"y_score": scores}, keys=keys, **options)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("accuracy", metrics.accuracy_score),
        ("f1", metrics.f1_score),
        ("mcc", metrics.matthews_corrcoef),
        ("roc_auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ],
)
def test_each_row_counts_as_its_chance_of_each_label(metric, expected):
    found = estimate(metric, np.repeat([0.9, 0.2], [300, 100]))
    by_chance = expected([1, 0, 1, 0], [1, 1, 0, 0], sample_weight=[180, 120, 10, 90])
    assert (found.value, found.rows) == (pytest.approx(by_chance), 400)


def test_weights_count_in_both_tables():
    reference = {"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.9, 0.2, 0.2], "w": [6, 4, 1, 9]}
    keys = {"reference": reference, "cutoff": 0.5, "columns": {"weight": "w"}}
    found = only("estimated(accuracy) >= 0.1", {"y_score": [0.9, 0.2], "w": [3, 1]}, keys=keys)
    assert found.value == pytest.approx(0.675)


@pytest.mark.parametrize("classes", [2, 3])
def test_intervals_hold_the_truth_when_only_the_inputs_shift(sim, classes):
    holds, bias = sim.estimates(classes, 1000, 1500, 50, 0)
    assert 0.92 <= holds.mean() <= 0.985
    assert abs(bias).max() < 0.02


def test_an_interval_is_no_surer_than_the_reference_where_the_scores_lie():
    scores = np.repeat([0.2, 0.9], [5000, 50])
    reference = {"y_score": scores, "y_true": np.arange(5050) % 10 < 10 * scores}

    def width(score):
        low, high = estimate(
            "accuracy", np.full(100_000, score), reference, confidence=0.95
        ).interval
        return high - low

    binomial = 2 * 1.96 * np.sqrt([0.2 * 0.8 / 5000, 0.9 * 0.1 / 50])
    assert [width(0.2), width(0.9)] == pytest.approx(binomial, rel=0.1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("limit", ["0.5", "overall - 0.1"])
def test_parts_make_no_difference(sim, monkeypatch, classes, limit):
    random = np.random.default_rng(0)
    reference, data = (sim.scored(random, 300, classes) for _ in range(2))
    keys = {"reference": reference, "labels": list(range(classes))}

    def ends():
        checks = [f"estimated({m}(average=macro)) >= {limit}" for m in ("f1", "roc_auc")]
        table = data | {"g": np.arange(300) % 2}  # the reference needs no such column
        found = [x for c in checks for x in results(c, table, keys=keys, by="g", confidence=0.95)]
        return [result.difference_interval or result.interval for result in found]

    whole = ends()
    cut_small(monkeypatch, 64)
    np.testing.assert_allclose(ends(), whole)


@pytest.mark.parametrize(
    ("strays", "rows", "status"),
    [(1, 20, "pass"), (10, 1000, "pass"), (1, 1, "inconclusive"), (20, 1000, "inconclusive")],
)
@pytest.mark.parametrize("stray", [-0.5, 1.5])
def test_far_scores_are_inconclusive_unless_they_are_strays(stray, strays, rows, status):
    reference = MEANT | {"y_pred": MEANT["y_score"] > 0.5}
    data = {"y_score": np.repeat([stray, 0.9], [strays, rows - strays]), "y_pred": [True] * rows}
    found = only("estimated(accuracy) >= 0.1", data, keys={"reference": reference})
    assert found.status == status
    assert status == "pass" or "far outside the reference's" in found.reason


def test_a_stray_score_is_no_sure_hit():
    scores = np.repeat([0.9, 0.2], 100)
    assert estimate("roc_auc", np.append(scores, 90)).value < estimate("roc_auc", scores).value


def test_a_stray_in_the_reference_does_not_stretch_its_range():
    reference = {
        "y_true": np.append(MEANT["y_true"], 1),
        "y_score": np.append(MEANT["y_score"], 99),
    }
    assert estimate("roc_auc", np.repeat([90, 20], 100), reference).status == "inconclusive"


def test_a_reference_of_one_class_tells_nothing():
    found = estimate("accuracy", [0.9, 0.2], {"y_true": [1, 1], "y_score": [0.9, 0.2]})
    assert found.status == "inconclusive" and "one class" in found.reason
