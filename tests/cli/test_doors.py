"""A broken rule, and failing rows, from the table to each door."""

import json
from pathlib import Path

import polars as pl
import pytest
from command_line import cli, folder, write  # noqa: F401

import modelcheck
from modelcheck import history

PARTLY_BROKEN = """\
data: t.csv
rules:
  - precision >= 0.7
  - {check: mean(absent) < 1, severity: %s}
  - recall >= 0.7
"""
severities = pytest.mark.parametrize("severity", ["error", "warn"])


@severities
def test_the_command_shows_the_other_verdicts_and_exits_2(severity):
    write("r.yaml", PARTLY_BROKEN % severity)
    run = cli("check", "r.yaml", "--format", "json", "--history", "h.db", "--report", "r.html")
    assert (run.status, "absent" in run.err) == (2, True)
    assert [result["status"] for result in run.results] == ["pass", "inconclusive", "fail"]
    assert [rule["passed"] for rule in json.loads(run.out)["suites"][0]["rules"]] == [1, 0, 0]
    assert [point.outcome for point in history.read("h.db").points] == ["pass", "error", "fail"]
    assert cli("check", "r.yaml").out.count("'absent'") == 1


def test_explain_searches_the_rules_that_were_checked():
    write("r.yaml", PARTLY_BROKEN % "error")
    run = cli("explain", "r.yaml")
    assert (run.status, "recall" in run.out, "unexpected" in run.err) == (2, True, False)


@severities
def test_evaluate_raises_with_the_other_verdicts(severity):
    write("r.yaml", PARTLY_BROKEN % severity)
    with pytest.raises(modelcheck.ModelcheckError, match="absent") as raised:
        modelcheck.evaluate("r.yaml")
    assert raised.value.report.metrics() == {"precision": 0.75, "recall": 0.6}


@severities
def test_in_pytest_the_broken_rule_fails_alone(pytester, severity):
    pytester.makefile(".csv", t="y_true,y_pred\n1,1\n0,0")
    pytester.makefile(".modelcheck.yaml", r=PARTLY_BROKEN % severity)
    run = pytester.runpytest_subprocess("--modelcheck-report=r.xml")
    run.assert_outcomes(passed=2, failed=1)
    run.stdout.fnmatch_lines(["FAILED r.modelcheck.yaml::mean-absent*"])
    assert 'tests="3" failures="0" errors="1"' in (pytester.path / "r.xml").read_text()


@pytest.mark.parametrize(("name", "read"), [("b.csv", pl.read_csv), ("b.parquet", pl.read_parquet)])
def test_five_failing_rows_are_shown_and_all_are_written(name, read):
    rows = "".join(f"order-{n},{n - 300},=cmd\n" for n in range(1000))
    write("orders.csv", f"id,price,remark\n{rows}")
    write(
        "r.yaml", "data: orders.csv\ncontract: {price: {min: 0}}\nrules: [count(price < -9) == 0]"
    )
    run = cli("check", "r.yaml", "--failing-rows", name, "--history=h.db", "--report=r.prom")
    assert (run.status, "-296" in run.out, "-295" in run.out) == (1, True, False)
    kept = Path("h.db").read_bytes() + Path("r.prom").read_bytes()
    assert (b"order-" in kept, b'"-296"' in kept) == (False, False)
    written, returned = read(name), modelcheck.evaluate("r.yaml").failing_rows()
    assert written.columns == returned.columns == ["id", "price", "remark", "modelcheck_rules"]
    assert written["id"].to_list() == returned["id"].to_list() == [f"order-{n}" for n in range(300)]
    assert written["remark"][0] == ("'=cmd" if name == "b.csv" else "=cmd")
    assert ["count" in rules for rules in written["modelcheck_rules"]].count(True) == 291
