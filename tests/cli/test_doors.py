"""A broken rule, and failing rows, from the table to each door."""

import json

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
