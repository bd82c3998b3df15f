"""`usual` is the median over the same span in the five weeks before."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from checking import only, results
from pytest import approx

MONDAY = datetime(2027, 3, 8, tzinfo=UTC)
DAY, WEEK = timedelta(days=1), timedelta(weeks=1)


def at(now, **more):
    return {"columns": {"time": "at"}, "now": now, **more}


def traffic(rows_on, days=60):
    """`rows_on` gives the number of rows at noon of each day before MONDAY."""
    noons = (MONDAY - (n + 0.5) * DAY for n in range(days))
    return {"at": [noon for noon in noons for _ in range(rows_on(noon))]}


def weekly(*hits, shop="a"):
    """Ten rows on each Sunday, the newest first, of which so many are right."""
    return [
        {"at": MONDAY - DAY / 2 - week * WEEK, "y_true": 1, "y_pred": int(n < right), "shop": shop}
        for week, right in enumerate(hits)
        for n in range(10)
    ]


def inputs(*shifts):
    """A normal column on each Sunday, the newest first, with so large a mean."""
    random = np.random.default_rng(0)
    return pl.concat(
        pl.DataFrame({"x": random.normal(shift, size=1000), "at": MONDAY - DAY / 2 - week * WEEK})
        for week, shift in enumerate(shifts)
    )


def test_a_quiet_sunday_is_usual_and_a_quiet_friday_is_not():
    data = traffic(lambda noon: 2 if noon.weekday() > 4 or noon > MONDAY - 3 * DAY else 10)
    sunday, friday = (
        only("rows >= usual * 0.7", data, last="1d", keys=at(now))
        for now in (MONDAY, MONDAY - 2 * DAY)
    )
    assert (sunday.status, sunday.compared_to) == ("pass", 2)
    assert (friday.status, friday.compared_to) == ("fail", 10)


def test_it_is_the_median_of_five_weeks_in_the_same_slice():
    data = [*weekly(6, 1, 9, 7, 8, 2, 10, 10), *weekly(6, 3, 3, 4, 5, 5, 0, shop="b")]
    found = results("accuracy >= usual", data, last="1d", by="shop", keys=at(MONDAY))
    assert [result.compared_to for result in found] == approx([0.7, 0.4])
    assert [result.status for result in found] == ["fail", "pass"]


@pytest.mark.parametrize("incident", [0, 100])
def test_an_incident_has_no_echo_a_week_later(incident):
    bad = MONDAY - 14.5 * DAY
    data = traffic(lambda noon: incident if noon == bad else 10, days=70)
    check = "usual * 0.7 <= rows <= usual * 1.3"
    found = results(check, data, every="day", last="21d", keys=at(MONDAY))
    assert len(found) == 21
    assert [result.slice["day"] for result in found if result.missed] == ["2027-02-21"]


def test_drift_against_usual_has_no_echo_either():
    def status(*shifts):
        options = {"against": "usual", "last": "1d", "keys": at(MONDAY)}
        return only("psi(x) <= 0.2", inputs(*shifts), **options).status

    assert status(2, 0, 0, 0, 0, 0) == "fail"
    assert status(0, 2, 0, 0, 0, 0) == "pass"
    assert status(0, 2, 2, 0, 0, 0) == "pass"
    assert status(0, 0, 0) == "inconclusive"


def test_its_value_is_the_median_of_the_distances():
    data = inputs(0, 1, 5, 2, 4, 3, 0)
    result = only("wasserstein(x) <= 1", data, against="usual", last="1d", keys=at(MONDAY))
    assert result.value == approx(3, abs=0.1)


@pytest.mark.parametrize("options", [{"last": "1d"}, {"last": "1d", "every": "day"}])
@pytest.mark.parametrize(("days", "status"), [(21, "inconclusive"), (22, "fail")])
def test_spans_before_the_first_row_do_not_count_as_empty(options, days, status):
    data = traffic(lambda noon: 1 if noon > MONDAY - DAY else 10, days)
    assert only("rows >= usual * 0.7", data, keys=at(MONDAY), **options).status == status


def test_an_empty_span_after_the_first_row_does_count():
    data = traffic(lambda noon: 0 if MONDAY - 40 * DAY < noon < MONDAY - 20 * DAY else 10)
    assert only("rows <= usual", data, last="1d", keys=at(MONDAY)).compared_to == 0


def test_a_step_is_the_span_rounded_up_to_whole_weeks():
    data = traffic(lambda noon: (MONDAY - noon).days // 14 + 1, days=90)
    result = only("rows >= usual", data, last="8d", keys=at(MONDAY))
    assert (result.value, result.compared_to) == (8, 8 * 4)


def test_a_slice_that_has_stopped_is_compared_with_what_it_had():
    data = [*weekly(*[9] * 6), *weekly(*[9] * 6, shop="b")[10:]]
    found = results("rows >= usual * 0.7", data, last="1d", by="shop", keys=at(MONDAY))
    assert [(r.status, r.value, r.compared_to) for r in found] == [
        ("pass", 10, 10),
        ("fail", 0, 10),
    ]


def test_a_new_slice_has_nothing_usual():
    data = [*weekly(*[9] * 6), *weekly(0, 0, shop="b")]
    found = results("accuracy >= usual", data, last="1d", by="shop", keys=at(MONDAY))
    assert [result.status for result in found] == ["pass", "inconclusive"]


@pytest.mark.parametrize("day", ["2027-03-29", "2027-11-01"])
@pytest.mark.parametrize("options", [{}, {"every": "hour"}])
def test_weeks_go_by_the_clock_when_it_has_changed(day, options):
    """A batch arrives at half past nine in Berlin, in winter as in summer."""
    now = datetime.fromisoformat(f"{day}T10:00").replace(tzinfo=ZoneInfo("Europe/Berlin"))
    data = {"at": [(now - timedelta(weeks=n, minutes=30)).astimezone(UTC) for n in range(7)]}
    keys = at(now, timezone="Europe/Berlin")
    result = only("rows >= usual", data, last="1h", keys=keys, **options)
    assert (result.value, result.compared_to) == (1, 1)


def test_a_bad_cell_between_the_spans_is_not_read():
    data = [*weekly(*[9] * 6), {"at": MONDAY - 3 * DAY, "y_true": 1, "y_pred": 0.5, "shop": "a"}]
    assert only("accuracy >= usual", data, last="1d", keys=at(MONDAY)).status == "pass"
