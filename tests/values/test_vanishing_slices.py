"""A slice that has lost all its rows is still judged."""

from datetime import UTC, datetime, timedelta

import pytest
from checking import NOW, results, statuses

import modelcheck

TIME = {"columns": {"time": "at"}}


def feed(**stopped):
    """Two right rows a day for ten days, from each country until so many days ago."""
    now = datetime.fromisoformat(NOW).astimezone(UTC)
    return [
        {"country": country, "at": now - timedelta(days=day, hours=1), "y_true": y, "y_pred": y}
        for country, since in stopped.items()
        for day in range(since, 10)
        for y in (0, 1)
    ]


def by_country(check, data, keys=None, **options):
    return statuses(check, data, by="country", keys=TIME | (keys or {}), **options)


@pytest.mark.parametrize("check", ["rows >= 1", "age(at) <= 1d"])
@pytest.mark.parametrize("options", [{}, {"where": "y_true = 1"}])
def test_a_country_whose_feed_has_stopped_fails(check, options):
    found = by_country(check, feed(DE=0, BR=4), {"skip_below": 5}, last="1d", **options)
    assert found == {"BR": "fail", "DE": "pass"}


def test_it_fails_in_each_window_since():
    found = by_country("rows >= 1", feed(DE=0, BR=2), last="4d", every="day")
    assert [key for key, status in found.items() if status != "pass"] == ["BR/2027-03-09"]


@pytest.mark.parametrize(("check", "status"), [("rows >= 1", "fail"), ("age(at) <= 1d", None)])
def test_a_country_that_only_the_reference_has_is_judged(check, status):
    found = by_country(check, feed(DE=0), {"reference": feed(DE=0, BR=0)})
    assert found == {"BR": status or "inconclusive", "DE": "pass"}


def test_a_country_with_no_matching_row_fares_no_better_than_one_with_a_few():
    data = [row for row in feed(DE=0, BR=0) if row["country"] == "DE" or not row["y_true"]]
    assert by_country("rows >= 5", data, where="y_true = 1") == {"BR": "fail", "DE": "pass"}


@pytest.mark.parametrize("where", ["country <> 'BR'", "y_true = 1 AND country IN ('DE')"])
def test_a_condition_on_the_country_retires_it(where):
    data = feed(DE=0, BR=4)
    assert by_country("rows >= 1", data, last="1d", where=where) == {"DE": "pass"}
    assert by_country("rows >= 1", data, {"where": where}, last="1d") == {"DE": "pass"}


@pytest.mark.parametrize(
    "options",
    [{}, {"skip_below": 2}, {"allow_failing": "60%"}, {"last": "1d"}, {"allow_missing": "50%"}],
)
@pytest.mark.parametrize("check", ["accuracy >= 0.9", "mean(y_pred) >= 0", "mae <= overall"])
def test_a_named_slice_with_no_rows_closes_the_gate(check, options):
    found = results(check, feed(DE=0), by="country", slices=["DE", "BR"], keys=TIME, **options)
    assert [(result.status, result.closes_gate) for result in found] == [
        ("inconclusive", True),
        ("pass", False),
    ]


def test_a_named_slice_counts_no_rows_and_leaves_the_unnamed_ones_judged():
    found = results("rows >= 1", feed(DE=0), by="country", slices=["BR"])
    assert [(result.slice["country"], result.value) for result in found] == [("BR", 0), ("DE", 20)]


@pytest.mark.parametrize("check", ["gap(accuracy) <= 0.1", "average(accuracy) >= 0.9"])
def test_a_named_slice_with_no_rows_leaves_a_spread_unknown(check):
    (result,) = results(check, feed(DE=0, FR=0), by="country", slices=["BR"])
    assert result.status == "inconclusive"
    assert "country=BR" in result.reason


@pytest.mark.parametrize("sequential", [False, True])
def test_a_named_slice_must_be_in_the_newest_window(sequential):
    options = {"every": "day", "last": "8d", "slices": ["BR"], "sequential": sequential}
    found = results("accuracy >= 0.1", feed(DE=0, BR=3), by="country", keys=TIME, **options)
    assert [result.slice["country"] for result in found if result.closes_gate] == ["BR"]


def test_slices_of_several_columns_are_named_by_mappings():
    data = [row for row in feed(DE=0, BR=0) if row["country"] == "DE" or not row["y_true"]]
    named = [{"y_true": 1, "country": "BR"}, {"country": "DE", "y_true": "1.0"}]
    found = statuses("accuracy >= 0.9", data, by=["country", "y_true"], slices=named)
    assert found == {"BR/0": "pass", "BR/1": "inconclusive", "DE/0": "pass", "DE/1": "pass"}


def test_a_data_metric_is_skipped_only_by_its_own_rule():
    data = feed(DE=0, BR=9)
    rule = {"check": "mean(y_pred) >= 0", "by": "country"}
    found = modelcheck.evaluate([rule, rule | {"skip_below": 6}], data, skip_below=5).results
    assert [result.status for result in found] == ["pass", "pass", "skipped", "pass"]
