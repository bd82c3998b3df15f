"""A contract's keys are ordinary rules, whose values are counts of rows."""

from datetime import UTC, datetime, timedelta

import pytest

import modelcheck

NOW = datetime(2027, 3, 10, tzinfo=UTC)
ORDERS = """\
id,country,price,code,customer,at
1,DE,10,AB-1,7,2027-03-09
2,NA,free,AB-12x,8,2027-03-09
2,MX,-1,,9,2027-03-09
3,FR,NA,CD-3,7,2027-03-09
3,MX,20000,cd-4,,2027-01-01
"""


def counts(report):
    return {result.rule: result.value for result in report.results}


def misses(report):
    return {result.rule: result.status for result in report.results if result.missed}


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "customers.csv").write_text("id\n7\n8\n")
    contract = {
        "id": {"type": "integer", "unique": True},
        "country": {"values": ["DE", "FR", "NA"]},
        "price": {"type": "number", "min": 0, "max": 10_000},
        "code": {"pattern": "[A-Z]{2}-[0-9]+"},
        "customer": {"in": {"data": str(tmp_path / "customers.csv"), "column": "id"}},
    }
    keys = {"contract": contract, "columns": {"time": "at"}, "now": NOW}
    return lambda rules=(), **more: modelcheck.evaluate(
        rules, tmp_path / "orders.csv", **keys, **more
    )


def test_each_key_counts_the_rows_that_break_it(orders):
    report = orders()
    assert {rule: count for rule, count in counts(report).items() if count} == {
        "id: unique": 2,
        "country: values": 2,
        "price: missing": 1,
        "price: type": 1,
        "price: min": 2,
        "price: max": 2,
        "code: missing": 1,
        "code: pattern": 2,
        "customer: missing": 1,
        "customer: in": 1,
    }
    assert misses(report) == {rule: "fail" for rule, count in counts(report).items() if count}


@pytest.mark.parametrize("scope", [{"last": "7d"}, {"where": "at > '2027-02-01'"}])
def test_the_top_levels_scope_applies(orders, scope):
    found = counts(orders(**scope))
    assert [found[rule] for rule in ("id: unique", "price: max", "customer: missing")] == [1, 1, 0]


@pytest.mark.parametrize("scope", [{"last": "1h"}, {"where": "id > 9"}, {"where": "customer < 9"}])
def test_a_scope_that_is_empty_or_in_doubt_passes_nothing(orders, scope):
    assert {result.status for result in orders(**scope).results} == {"inconclusive"}


def test_other_rules_take_a_cell_of_the_wrong_type_as_missing(orders):
    rule = {"check": "max(each) <= 50000", "for_each": ["id", "price"]}
    of_id, of_price = (r for r in orders([rule], where="id < 3").results if "column" in r.slice)
    assert (of_id.status, of_id.value) == ("pass", 2)
    assert of_price.reason.startswith("1 of 3 rows")


def test_an_absent_column_fails_and_its_other_rules_are_not_judged():
    report = modelcheck.evaluate([], {"a": [1]}, contract={"a": {}, "b": {"min": 0}})
    assert misses(report) == {
        "b: present": "fail",
        "b: missing": "inconclusive",
        "b: min": "inconclusive",
    }


@pytest.mark.parametrize(
    ("column", "missed"),
    [
        ({"min": 0, "missing": "10%", "tolerate": "20%"}, []),
        ({"min": 0, "missing": "10%", "tolerate": "19%"}, ["a: min"]),
        ({"min": 0, "missing": "9%", "tolerate": "50%"}, ["a: missing"]),
    ],
)
def test_missing_and_tolerate_each_allow_their_own_share(column, missed):
    data = {"a": [None, -1, -1, *range(7)], "b": range(10)}
    assert [*misses(modelcheck.evaluate([], data, contract={"a": column}))] == missed


def test_the_top_levels_excuses_do_not_loosen_a_contract():
    data = {"a": [None, -1, *range(8)], "b": range(10)}
    keys = {"allow_missing": "50%", "skip_below": 99}
    report = modelcheck.evaluate(["rows > 0"], data, contract={"a": {"min": 0}}, **keys)
    assert misses(report) == {"a: missing": "fail", "a: min": "fail"}


def test_a_column_of_severity_warn_leaves_the_gate_open():
    report = modelcheck.evaluate([], {"a": [-1]}, contract={"a": {"min": 0, "severity": "warn"}})
    assert (misses(report), report.passed) == ({"a: min": "fail"}, True)


@pytest.mark.parametrize(("setting", "passed"), [("warn", True), ("error", False)])
def test_extra_columns_are_named(setting, passed):
    data = {"A": [1], "leak": [1], "meta": [{"tier": 1}]}
    contract = {"a": {}, "meta.tier": {}}
    report = modelcheck.evaluate([], data, contract=contract, extra_columns=setting)
    (miss,) = (result for result in report.results if result.missed)
    assert (miss.rule, miss.value, report.passed) == ("extra_columns", 1, passed)
    assert "'leak'" in miss.note


def test_a_repeat_of_a_row_before_the_span_is_not_seen_in_it():
    data = {"id": [1, 1], "at": [NOW - timedelta(days=9), NOW - timedelta(hours=1)]}
    keys = {"contract": {"id": {"unique": True}}, "columns": {"time": "at"}, "now": NOW}
    assert modelcheck.evaluate([], data, last="1d", **keys).passed
    assert not modelcheck.evaluate([], data, last="10d", **keys).passed
