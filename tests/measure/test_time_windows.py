"""`every`, `last` and `delay`, by the calendar of a time zone."""

import tracemalloc
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from checking import only, pairs, refused, results, statuses, value

TIME = {"columns": {"time": "t"}}  # now is noon on Wednesday 10 March 2027


def at(*times, **more):
    return pairs([1] * len(times), [1] * len(times), t=list(times), **more)


def counts(data, timezone=None, now=None, **options):
    keys = TIME | {"timezone": timezone} | ({"now": now} if now else {})
    return {
        one.slice[options["every"]]: one.value
        for one in results("rows >= 0", data, keys=keys, **options)
    }


@pytest.mark.parametrize(
    ("every", "names"),
    [
        ("hour", ["2026-12-31T23:00", "2027-01-01T00:00"]),
        ("day", ["2026-12-31", "2027-01-01"]),
        ("week", ["2026-12-28"]),
        ("month", ["2026-12", "2027-01"]),
        ("quarter", ["2026-10", "2027-01"]),
        ("year", ["2026", "2027"]),
    ],
)
def test_a_window_is_named_by_its_start(every, names):
    assert (
        list(counts(at("2026-12-31T23:59:59.999999", "2027-01-01T00:00:00"), every=every)) == names
    )


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", (2026, 3, 27)),
        ("Europe/Berlin", (2026, 10, 23)),
        ("Asia/Kathmandu", (1985, 12, 30)),  # its offset changed by a quarter of an hour
        ("Australia/Lord_Howe", (2026, 10, 2)),  # half an hour of daylight saving
        ("America/Havana", (2026, 3, 6)),  # a day without a midnight
        ("America/Havana", (2026, 10, 30)),  # and one with two
        ("Pacific/Apia", (2011, 12, 28)),  # a day that never was
        ("America/New_York", (1969, 12, 30)),
    ],
)
def test_days_follow_the_calendar_of_the_time_zone(zone, start):
    times = [datetime(*start, tzinfo=UTC) + timedelta(minutes=5 * n) for n in range(1300)]
    days, expected = np.unique(
        [f"{t.astimezone(ZoneInfo(zone)):%F}" for t in times], return_counts=True
    )
    found = counts(at(*times), zone, every="day")
    assert {day: rows for day, rows in found.items() if rows} == dict(
        zip(days, expected, strict=True)
    )


def test_an_hour_that_comes_twice_is_two_windows():
    times = [f"2026-10-25T0{hour}:30:00Z" for hour in (0, 1, 1, 2)]
    found = counts(at(*times), "Europe/Berlin", every="hour")
    assert found == {
        "2026-10-25T02:00+02:00": 1,
        "2026-10-25T02:00+01:00": 2,
        "2026-10-25T03:00": 1,
    }


def test_a_time_without_an_offset_is_in_the_time_zone():
    found = counts(at("2027-03-01T23:30:00", "2027-03-01T23:30:00Z"), "Asia/Tokyo", every="day")
    assert found == {"2027-03-01": 1, "2027-03-02": 1}


def test_an_empty_window_is_skipped_but_its_rows_are_judged():
    data = at("2027-03-01", "2027-03-03")
    for check, middle in (
        ("accuracy >= 1", "skipped"),
        ("mean(y_pred) >= 1", "skipped"),
        ("rows >= 1", "fail"),
        ("rows <= 1", "pass"),
    ):
        assert list(statuses(check, data, keys=TIME, every="day").values()) == [
            "pass",
            middle,
            "pass",
        ]


def test_last_keeps_its_start_and_not_its_end():
    data = at(
        "2027-03-08T11:59:59", "2027-03-08T12:00:00", "2027-03-09T11:59:59", "2027-03-09T12:00:00"
    )
    data["x"] = [1, 2, 3, 4]
    options = {"keys": TIME, "last": "1d", "delay": "24h"}
    assert [value(metric, data, **options) for metric in ("rows", "min(x)", "max(x)")] == [2, 2, 3]


def test_under_last_only_complete_windows_count():
    data = at(*(f"2027-03-{day:02}T{hour:02}:00" for day in range(6, 11) for hour in (1, 13)))
    assert counts(data, every="day", last="3d") == {"2027-03-08": 2, "2027-03-09": 2}
    assert counts(data, every="day", last="2d", now="2027-03-10") == {
        "2027-03-08": 2,
        "2027-03-09": 2,
    }
    for check in ("accuracy >= 0", "rows >= 0"):
        assert only(check, data, keys=TIME, every="day", last="1d").status == "inconclusive"


def test_overall_is_of_the_complete_windows():
    data = at("2027-03-08", "2027-03-09", "2027-03-10") | {"y_pred": [1, 1, 0]}
    found = results("accuracy >= overall", data, keys=TIME, every="day", last="3d")
    assert [one.compared_to for one in found] == [1, 1]


@pytest.mark.parametrize(
    "options",
    [{}, {"by": "shop"}, {"allow_failing": "90%"}, {"confidence": 0.6, "benefit_of_doubt": True}],
)
def test_a_feed_that_stopped_closes_the_gate(options):
    data = at("2027-03-07", "2027-03-08", shop="a b")
    *earlier, newest = results("accuracy >= 0", data, keys=TIME, every="day", last="4d", **options)
    assert (newest.slice, newest.status, newest.closes_gate) == (
        {"day": "2027-03-09"},
        "inconclusive",
        True,
    )
    assert not any(one.missed or one.slice == newest.slice for one in earlier)


