"""Drift sees a change among codes, however many or rare they are, and none where there is none."""

import numpy as np
import polars as pl
import pytest
from checking import only, refused, value
from pytest import approx


def psi(current, reference):
    return only("psi(x) <= 0.2", {"x": current}, keys={"reference": {"x": reference}})


def test_columns_that_share_no_value_have_drifted():
    old, new = ([f"{prefix}{n}" for n in range(10_000)] for prefix in ("old", "new"))
    assert psi(new, old).value > 1


def test_a_stray_cell_in_the_reference_does_not_turn_numbers_into_codes():
    random = np.random.default_rng(0)
    reference = [*map(str, random.normal(size=999)), "?"]
    with refused("reference", "'?'"):
        psi(random.normal(5, size=1000), reference)


@pytest.mark.parametrize(
    "code", [int, float, "{:03}".format], ids=["integers", "floats", "leading zeros"]
)
def test_a_rare_code_that_vanishes_is_seen(code):
    reference = [code(n) for n in [1] * 475 + [2] * 50 + [3] * 475]
    assert psi([code(n) for n in [1] * 500 + [3] * 500], reference).status == "fail"


@pytest.mark.parametrize("seed", range(5))
def test_many_shops_that_have_not_moved_stay_far_below_the_limit(seed):
    random = np.random.default_rng(seed)
    current, reference = ([f"shop{n}" for n in random.integers(500, size=2000)] for _ in "ab")
    assert psi(current, reference).value < 0.1


def test_many_shops_of_which_half_have_closed_fail():
    random = np.random.default_rng(0)
    current, reference = ([f"s{n}" for n in random.integers(k, size=20_000)] for k in (250, 500))
    assert psi(current, reference).status == "fail"


@pytest.mark.parametrize("metric", ["psi", "js_distance", "ks_distance", "wasserstein"])
@pytest.mark.parametrize("levels", [7, 300])
def test_a_float32_column_has_not_drifted_from_its_own_csv(tmp_path, metric, levels):
    stored = pl.DataFrame({"x": pl.Series(np.arange(900) % levels / 10, dtype=pl.Float32)})
    stored.write_csv(text := tmp_path / "t.csv")
    for data, reference in ((stored, text), (text, stored)):
        assert value(f"{metric}(x)", data, keys={"reference": reference}) == approx(0, abs=1e-7)


def test_the_bins_of_a_flag_are_named_by_its_values():
    note = psi([0] * 10 + [1] * 90, [0] * 90 + [1] * 10).note
    assert note == "moved most: 0, 90.0% to 10.0%; 1, 10.0% to 90.0%"
