"""What a new user gets wrong: no slip passes, and each message names the remedy."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from checking import only, refused, value
from command_line import TABLE, cli, folder, process, read_json, write  # noqa: F401
from loading import workbook

import modelcheck

NAN = float("nan")


@pytest.mark.parametrize(
    ("option", "first", "second"),
    [
        ("--data", "bad.csv", "t.csv"),
        ("--baseline", "bad.csv", "t.csv"),
        ("--cutoff", "0.1", "0.2"),
        ("--positive", "0", "1"),
        ("--history", "a.db", "b.db"),
        ("--now", "2027-01-01", "2027-01-02"),
    ],
)
def test_an_option_of_one_value_refuses_a_second(option, first, second):
    run = cli("check", "good.yaml", option, first, option, second, "--report", "r.json")
    assert (run.status, read_json("r.json")["passed"]) == (2, False)
    assert f"{option} is given more than once" in run.err


@pytest.mark.parametrize("tables", [["a.json", "t.csv"], ["{path: a.json}"]])
def test_a_broken_run_does_not_write_over_a_table(tables):
    write("a.json", "[]")
    options = [f"--data={table}" for table in tables]
    assert cli("check", "absent.yaml", *options, "--report", "a.json").status == 2
    assert read_json("a.json") == []


@pytest.mark.parametrize("start", [["chek"], [], ["--bogus", "check"]])
def test_a_mistyped_command_turns_the_report_red(start):
    write("r.json", '{"passed": true}')
    assert cli(*start, "good.yaml", "--report", "r.json").status == 2
    assert read_json("r.json")["passed"] is False


def test_rule_files_behind_a_link_are_checked_once():
    write("rules/a.modelcheck.yaml", "rules: [f1 > 0]")
    write("real/b.modelcheck.yaml", "rules: [f1 > 0.99]")
    Path("rules/shared").symlink_to("../real")
    Path("rules/circle").symlink_to(".")
    run = cli("check", "rules", "--data", "t.csv", "--format", "json")
    assert [result["status"] for result in run.results] == ["pass", "fail"]


def test_an_empty_argument_is_not_the_current_folder():
    write("a.modelcheck.yaml", "data: t.csv\nrules: [f1 > 0]")
    run = cli("check", "", "--report", "r.json")
    assert (run.status, read_json("r.json")["passed"]) == (2, False)
    assert "the path is empty" in run.err


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.json"])
def test_a_table_in_place_of_a_rule_file(name):
    pl.read_csv("t.csv").write_parquet("t.parquet")
    pl.read_csv("t.csv").write_json("t.json")
    run = cli("check", name, "--rule", "f1 > 0")
    assert (run.status, "give it with --data" in run.err) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written():
    with Path("/dev/full").open("w") as full, process("check", "good.yaml", stdout=full) as run:
        assert run.stderr.read().startswith("error: the output could not be written")
    assert run.returncode == 2


def test_options_and_init_take_a_source_in_its_long_form():
    rows = [line.split(",") for line in TABLE.splitlines()]
    workbook("two.xlsx", Notes=[["none"]], Scores=rows)
    source = "{path: two.xlsx, sheet: Scores}"
    assert cli("init", source, "--output", "rules/a.yaml").status == 0
    assert "data: {path: ../two.xlsx, sheet: Scores}" in Path("rules/a.yaml").read_text()
    assert cli("check", "rules/a.yaml").status == 0
    assert cli("check", "--data", source, "--rule", "rows == 10").status == 0
    rule = ("--rule", "f1 >= baseline", "--column", "id=id")
    assert cli("check", "good.yaml", "--baseline", source, *rule).status == 0
    write("{a}", TABLE)
    assert cli("check", "good.yaml", "--data", "{a}").status == 0


def test_a_file_marked_as_utf_16_is_told_so():
    Path("t.csv").write_text(TABLE, encoding="utf-16")
    assert "encoding: utf-16}" in cli("check", "good.yaml").err


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n0,1\ny_true,y_pred\n1,1\n",
        "u7,.25,1e-3\nid,y_true,y_pred\nu8,1,1\n",
        "cat,dog\ny_true,y_pred\ncat,cat\ndog,dog\n",
    ],
)
def test_rows_above_the_header_are_not_titles(text):
    write("t.csv", text)
    workbook("t.xlsx", Scores=[line.split(",") for line in text.splitlines()])
    for table in ("t.csv", "t.xlsx"):
        with refused(table, "above the header"):
            value("accuracy", table)


def test_titles_as_wide_as_the_table_are_passed_over():
    write("t.csv", "Model,churn\nExported,2027-01-02\nRows,1\n2027,\ny_true,y_pred\n1,1\n")
    assert value("accuracy", "t.csv") == 1


@pytest.mark.parametrize("last", ["Total;18,5;18", "grand total:;18,5;18\n;;\n;;"])
def test_a_row_of_totals_is_refused(last):
    text = f"shop;y_true;y_pred\na;1;4\nb;2,5;2\nc;4;1\nd;5;6\ne;6;5\n{last}\n"
    write("t.csv", text)
    workbook("t.xlsx", Scores=[line.split(";") for line in text.splitlines()])
    for table in ("t.csv", "t.xlsx"):
        with refused(table, "row of totals"):
            value("r2", table)


@pytest.mark.parametrize("last", ["Total,2,2", "Total,90,90", "Total,9,9\nTotal,20,20"])
def test_other_rows_called_total_are_rows(last):
    write("t.csv", f"shop,y_true,y_pred\na,1,1\nb,3,3\nc,5,5\n{last}\n")
    assert value("mae", "t.csv") == 0


def test_a_label_is_not_a_total():
    write("t.csv", "y_true,y_pred,damage\n1,1,Partial\n0,0,Partial\n1,1,Total\n")
    assert value("accuracy", "t.csv") == 1


@pytest.mark.parametrize("again", ["y_pred,y_true", "Y_TRUE, Y_Pred"])
def test_a_header_repeated_in_another_order_or_case(again):
    text = f"y_true,y_pred\ny_true,y_true\n{again}\ncat,cat\n"
    write("t.csv", text)
    workbook("t.xlsx", Scores=[line.split(",") for line in text.splitlines()])
    for table in ("t.csv", "t.xlsx"):
        with refused(" 3: the header is repeated"):
            value("accuracy", table)


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_formulas_that_were_never_calculated_are_missing(engine):
    table = pd.DataFrame({"y_true": [1, "=1+1"], "y_pred": [1, "=100*5"]})
    table.to_excel("t.xlsx", index=False, engine=engine)
    report = modelcheck.evaluate(["mae <= 0", "accuracy >= 1"], "t.xlsx")
    assert [one.status for one in report.results] == ["inconclusive"] * 2
    assert "never calculated" in str(report)


def test_percentages_are_not_labels():
    write("t.csv", "y_true,y_pred\n1,90%\n1,1\n0,0\n")
    with refused("fractions such as 90%"):
        value("accuracy", "t.csv")


def test_labels_and_slices_with_a_decimal_comma():
    write("t.csv", "y_true;y_pred;y_score;g\n1,0;1;0,9;1,0\n0,0;0;0,2;1\n")
    assert value("roc_auc", "t.csv") == value("accuracy", "t.csv", by="g") == 1


def in_parquet(columns):
    pl.DataFrame(columns).write_parquet("t.parquet")
    return "t.parquet"


@pytest.mark.parametrize("table", [dict, pl.DataFrame, pa.table, in_parquet])
def test_a_row_of_nan_or_of_nulls_is_missing(table):
    for gap in (NAN, None):
        data = table({"y_true": [1.0, gap], "y_pred": [1.0, gap]})
        assert only("mae < 1", data).status == "inconclusive"


@pytest.mark.parametrize(
    "data",
    [
        {"y_true": np.array([1, NAN]), "y_pred": np.array([1, NAN])},
        {"y_true": ["a", NAN], "y_pred": np.array(["a", NAN], dtype=object)},
        [{"y_true": "a", "y_pred": "a"}, {"y_true": NAN, "y_pred": NAN}],
    ],
)
def test_nan_in_arrays_and_among_texts_is_missing(data):
    assert only("accuracy > 0", data).status == "inconclusive"


@pytest.mark.parametrize(
    "shaped",
    [
        lambda values: np.array(values)[:, None],
        lambda values: pd.DataFrame({"p": values}),
        lambda values: pl.DataFrame({"p": values}),
        lambda values: pa.table({"p": values}),
    ],
)
def test_an_array_of_one_column_is_that_column(shaped):
    assert value("mae", {"y_true": [1.0, 2.0], "y_pred": shaped([2.0, 4.0])}) == 1.5


@pytest.mark.parametrize("width", [2, 3])
def test_a_wider_array_gets_advice_that_fits(width):
    with refused(f"a matrix of {width} columns", "its own column", "as the score"):
        value("mae", {"y_true": [1, 2], "y_pred": np.ones((2, width))})


@pytest.mark.parametrize(
    ("rules", "remedy"),
    [
        ("- accuracy > 0.9\n    by: g", "`- check: accuracy > 0.9`"),
        ("- accuracy > 0.9  # high\n\n    by: g", "`- check: accuracy > 0.9`"),
        ("- accuracy: 0.9", "`accuracy >= 0.9`"),
        ("- metric: f1\n    min: 0.7", "unknown key 'metric'"),
        ("- MAE: 3", "`MAE <= 3`"),
        ("- f1(average=macro): '> 0.5'", "`f1(average=macro) > 0.5`"),
        ("- {check: f1 > 0, where: ts >= 2026-12-01}", "write '2026-12-01'"),
        ("- check: f1 > 0\n    where: g in ['a']", "IN ('a', 'b')"),
        ('- check: f1 > 0\n    where: g == "a"', "text goes in 'single quotes'"),
        ("- worst < 1", "Did you mean 'cost'? One of your own needs its file in `plugins`"),
        ("- f1 > 0\ntimezone: CEST", "Name one like Europe/Berlin"),
        ("- f1 > 0\ntimezone: GMT+1", "Name one like Europe/Berlin"),
    ],
)
def test_a_slip_in_a_rule_file_gets_its_own_remedy(rules, remedy):
    write("r.yaml", f"data: t.csv\nrules:\n  {rules}\n")
    with refused(remedy):
        modelcheck.evaluate("r.yaml")


def test_advice_on_a_database_address_is_not_masked(monkeypatch):
    pytest.importorskip("adbc_driver_sqlite")
    monkeypatch.setenv("WAREHOUSE", "sqlite:///absent.db")
    with refused("Write sqlite:///relative.db"):
        value("rows", {"url": "${WAREHOUSE}", "query": "SELECT 1"})
