"""A slice may have a limit of its own, and a waiver may start on a later day."""

from datetime import UTC, datetime, timedelta

import pytest
from checking import results, statuses

import modelcheck

NOW = datetime(2027, 3, 10, tzinfo=UTC)
SHOPS = [  # in each shop, so many of 100 rows are right
    {"country": country, "tier": tier, "y_true": 1, "y_pred": int(n < right)}
    for country, tier, right in [("BR", 1, 60), ("BR", 2, 70), ("DE", 1, 70), ("DE", 2, 90)]
    for n in range(100)
]


def limited(check, *limits, **options):
    entries = [{"slice": slice, "limit": limit} for slice, limit in limits]
    return statuses(check, SHOPS, by=["country", "tier"], limits=entries, **options)


def misses(found):
    return {key: status for key, status in found.items() if status != "pass"}


def test_a_limit_holds_in_its_own_slices_alone():
    looser, tighter = ({"country": "BR"}, 0.6), ({"country": "DE", "tier": 2}, 0.95)
    assert misses(limited("accuracy >= 0.8", looser)) == {"DE/1": "fail"}
    assert misses(limited("accuracy >= 0.5", tighter)) == {"DE/2": "fail"}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("check", "loose", "strict"), [("accuracy >= 0.5", 0.55, 0.65), ("mae <= 0.5", 0.45, 0.35)]
)
def test_of_two_limits_on_one_slice_the_strictest_holds(check, loose, strict, order):
    limits = [({"country": "BR"}, loose), ({"tier": 1}, strict)][::order]
    assert misses(limited(check, *limits)) == {"BR/1": "fail"}


def test_a_result_shows_the_limit_that_it_was_held_to():
    limits = [{"slice": {"country": "BR"}, "limit": "60%"}]
    found = results("accuracy >= 75%", SHOPS, by="country", limits=limits)
    assert [result.limits for result in found] == [(0.6,), (0.75,)]


def test_an_interval_is_held_to_the_slices_limit():
    found = limited("accuracy >= 0.3", ({"country": "BR"}, 0.58), confidence=0.95)
    assert misses(found) == {"BR/1": "inconclusive"}


@pytest.mark.parametrize("options", [{}, {"allow_failing": "90%"}])
def test_a_limit_for_a_misspelt_slice_closes_the_gate(options):
    limits = [{"slice": {"country": "Brazil"}, "limit": 0.9}]
    found = results("accuracy >= 0.5", SHOPS, by="country", limits=limits, **options)
    assert [result.slice for result in found if result.closes_gate] == [{"country": "Brazil"}]


def test_a_limit_may_name_a_label_or_a_column():
    data = {"y_true": [*"aabb"], "y_pred": [*"abbb"], "x": [1, None, 1, 1], "z": [1, None, 1, 1]}
    of_label = [{"slice": {"label": "a"}, "limit": 0.5}]
    assert not misses(statuses("recall(label=each) >= 0.9", data, limits=of_label))
    of_column = [{"slice": {"column": "x"}, "limit": 0.3}]
    found = statuses("missing_rate(each) <= 0", data, for_each=["x", "z"], limits=of_column)
    assert misses(found) == {"z": "fail"}


@pytest.mark.parametrize(
    ("now", "passed", "note"),
    [
        ("2027-03-09T14:59Z", False, "starts on 2027-03-10"),
        ("2027-03-09T15:00Z", True, None),
        ("2027-03-11T14:59Z", True, None),
        ("2027-03-11T15:00Z", False, "ran out on 2027-03-11"),
    ],
)
def test_a_waiver_holds_from_its_first_day_through_its_last(now, passed, note):
    waiver = {"from": "2027-03-10", "until": "2027-03-11", "reason": "a sale"}
    rule = {"check": "accuracy >= 0.9", "waive": [waiver]}
    report = modelcheck.evaluate(rule, SHOPS, now=now, timezone="Asia/Tokyo")
    assert report.passed == passed
    assert report.suites[0].rules[0].notes == ((f"the waiver {note}: a sale",) if note else ())


def test_a_waiver_covers_one_slice_of_a_sequential_rule():
    data = [row | {"at": NOW - timedelta(days=day + 0.5)} for row in SHOPS for day in range(9)]
    waiver = {"until": "2027-04-01", "reason": "new market", "slice": {"country": "BR"}}
    options = {"by": "country", "every": "day", "sequential": True, "waive": [waiver]}
    found = results("accuracy >= 0.95", data, keys={"columns": {"time": "at"}}, **options)
    assert [(r.status, r.severity) for r in found] == [("fail", "warn"), ("fail", "error")]
