"""Tables that would pass a rule, if a doubt about them were settled in the model's favour."""

import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from loading import cells, refusal, saved, workbook

import modelcheck
from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats import scans
from modelcheck.tables.formats import text as texts
from modelcheck.tables.table import Need

Y = [110, 180, 150, 125, 195, 140]
STORES = "store,sales\n" + "".join(f"s{n},{y}\n" for n, y in enumerate(Y))


def results(rules, data, **keys):
    report = modelcheck.evaluate(rules, data=data, **keys)
    return [result for suite in report.suites for rule in suite.rules for result in rule.results]


def value(rule, data, **keys):
    (result,) = results([rule], data, **keys)
    return result.value


def passes(rule, data, **keys):
    return modelcheck.evaluate([rule], data=data, **keys).passed


def written(folder, text, name="t.csv"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("kinds", [{}, {"store": "key"}])
@pytest.mark.parametrize("separator", [",", ";"])
def test_totals_in_a_column_that_no_rule_reads(tmp_path, kinds, separator):
    source = saved(tmp_path, (STORES + "Total,900\n").replace(",", separator))
    assert "line 8: this looks like a row of totals" in refusal(source, **kinds)


def test_rows_alone_does_not_count_totals_of_any_source(tmp_path):
    frame = pl.DataFrame({"store": [*"abcdef", "All"], "sales": [*Y, 900]})
    frame.write_parquet(tmp_path / "t.parquet")
    book = workbook(tmp_path / "t.xlsx", one=[frame.columns, *frame.rows()])
    large = written(tmp_path, "n,k\n" + "a,2\n" * 60_000 + "Total,120000\n")
    for data in (frame, tmp_path / "t.parquet", book, large):
        with pytest.raises(ModelcheckError, match="row of totals"):
            passes("rows >= 7", data)
    assert value("rows >= 6", written(tmp_path, STORES)) == 6


@pytest.mark.parametrize(
    "other", [range(7), range(1, 8), [2027] * 7, [0.5, 0.7, 0.9, 0.2, 0.4, 0.5, 0.53]]
)
def test_totals_beside_a_mean_or_the_row_s_number(other):
    assert "row of totals" in refusal({"y": [*Y, 900], "other": other}, y="number")


@pytest.mark.parametrize(
    "note", ["Source: the ledger\n", "# exported,\n\n", "(6 rows)\nEnd\n", "\nSee the wiki\n,\n"]
)
def test_a_note_below_the_table_is_no_row(tmp_path, note):
    assert "looks like a note" in refusal(saved(tmp_path, STORES + note))


def test_a_note_is_found_in_a_workbook_and_past_the_edge_of_a_part(tmp_path, monkeypatch):
    rows = [["city", "n"], ["New York", 1], ["Oslo", 2], [], ["As of Monday"]]
    assert "row 5: 'As of Monday'" in refusal(workbook(tmp_path / "t.xlsx", one=rows))
    monkeypatch.setattr(texts, "BLOCK_BYTES", 64)
    monkeypatch.setattr(scans, "PART_ROWS", 8)
    for rows in range(20, 36):
        source = saved(tmp_path, "a,b\n" + "x,0\n" * rows + "The end\n")
        assert f"line {rows + 2}: 'The end'" in refusal(source)


@pytest.mark.parametrize(
    "text", [STORES + "s7,\n", "q,a\nWho is it?,me\nWhy not?,\n", "q\na\nb c\n"]
)
def test_a_last_row_that_lacks_values_is_a_row(tmp_path, text):
    assert value("rows >= 1", written(tmp_path, text)) == text.count("\n") - 1


@pytest.mark.parametrize("rule", ["count(m.error IS NOT NULL) == 0", "missing_rate(m.n) <= 50%"])
def test_broken_json_is_a_bad_cell(tmp_path, rule):
    rows = ['{"error": null, "n": 1}', '{"error": "boom', '{"n": 2}']
    pl.DataFrame({"k": [1, 2, 3], "m": rows}).write_csv(tmp_path / "t.csv")
    with pytest.raises(ModelcheckError, match=r"line 3: .*boom.* is not valid JSON") as caught:
        results([rule, "mean(k) == 2"], tmp_path / "t.csv")
    assert caught.value.report.suites[0].rules[1].error is None


def test_a_contract_counts_broken_json_as_missing():
    data = {"m": ['{"n": 1}', '{"n": ', '{"n": 2}']}
    found = results(["rows == 3"], data, contract={"m.n": {"type": "integer"}})
    assert sorted(result.value for result in found if result.status == "fail") == [1]


def test_broken_json_outside_the_spans_does_not_matter():
    days = [datetime(2027, 1, day, tzinfo=UTC) for day in (1, 2, 3)]
    spans = {"spans": (Need("t", "time"), ((days[1], days[2]),))}
    table = {"t": days[:2], "m": ["{", '{"n": 1}']}
    assert cells(table, options=spans, **{"t": "time", "m.n": "number"})["m.n"] == [1]


def test_a_stray_date_does_not_decide_the_order_of_many():
    dates = [f"{day:02}/12/2025" for day in range(1, 11)]
    assert "only 1 cell can show" in refusal({"t": [*dates, "01/13/2025"]}, t="time")
    assert cells({"t": [*dates, "13/12/2025", "14/12/2025"]}, t="time")["t"][0].month == 12


@pytest.mark.parametrize(
    ("score", "keys"),
    [
        ("NA", {}),
        ("-999", {"missing": ["-999"]}),
        ("oops", {"contract": {"s": {"type": "number", "tolerate": "50%"}}}),
    ],
)
def test_only_an_empty_score_was_not_retrieved(tmp_path, score, keys):
    keys = keys | {"columns": {"query": "q", "score": "s"}}
    assert not passes(
        "mrr >= 0.9", written(tmp_path, f"q,y_true,s\na,0,{score}\na,1,0.5\n"), **keys
    )
    assert passes(
        "mrr >= 0.9", written(tmp_path, "q,y_true,s\na,0,\na,1,0.5\n"), columns=keys["columns"]
    )


def breaking_text(data, column="x"):
    found = results(["rows >= 1"], data, contract={column: {"type": "text"}})
    return sum(result.value for result in found if result.status == "fail")


@pytest.mark.parametrize(
    ("column", "broken"), [(["a", 7, "b"], 1), (["007", 1.5, True], 2), (["1", "2", "a"], 0)]
)
def test_stored_numbers_among_text_are_no_text(tmp_path, column, broken):
    lines = "\n".join(json.dumps({"x": cell, "m": {"x": cell}}) for cell in column)
    for data in (
        written(tmp_path, lines, "t.jsonl"),
        workbook(tmp_path / "t.xlsx", one=[["x"], *zip(column)]),
        {"x": column},
        pd.DataFrame({"x": column}),
    ):
        assert breaking_text(data) == broken
    assert breaking_text(tmp_path / "t.jsonl", "m.x") == broken


def test_a_target_from_several_columns_rests_on_targets():
    keys = {"derive": {"y_true": "price * units"}, "columns": {"id": "id"}}
    targets = {"id": [1, 2], "price": [10, 20], "units": [1, 1]}
    data = {"id": [1, 2], "y_pred": [10, 5], "price": [10, 5]}
    with pytest.raises(ModelcheckError, match="disagree on 'price'"):
        passes("mae == 0", data, targets=targets, **keys)
    assert not passes("mae == 0", data, targets=targets | {"price": [10, None]}, **keys)
    assert passes("mae == 0", data, targets={"id": [1, 2], "units": [1, 1]}, **keys)


@pytest.mark.parametrize(
    "derive",
    [
        {"y_pred": "CASE WHEN s > 0.5 THEN 1 ELSE 0 END"},
        {"clipped": "greatest(s, 0)", "y_pred": "round(clipped)"},
    ],
)
def test_an_empty_cell_makes_up_no_prediction(derive):
    data = {"y_true": [1, 0], "s": [0.9, None]}
    assert not passes("accuracy == 1", data, derive=derive)
    assert passes("accuracy == 1", data | {"s": [0.9, 0.1]}, derive=derive)


def test_else_covers_null_where_it_is_asked_to_and_in_other_columns():
    data = {"y_true": [1, 0], "s": [0.9, None]}
    filled = {"y_pred": "CASE WHEN s > 0.5 THEN 1 WHEN s IS NULL THEN 0 ELSE 1 END"}
    assert passes("accuracy == 1", data, derive=filled)
    assert value("sum(n) > 0", data, derive={"n": "CASE WHEN s > 0.5 THEN 1 ELSE 2 END"}) == 3


def test_a_score_derived_from_nan_is_missing():
    keys = {"derive": {"y_score": "2 * s"}, "columns": {"query": "q"}}
    data = {"q": ["a", "a"], "y_true": [0, 1]}
    assert not passes("mrr == 1", data | {"s": [float("nan"), 0.5]}, **keys)
    assert passes("mrr == 1", data | {"s": [None, 0.5]}, **keys)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("prefix", ["", "p_"])
def test_a_frame_s_names_must_fit_the_labels(frame, prefix):
    scores = frame({f"{prefix}dog": [0.9, 0.2], f"{prefix}cat": [0.1, 0.8]})
    data = {"y_true": ["cat", "dog"], "y_score": scores}
    with pytest.raises(ModelcheckError, match="but the order of `labels` is 'cat', 'dog'"):
        passes("accuracy == 1", data, labels=["cat", "dog"], cutoff="top")
    assert value("accuracy == 1", data, labels=["dog", "cat"], cutoff="top") == 0


def test_frames_of_labels_must_be_in_one_order():
    true = pd.DataFrame({"a": [1, 0], "b": [0, 1]})
    with pytest.raises(ModelcheckError, match="Put them in one order"):
        passes("accuracy == 1", {"y_true": true, "y_pred": true.set_axis(["b", "a"], axis=1)})
    assert passes("accuracy == 1", {"y_true": true, "y_pred": pd.DataFrame(true.to_numpy())})


def test_numbered_columns_name_no_label():
    data = {"y_true": [1, 2], "y_score": pd.DataFrame([[0.9, 0.1], [0.2, 0.8]])}
    assert passes("accuracy == 1", data, labels=[1, 2], cutoff="top")


@pytest.mark.parametrize(
    ("derive", "fault"),
    [({"x": "prise * 2"}, "no table has a column 'prise'"), ({"cost": "price"}, "already has")],
)
def test_a_derived_column_that_no_rule_reads_is_checked(derive, fault):
    data = {"price": [1], "cost": [1], "m": [{"n": 1}]}
    with pytest.raises(ModelcheckError, match=fault) as caught:
        passes("rows == 1", data, derive=derive)
    assert caught.value.report.suites[0].rules[0].results[0].status == "pass"
    assert passes("rows == 1", data, derive={"x": "m.n * price", "y": "x + 1"})
