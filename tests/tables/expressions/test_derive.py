"""Derived columns serve wherever a stored one does."""

import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
from loading import saved, source_of, whole

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.computed import load
from modelcheck.tables.contract import ColumnContract
from modelcheck.tables.expressions import check_derived
from modelcheck.tables.table import Need, Request

ORDERS = """price,cost,code,ordered,shipped
10,4,a-1,2027-01-01,2027-01-03
NA,1,NA,2027-01-02,
3,3.5,B-20,2027-01-02,2027-01-02
"""
TURNED = "CASE WHEN label = 1 THEN score ELSE 0 END"


def loaded(table, derive, *needs, options=None, **joined):
    request = Request(frozenset(needs), derive=tuple(derive.items()), **(options or {}))
    return load(source_of(table), request, strict=False, **joined)


def values(table, need):
    assert need not in table.faults, table.faults[need]
    column = whole(table)[need.column]
    return (as_text(column) if table.kinds[need] == "key" else column).to_list()


def day(number):
    return datetime(2027, 1, number, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "kind", "found", "expected"),
    [
        ("price - cost", "number", "number", [6, None, -0.5]),
        ("price - cost", "natural", "number", [6, None, -0.5]),
        ("price - cost", "key", "key", ["6", None, "-0.5"]),
        ("price - cost", "text", "text", ["6", None, "-0.5"]),
        ("price > 5", "key", "key", ["true", None, "false"]),
        ("price > 5 AND cost > 0 OR cost = 1", "number", "number", [1, 1, 0]),
        ("CASE WHEN price > 5 THEN 0.1 END", "number", "number", [0.1, None, None]),
        (
            "CASE WHEN price > 5 THEN 'dear' ELSE 'cheap' END",
            "natural",
            "key",
            ["dear", "cheap", "cheap"],
        ),
        ("coalesce(price, cost)", "number", "number", [10, 1, 3]),
        ("coalesce(price, cost)", "key", "key", ["10", "1", "3"]),
        ("coalesce(shipped, ordered)", "natural", "time", [day(3), day(2), day(2)]),
        ("greatest(shipped, ordered)", "time", "time", [day(3), day(2), day(2)]),
        ("ordered + INTERVAL '1 week'", "time", "time", [day(8), day(9), day(9)]),
        ("date(shipped)", "key", "key", ["2027-01-03", None, "2027-01-02"]),
        ("shipped - ordered", "number", "number", [172800, None, 0]),
        ("(shipped - ordered) / INTERVAL '1 day'", "number", "number", [2, None, 0]),
        ("lower(code)", "key", "key", ["a-1", None, "b-20"]),
        ("replace(code, '-', '')", "text", "text", ["a1", None, "B20"]),
        ("substr(code, 3)", "number", "number", [1, None, 20]),
        ("'[\"' || code || '\"]'", "list", "list", [["a-1"], None, ["B-20"]]),
        ("code", "key", "key", ["a-1", "NA", "B-20"]),
        ("ordered", "natural", "time", [day(1), day(2), day(2)]),
        ("1", "number", "number", [1, 1, 1]),
    ],
)
def test_each_kind_of_value_as_each_kind_of_need(tmp_path, text, kind, found, expected):
    need = Need("X", kind)
    table = loaded(saved(tmp_path, ORDERS), {"x": text}, need)
    assert values(table, need) == expected
    assert table.kinds == {need: found}
    assert whole(table).columns == [need.column]


def test_later_columns_conditions_and_contracts_may_use_one(tmp_path):
    derive = {"margin": "price - cost", "rate": "margin / price", "delay": "shipped - ordered"}
    rate, gain = Need("rate", "number"), Need("margin > 0", "condition")
    late, vague = Need("delay > INTERVAL '1 day'", "condition"), Need("delay > 1", "condition")
    low, fraction = (Need("margin", "breach", key=key) for key in ("min", "type"))
    options = {"contract": (ColumnContract("margin", "integer", min="0"),)}
    needs = (rate, gain, late, vague, low, fraction)
    table = loaded(saved(tmp_path, ORDERS), derive, *needs, options=options)
    assert values(table, rate) == [0.6, None, -0.5 / 3]
    assert values(table, gain) == values(table, late) == [True, None, False]
    assert values(table, low) == values(table, fraction) == [False, False, True]
    assert "length of time" in table.faults[vague]