def test_one_slice_with_rows_keeps_the_newest_window_alive():
    found = statuses(
        "accuracy >= 1",
        at("2027-03-08", "2027-03-09", shop="a b"),
        keys=TIME,
        by="shop",
        every="day",
        last="3d",
    )
    assert list(found.values()) == ["pass", "skipped", "skipped", "pass"]


@pytest.mark.parametrize("options", [{}, {"every": "day"}, {"by": "y_true"}])
@pytest.mark.parametrize(
    "check", ["accuracy >= 0", "fp <= 5", "missing_rate(y_pred) <= 1", "rows <= 9"]
)
def test_no_recent_row_never_passes(check, options):
    found = results(check, at("2020-01-01"), keys=TIME, last="7d", **options)
    assert found[-1].closes_gate


def test_a_row_without_a_time_is_missing_in_every_window():
    data = at("2027-03-08", "2027-03-09", None)
    for options in ({"every": "day"}, {"last": "7d"}):
        assert set(statuses("accuracy >= 1", data, keys=TIME, **options).values()) == {
            "inconclusive"
        }
        assert set(
            statuses("accuracy >= 1", data, keys=TIME, allow_missing=0.5, **options).values()
        ) == {"pass"}
    assert only("accuracy >= 1", data, keys=TIME).status == "pass"
    assert only("accuracy >= 1", at(None, "NA"), keys=TIME, every="day").status == "inconclusive"


@pytest.mark.parametrize("stray", ["0001-01-01", "9999-12-31"])
@pytest.mark.parametrize("timezone", ["UTC", "Asia/Tokyo", "America/Lima"])
def test_a_stray_year_is_refused_by_name(stray, timezone):
    data = at("2027-03-09T12:00:00Z", f"{stray}T12:00:00Z")
    with refused(stray):
        counts(data, timezone, every="hour")
    assert sum(counts(data, timezone, every="day", last="3d").values()) == 1


def test_too_many_slices_are_refused():
    data = at(*["2017-01-01", "2027-01-01"] * 10, shop=list(range(20)))
    with refused("shop", "1,000,000"):
        counts(data, every="hour", by="shop")


def test_whole_numbers_need_a_time_format():
    with refused("time_format"):
        counts(at(1_800_000_000), every="day")
    assert only(
        "rows == 1", at(1_800_000_000), keys=TIME | {"time_format": "epoch_s"}, every="day"
    ).slice == {"day": "2027-01-15"}


def test_age_ignores_the_future_and_last_and_delay():
    data = at("2027-03-01T12:00", "2027-03-10T11:00", "2030-01-01T00:00")
    assert value("age(t)", data, keys=TIME | {"last": "1d", "delay": "9d"}) == 3600
    assert only("age(t) <= 1h", data).status == "pass"
    assert only("age(t) <= 1h", at("2030-01-01")).status == "inconclusive"


def test_last_and_every_do_not_apply_to_the_reference_but_where_and_by_do():
    data = at("2027-03-08", "2027-03-09", shop="a b", keep=[1, 1])
    reference = pairs([1] * 4, [1, 0, 1, 0], shop="b b a a", keep=[1, 1, 1, 0])
    options = {"by": "shop", "every": "day", "last": "3d", "where": "keep = 1"}
    found = results("accuracy >= reference", data, keys=TIME | {"reference": reference}, **options)
    assert [one.compared_to for one in found if one.status == "pass"] == [1, 0.5]


@pytest.mark.parametrize("last", [{}, {"last": "2d"}])
def test_a_slice_whose_rows_all_lack_a_time_is_not_skipped(last):
    data = at("2027-03-09", None, None, shop="a b b")
    found = results("accuracy >= 1", data, keys=TIME, by="shop", every="day", **last)
    assert [one.status for one in found] == ["pass", "inconclusive"]


def test_a_stray_old_time_needs_little_memory():
    counts(at("2027-01-01"), "Asia/Kolkata", every="year")  # so that all is imported
    tracemalloc.start()
    try:
        found = counts(at("1900-01-05", "2027-01-01"), "Asia/Kolkata", every="year")
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert (found["1900"], found["2027"], len(found)) == (1, 1, 128)


def test_rows_fails_by_itself_in_the_newest_window():
    found = statuses("rows >= 1", at("2027-03-08"), keys=TIME, every="day", last="3d")
    assert found == {"2027-03-08": "pass", "2027-03-09": "fail"}


def test_a_window_that_lost_all_its_rows_has_no_count_to_pass():
    data = at("2027-03-08", "2027-03-09") | {"y_pred": [1, None]}
    found = statuses("fp <= 0", data, keys=TIME, every="day", allow_missing="100%")
    assert found == {"2027-03-08": "pass", "2027-03-09": "inconclusive"}


def test_no_window_at_all_says_why():
    data = at("2027-03-10")
    assert (
        "no row matches" in only("fp <= 0", data, keys=TIME, every="day", where="y_pred = 0").reason
    )
    assert "no complete day" in only("fp <= 0", data, keys=TIME, every="day", last="1d").reason
