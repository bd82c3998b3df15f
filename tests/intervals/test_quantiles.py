"""The intervals of quantiles, which come from the order of the values."""

import numpy as np
import pytest
from checking import only, results
from scipy import stats


def judged(check, values, level=0.95, **columns):
    keys = {"columns": {role: role for role in columns} or None}
    return only(check, {"x": values, **columns}, keys=keys, confidence=level)


@pytest.mark.parametrize(("rows", "q"), [(30, 0.5), (200, 0.95), (1000, 0.01), (5000, 0.999)])
def test_the_ends_are_within_a_row_of_the_exact_ones(rows, q):
    ranks = np.random.default_rng(0).permutation(rows) + 1.0
    lower, upper = judged(f"quantile(x, {q}) >= 0", ranks).interval
    exact = stats.quantile_test(ranks, p=q).confidence_interval()
    assert 0 <= lower - exact.low + 0.1 <= 1.2 and 0 <= exact.high - upper + 0.1 <= 1.2


@pytest.mark.parametrize(
    ("q", "rows", "level", "status"),
    [
        (0.99, 300, 0.95, "inconclusive"),
        (0.99, 400, 0.95, "pass"),
        (0.99, 400, 0.99, "inconclusive"),
        (0.999999, 400, 0.999, "inconclusive"),
        (0.01, 300, 0.95, "inconclusive"),
        (1, 400, 0.95, "inconclusive"),
    ],
)
def test_a_tail_needs_enough_rows(q, rows, level, status):
    assert judged(f"quantile(x, {q}) <= 1e6", np.arange(rows), level).status == status


def test_so_does_a_difference_of_tails():
    data = {"y_pred": np.arange(200.0), "old": np.arange(200.0) + 1000}
    keys = {"baseline": {"columns": {"prediction": "old"}}}
    checks = [f"quantile(y_pred, {q}) <= baseline" for q in (0.9, 0.99)]
    found = [only(check, data, keys=keys, confidence=0.95).status for check in checks]
    assert found == ["pass", "inconclusive"]


def test_copies_in_a_cluster_count_once():
    values = np.arange(100.0)
    plain = judged("quantile(x, 0.5) >= 0", values).interval
    copied = judged("quantile(x, 0.5) >= 0", values.repeat(30), cluster=values.repeat(30)).interval
    assert copied == pytest.approx(plain, abs=1.5)


def test_tied_values_give_ends_among_them():
    values = np.repeat([1, 2, 3, 50], [300, 100, 580, 20])
    assert judged("quantile(x, 0.4) >= 0", values).interval == pytest.approx((2, 3), abs=0.02)
    assert judged("quantile(x, 0.9) <= 3.5", values).status == "pass"


def test_a_slice_takes_no_value_from_its_neighbours():
    sizes = [3, 1, 200, 2, 200]
    slices = np.arange(5).repeat(sizes)
    values = np.arange(406.0)
    values[3] = np.nan
    found = results("quantile(x, 0.9) >= 0", {"x": values, "g": slices}, by="g", confidence=0.95)
    assert [bool(result.interval) for result in found] == [False, False, True, False, True]
    alone = judged("quantile(x, 0.9) >= 0", values[slices == 4])
    assert found[-1].interval == pytest.approx(alone.interval)