def test_a_text_answer_keeps_its_spelling():
    need = Need("x", "text")
    assert values(loaded({"a": [" 1.0", "TRUE"]}, {"x": "trim(a)"}, need), need) == ["1.0", "TRUE"]


@pytest.mark.parametrize(
    ("derive", "fault"),
    [
        ({"x": "price - gone"}, "no column 'gone'"),
        ({"y": "code + 1", "x": "y * 2"}, "'a-1' in the column 'code' is not a number"),
        ({"x": "upper(code)"}, "'A-1', which is not a number"),
        ({"x": "date(ordered)"}, "it is a time, where a number is needed"),
        ({"cost": "price", "x": "cost + 1"}, "already has a column 'cost'"),
        ({"x": "x + 1"}, "only the derived columns above"),
    ],
)
def test_a_fault_stays_with_what_rests_on_it(tmp_path, derive, fault):
    source, x, price = saved(tmp_path, ORDERS), Need("x", "number"), Need("price", "number")
    test = Need("x > 0", "condition")
    table = loaded(source, derive, x, test, price)
    assert set(table.faults) == {x, test}
    assert fault in table.faults[x] == table.faults[test]
    assert table.faults[x].count("`derive: ") == 1
    assert set(table.kinds) == {price}
    with pytest.raises(ModelcheckError, match=fault):
        load(source, Request(frozenset([x]), derive=tuple(derive.items())))


def test_everything_patterns_and_optional_needs_find_derived_columns():
    derive = {"p_a": "s", "p_b": "1 - s", "w": "gone * 2"}
    table = loaded({"s": [0.25]}, derive, options={"everything": True})
    assert {need.name for need in table.kinds} == {"s", "p_a", "p_b"}
    assert {need.kind for need in table.kinds} == {"natural", "key"}
    assert not table.faults
    options = {
        "patterns": frozenset([Need("p_{label}", "number")]),
        "optional": frozenset([Need("w", "number")]),
    }
    table = loaded({"s": [0.25]}, derive, options=options)
    assert whole(table).to_dicts() == [{"number:p_a": 0.25, "number:p_b": 0.75}]
    assert not table.faults


def by_id(table, need):
    return dict(zip(values(table, Need("id", "key")), values(table, need), strict=True))


def test_else_makes_up_no_value_for_a_row_that_its_table_lacks():
    derive = {"p": TURNED, "y": "CASE WHEN outcome = 'left' THEN 1 ELSE 0 END"}
    p, old, y = Need("p", "number"), Need("p", "number", of_baseline=True), Need("y", "number")
    table = loaded(
        {"id": [1, 2], "label": [1, 0], "score": [0.9, 0.8]},
        derive,
        *(p, old, y, Need("id", "key")),
        targets=source_of({"id": [1, 3], "outcome": ["left", "stayed"]}),
        baseline=source_of({"id": [1, 3], "label": [1, 1], "score": [0.6, 0.7]}),
        id="id",
        target="y",
        outputs=["p"],
    )
    assert by_id(table, p) == {"1": 0.9, "2": 0, "3": None}
    assert by_id(table, old) == {"1": 0.6, "2": None, "3": 0.7}
    assert by_id(table, y) == {"1": 1, "2": None, "3": 0}
    assert table.sides == {old: "baseline", y: "targets"}


def test_the_baseline_never_stands_in_for_the_model():
    p = Need("p", "number")
    baseline = source_of({"id": [1], "label": [1], "score": [0.6]})
    data = {"id": [1], "label": [1]}
    table = loaded(data, {"p": TURNED}, p, baseline=baseline, id="id", outputs=["p"])
    assert "`data` lacks a column" in table.faults[p]


