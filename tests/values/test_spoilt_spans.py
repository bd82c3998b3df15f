"""An incident in an earlier span neither blinds a rule nor eases its limit."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from checking import only, refused, statuses

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)
TIME = {"columns": {"time": "at"}}
DRIFT = {"check": "psi(x) <= 0.2", "against": "usual", "last": "1d", "keys": TIME}


def weeks(*cells, name="x"):
    """Today's cells, and then those of each week before."""
    times = [NOW - timedelta(weeks=n, hours=1) for n, week in enumerate(cells) for _ in week]
    return pl.DataFrame({"at": times, name: [cell for week in cells for cell in week]})


def amounts(seed, shift=0, unit=""):
    return [f"{x:.3f}{unit}" for x in np.random.default_rng(seed).normal(shift, 1, 400)]


@pytest.mark.parametrize("spoilt", [[*amounts(9)[1:], "unknown"], amounts(9, unit=" months")])
@pytest.mark.parametrize(("shift", "status"), [(0, "pass"), (2, "fail")])
def test_a_day_of_bad_cells_has_no_echo(spoilt, shift, status):
    data = weeks(amounts(0, shift), spoilt, *map(amounts, range(1, 5)))
    assert only(data=data, **DRIFT).status == status


def test_bad_cells_today_still_close_the_gate():
    past = list(map(amounts, range(1, 6)))
    with refused("unknown"):
        only(data=weeks([*amounts(0), "unknown"], *past), **DRIFT)
    result = only(data=weeks(amounts(0, unit=" months"), *past), **DRIFT)
    assert result.status == "inconclusive"
    assert "another kind of value" in result.reason


@pytest.mark.parametrize(
    ("check", "sign"), [("mean(x) >= usual - 0.5", 1), ("mean(x) <= usual + 0.5", -1)]
)
@pytest.mark.parametrize("bad", [None, "inf", "junk"])
def test_spoiling_earlier_spans_does_not_ease_the_limit(check, sign, bad):
    cells = [[str(sign * mean)] * 20 for mean in (6, 9, 9, 9, 5, 5)]
    cells[1][0] = cells[2][0] = bad
    result = only(check, weeks(*cells), last="1d", keys=TIME)
    assert (result.status, result.compared_to) == ("fail", sign * 9)
    cells[3][0] = bad
    assert only(check, weeks(*cells), last="1d", keys=TIME).status == "inconclusive"


def test_a_slice_that_has_been_dead_for_weeks_does_not_pass_as_usual():
    data = weeks(*["aa"] * 4, *["aabb"] * 2, name="shop")
    options = {"by": "shop", "last": "1d", "keys": TIME}
    assert statuses("rows >= usual * 0.7", data, **options) == {"a": "pass", "b": "skipped"}
    assert statuses("rows >= usual * 0.7", data, slices=["b"], **options)["b"] == "inconclusive"
    assert statuses("rows <= usual * 2", data, **options)["b"] == "pass"
