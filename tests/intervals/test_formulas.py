"""The intervals of plugins' formulas that have a kink, a step or a flat stretch."""

import numpy as np
import pytest
from checking import only, results, scratch_catalogue  # noqa: F401

import modelcheck
from modelcheck.metrics.registry import CATALOGUE
from modelcheck.tallies import ConfusionCounts

pytestmark = pytest.mark.usefixtures("scratch_catalogue")
SUMS = modelcheck.Sums({"total": lambda error: error})


def declare(of_bias):
    modelcheck.metric(SUMS, better="lower", name="own")(
        lambda total, weight: of_bias(total / weight)
    )


def biased(bias, rows=400):
    """Errors with exactly this mean, whose standard error is 0.05 on 400 rows."""
    return {"y_true": np.zeros(rows), "y_pred": bias + np.resize([-1.0, 1.0], rows)}


@pytest.mark.parametrize("bias", [0, 1e-17, 1e-9, 0.01, -0.01, -3])
def test_a_kink_gets_the_full_width(bias):
    declare(abs)
    found = only("own <= 0.05", biased(bias), confidence=0.95)
    assert found.interval[1] - found.value == pytest.approx(0.098, rel=0.05)


@pytest.mark.parametrize(
    ("of_bias", "bias", "limit"),
    [
        (np.square, 0.001, 0.002),
        (lambda bias: bias + 10 * (bias > 0.5), 0.48, 1),
        (lambda bias: np.maximum(bias - 0.5, 0), 0.48, 0.01),
        (lambda bias: 1.0 * (bias > 0.5), 0.48, 0.5),
        (np.round, 0.48, 0.5),
    ],
    ids=["square", "step", "hinge", "only a step", "round"],
)
def test_what_lies_within_the_noise_is_not_passed_over(of_bias, bias, limit):
    declare(of_bias)
    assert only(f"own <= {limit}", biased(bias)).status == "pass"
    assert only(f"own <= {limit}", biased(bias), confidence=0.95).status == "inconclusive"


def test_a_step_that_is_out_of_reach_does_not_count():
    declare(lambda bias: bias + 10 * (bias > 0.5))
    assert only("own <= 1", biased(0.48, rows=40_000), confidence=0.95).status == "pass"


@pytest.mark.parametrize("of_bias", [abs, np.square])
@pytest.mark.parametrize("bias", [0.05, 0.1, 1])
def test_the_upper_end_is_seldom_below_the_truth(of_bias, bias):
    declare(of_bias)
    errors = np.random.default_rng(0).normal(bias, 1, 100_000)
    data = {"y_true": 0 * errors, "y_pred": errors, "trial": np.arange(100_000) // 100}
    found = results(f"own <= {of_bias(bias)}", data, by="trial", confidence=0.95)
    assert all(result.interval for result in found)
    assert np.mean([result.status == "pass" for result in found]) <= 0.04


@pytest.mark.parametrize("limit", ["0.5", "baseline", "overall"])
@pytest.mark.parametrize("average", ["", "(average=macro)"])
def test_a_smooth_formula_gets_the_interval_of_a_built_in_one(limit, average):
    like_f1 = {"bounds": (0, 1), "per_label": True, "support": CATALOGUE["f1"].support}

    @modelcheck.metric(ConfusionCounts(), better="higher", **like_f1)
    def own(tp, fp, fn):
        return 2 * tp / (2 * tp + fp + fn)

    target, *noise = np.random.default_rng(0).random((3, 900)) < [[0.4], [0.2], [0.3]]
    data = {"y_true": target, "y_pred": target ^ noise[0], "old": target ^ noise[1]}
    data["g"], keys = np.arange(900) % 3, {"baseline": {"columns": {"prediction": "old"}}}
    mine, theirs = (
        results(f"{name}{average} >= {limit}", data, keys=keys, by="g", confidence=0.95)
        for name in ("own", "f1")
    )
    for ends in ("interval", "difference_interval")[: 1 + (limit != "0.5")]:
        found, expected = ([getattr(result, ends) for result in own] for own in (mine, theirs))
        np.testing.assert_allclose(found, expected, atol=1e-6)
