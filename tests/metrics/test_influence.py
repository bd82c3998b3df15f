"""A closed-form interval rests on each row's influence, so it must be as wide as a jackknife's."""

import numpy as np
import polars as pl
import pytest
from catalogue import KIND, Columns
from checking import only
from pytest import approx
from scipy import stats

FOLDS = 300


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    ("kind", "metric"),
    [
        ("tied scores", "gini"),
        ("amounts", "pearson"),
        ("amounts", "spearman"),
        ("grades", "kappa(weights=linear)"),
        ("grades", "kappa(weights=quadratic)"),
        ("survival", "c_index(event=died)"),
        ("tags", "f1(average=macro)"),
    ],
)
def test_an_interval_is_as_wide_as_the_jackknife_says(kind, metric, weight):
    kind = KIND[kind]
    table = kind.table(rows=FOLDS)
    if kind.name == "amounts":  # near 1, a correlation's interval is lopsided
        table = table.with_columns(pl.col("y_pred") + pl.col("naive") * 9)
    without = [
        kind.oracles[metric](Columns(table.filter(pl.col("id") != row), weight))
        for row in range(FOLDS)
    ]
    expected = 2 * stats.norm.ppf(0.9) * np.sqrt((FOLDS - 1) * np.var(without))
    low, high = only(f"{metric} >= 0", table, keys=kind.keys(0, weight), confidence=0.8).interval
    assert high - low == approx(expected, rel=0.03)
