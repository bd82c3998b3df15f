"""The rows at fault: five in a report, and all of them on request."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from checking import cut_small

import modelcheck

ORDERS = {
    "id": [1, 2, 2, 4, 5, 2],
    "country": ["DE", "XX", "FR", "NA", "DE", "DE"],
    "price": [10.0, -3.0, None, 5.0, -1.0, 7.0],
}


def at_fault(rules, data=ORDERS, **keys):
    """The rules that each row at fault breaks, by the row's place in the table."""
    table = pl.DataFrame(data).with_row_index("place")
    found = modelcheck.evaluate(rules, table, **keys).failing_rows()
    assert found.columns == [*table.columns, "modelcheck_rules"]
    assert found.drop("modelcheck_rules").equals(table[found["place"]])
    return dict(found.select("place", "modelcheck_rules").rows())


def test_a_leak_is_found_in_any_row_of_the_reference():
    rule = {"check": "unseen_rate(id) == 100%", "where": "country = 'DE'"}
    assert list(at_fault([rule], reference={"id": [5, 9], "country": ["FR", "DE"]})) == [4]


@pytest.mark.parametrize(
    ("check", "places"),
    [
        ("share(country IN ('DE', 'FR')) >= 90%", [1, 3]),
        ("share(country = 'DE') <= 10%", [0, 4, 5]),
        ("count(id > 3) == 0", [3, 4]),
        ("count(price < 0) == 0", [1, 2, 4]),  # the condition has no answer for one of them
        ("missing_rate(country) <= 0", [3]),
        ("duplicate_rate(id) <= 0", [2, 5]),
        ("duplicate_rate(id, country) <= 0", []),
        ("unseen_rate(id) <= 0", [3, 4]),
        ("unseen_rate(id) == 100%", [0, 1, 2, 5]),
        ("share(country = 'DE') >= 10%", []),
    ],
)
def test_the_rows_at_fault_are_those_that_push_the_value_the_wrong_way(check, places):
    assert at_fault([check], reference={"id": [1, 2]}) == dict.fromkeys(places, check)


def test_a_row_is_listed_once_with_every_rule_that_it_breaks():
    contract = {
        "id": {"unique": True},
        "country": {"values": ["DE", "FR", "NA"]},
        "price": {"min": 0},
    }
    assert at_fault(["rows > 0"], contract=contract) == {
        1: "country: values; price: min",
        2: "id: unique; price: missing",
        4: "price: min",
        5: "id: unique",
    }


def test_only_the_slices_that_missed_have_rows_at_fault():
    rule = {"name": "cheap", "check": "share(id < 3) >= 60%", "by": "country"}
    assert at_fault([rule]) == {3: "cheap"}


def test_a_rule_for_each_column_names_the_column():
    rule = {"name": "filled", "check": "missing_rate(each) <= 0", "for_each": ["c*", "pr*"]}
    assert at_fault([rule]) == {2: "filled (price)", 3: "filled (country)"}


def test_rules_with_different_spans_share_one_list():
    now = datetime(2027, 1, 10, tzinfo=UTC)
    data = {"ts": [now - timedelta(days=days) for days in (9, 3, 0.5)], "x": [-1, -1, -1]}
    rules = [{"name": last, "check": "count(x < 0) == 0", "last": last} for last in ("1d", "5d")]
    assert at_fault(rules, data, columns={"time": "ts"}, now=now) == {1: "5d", 2: "1d; 5d"}


def test_a_report_shows_the_first_five_with_the_cells_that_were_tested():
    data = {"id": list("abcdefgh"), "low": [9] * 8, "high": [10, *range(7)], "other": [0] * 8}
    report = modelcheck.evaluate("count(high < low) == 0", data, columns={"id": "id"})
    sample = report.suites[0].rules[0].failing_rows
    assert sample.columns == ("row", "id", "high", "low")
    assert sample.rows == tuple((str(n + 2), "bcdef"[n], str(n), "9") for n in range(5))


def test_many_parts_give_every_row_in_order(monkeypatch):
    cut_small(monkeypatch, 64)
    ids = np.random.default_rng(0).integers(0, 1500, 2000)
    repeats = np.flatnonzero(~pl.Series(ids).is_first_distinct().to_numpy()).tolist()
    assert list(at_fault(["duplicate_rate(id) <= 0"], {"id": ids})) == repeats
    (rule,) = modelcheck.evaluate("duplicate_rate(id) <= 0", {"id": ids}).suites[0].rules
    assert [int(row[0]) - 1 for row in rule.failing_rows.rows] == repeats[:5]


def test_files_that_store_a_column_differently_give_it_as_text(tmp_path):
    pl.DataFrame({"x": [-1, 1]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": ["oops", "2"]}).write_parquet(tmp_path / "b.parquet")
    report = modelcheck.evaluate({"rules": ["rows > 0"], "contract": {"x": {"min": 0}}}, tmp_path)
    assert report.failing_rows()["x"].to_list() == ["-1", "oops"]