def test_a_baseline_borrows_the_target_and_nothing_else():
    right, slow = (Need(name, "number", of_baseline=True) for name in ("right", "slow"))
    table = loaded(
        {"id": [1, 2], "y": [1, 0], "guess": [1, 0], "ms": [1, 1]},
        {"right": "y = guess", "slow": "ms > 5"},
        *(right, slow, Need("id", "key")),
        baseline=source_of({"id": [1, 2], "guess": [1, 1]}),
        id="id",
        target="y",
        outputs=["guess"],
    )
    assert by_id(table, right) == {"1": 1, "2": 0}
    assert "no column 'ms'" in table.faults[slow]


def test_a_row_that_the_model_left_out_is_unknown():
    band, test = Need("band", "key"), Need("band = 'low' AND y = 1", "condition")
    table = loaded(
        {"id": [1], "amount": [5]},
        {"band": "CASE WHEN amount > 9 THEN 'high' ELSE 'low' END"},
        *(band, test, Need("id", "key")),
        targets=source_of({"id": [1, 2, 3], "y": [1, 1, 0]}),
        id="id",
        target="y",
    )
    assert by_id(table, band) == {"1": "low", "2": None, "3": None}
    assert by_id(table, test) == {"1": True, "2": None, "3": False}
    flags = whole(table).sort("key:id")
    assert flags[band.unknown].to_list() == [False, True, True]
    assert flags[test.unknown].to_list() == [False, True, False]
    assert table.sides == {test: "targets"}


@pytest.mark.parametrize("id", ["id", ("id", "n")])
def test_tables_are_joined_on_a_derived_id(tmp_path, id):
    y, old = Need("y", "number"), Need("s", "number", of_baseline=True)
    joined = {
        "targets": source_of({"id": ["b3", "a2"], "y": [0, 1], "n": [1, 1]}),
        "baseline": source_of({"shop": ["b", "A"], "row": [2, 1], "s": [0.4, 0.3], "n": [1, 1]}),
        "id": id,
        "target": "y",
    }
    data = saved(tmp_path, "shop,row,n\nA,1,1\nB,2,1\n")
    derive = {"next": "row + 1", "id": "lower(shop) || next", "loud": "upper(id)"}
    table = loaded(data, derive, y, old, Need("id", "key"), Need("loud", "key"), **joined)
    assert by_id(table, y) == {"a2": 1, "b3": 0}
    assert by_id(table, old) == {"a2": 0.3, "b3": 0.4}
    assert by_id(table, Need("loud", "key")) == {"a2": "A2", "b3": "B3"}
    assert table.header == ("shop", "row", "n")
    with pytest.raises(ModelcheckError, match="is the id, but there is no column 'gone'"):
        loaded(data, {"id": "lower(gone)"}, y, **joined)


def test_a_float32_score_stays_float32():
    need = Need("p", "number")
    frame = {"label": [1], "score": pl.Series([0.7], dtype=pl.Float32)}
    assert whole(loaded(frame, {"p": TURNED}, need))[need.column].dtype == pl.Float32


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X + 1", "from itself"),
        ("below * 2", "derived below it"),
        ("frobnicate(above)", "not a function"),
        ("sum(above)", "cannot aggregate"),
        ("CASE WHEN above THEN 1 ELSE 'no' END", "where a number is needed"),
        ("", "write an expression"),
    ],
)
def test_what_is_refused_without_any_data(text, message):
    check_derived("x", "above + stored", ["above"], ["below"])
    with pytest.raises(ModelcheckError, match=f"derive: x.*{message}"):
        check_derived("x", text, ["above"], ["below"])


def test_a_contract_and_a_plain_column_import_no_sql_parser():
    program = """
import sys
from loading import source_of
from modelcheck.tables.computed import load
from modelcheck.tables.table import Need, Request
needs = frozenset([Need("a", "number"), Need("a", "breach", key="missing")])
assert len(load(source_of({"a": [1]}), Request(needs)).kinds) == 2
assert "sqlglot" not in sys.modules
"""
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path}{program}"], check=True
    )
