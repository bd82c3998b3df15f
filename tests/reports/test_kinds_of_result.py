"""Broken rules, estimates, contracts, owners and units, in each format that shows them."""

from dataclasses import replace
from pathlib import Path

import pytest
from junitparser import Error, Failure, JUnitXml
from made_reports import HOSTILE, RECALL, report, result, rule, suite, unchecked, with_keys

from modelcheck.metrics.plugins import catalogue
from modelcheck.reports import wording
from modelcheck.reports.figures import figures
from modelcheck.results import RowSample
from modelcheck.rules.suite import Check, Limit

FOR_PEOPLE = ["text", "markdown", "junit", "notebook"]


def shown(made, format):
    return report(made)._repr_html_() if format == "notebook" else report(made).render(format)


def check(text, **fields):
    return Check(text, RECALL, (Limit(">=", 0.6, fields.pop("anchor", None)),), **fields)


PARTLY_BROKEN = suite(rule(result(0.912)), unchecked("no column named lost"), rule(result(0.412)))


@pytest.mark.parametrize("format", [*FOR_PEOPLE, "json", "prom"])
def test_a_broken_rule_leaves_the_other_verdicts_in_sight(format):
    text = shown(PARTLY_BROKEN, format)
    assert ("0.912" in text, "0.412" in text) == (True, True)
    assert ("no column named lost" in text) == (format != "prom")


def test_a_broken_rule_is_counted_apart_and_told_once():
    text = shown(PARTLY_BROKEN, "text")
    assert text.startswith("ERROR  fraud: 1 rule could not be checked; 1 rule failed, 1 passed")
    assert text.count("no column named lost") == 1


@pytest.mark.parametrize("severity", ["error", "warn"])
def test_junit_has_an_error_for_the_broken_rule_alone(severity):
    made = suite(rule(result(0.9)), unchecked(severity=severity), rule(result(0.1)))
    [cases] = JUnitXml.fromstring(shown(made, "junit").encode())
    assert [[type(found) for found in case.result] for case in cases] == [[], [Error], [Failure]]


@pytest.mark.parametrize("format", FOR_PEOPLE)
def test_an_error_of_the_whole_suite_shows_beside_its_rules(format):
    text = shown(replace(suite(rule(result(0.912))), error="the file changed"), format)
    assert ("the file changed" in text, "0.912" in text) == (True, True)


@pytest.mark.parametrize("slice", [None, {"country": "BR"}])
@pytest.mark.parametrize("value", [0.9, 0.1])
def test_an_estimate_is_marked_and_has_the_measured_value_beside_it(slice, value):
    estimated = check("estimated(recall) >= 0.6", estimated=True)
    made = suite(rule(result(value, slice=slice, measured=0.77), check=estimated, name="catch"))
    for format in FOR_PEOPLE:
        assert "an estimate, measured 0.77" in shown(made, format)
    [found] = report(made).to_dict()["suites"][0]["results"]
    assert (found["estimated"], found["measured"]) == (True, 0.77)
    assert report(made).to_polars().select("estimated", "measured").rows() == [(True, 0.77)]
    assert 'modelcheck_estimated{suite="fraud",rule="catch"} 1' in shown(made, "prom")
    assert "modelcheck_measured{" in shown(made, "prom")


def with_rows(cell):
    sample = RowSample(("id", cell), (("order-77", cell), ("order-78", None)))
    return suite(replace(rule(result(0.1)), failing_rows=sample))


@pytest.mark.parametrize("format", [*FOR_PEOPLE, "json", "prom"])
def test_failing_rows_are_in_every_format_but_prometheus(format):
    assert ("order-78" in shown(with_rows("price"), format)) == (format != "prom")


@pytest.mark.parametrize("words", HOSTILE, ids=range(len(HOSTILE)))
@pytest.mark.parametrize("format", FOR_PEOPLE)
def test_failing_rows_stay_text(format, words):
    text, plain = shown(with_rows(words), format), shown(with_rows("plain"), format)
    assert text.replace("\n", "").isprintable()
    assert text.count("\n") == plain.count("\n")
    assert format == "text" or "<script" not in text


@pytest.mark.parametrize("format", [*FOR_PEOPLE, "json", "prom"])
def test_owners_and_extended_files_are_named(format):
    made = with_keys(
        suite(rule(result(0.1), owner="risk"), rule(result(0.9))),
        owner="payments",
        extended=((Path("policy.yaml"), "cd34" * 16),),
    )
    facts = ["risk", "payments"] + ["policy.yaml", "cd34" * 16] * (format != "prom")
    assert [fact for fact in facts if fact not in shown(made, format)] == []
    assert report(made).to_polars()["owner"].to_list() == ["risk", "payments"]


def test_titles():
    contract = rule(result(0.1), check=check("price: min"), name="price: min")
    assert wording.title(contract.rule) == "price: min"
    for name, scope in [("recall", "at cutoff top"), ("roc_auc", ""), ("mae", "")]:
        real = replace(check(name), metric=catalogue()[name])
        assert wording.scope(rule(result(0.1), check=real, cutoff="top").rule) == scope
    averaged = rule(result(0.1), check=check("average(recall) >= 0.6", aggregate="average"))
    assert "plain mean" in wording.meaning(averaged.rule)


@pytest.mark.parametrize(
    ("written", "value", "limit"),
    [
        (check("recall >= 60%"), "59.999%", ">= 60%"),
        (check("60 % <= recall"), "59.999%", ">= 60%"),
        (check("share(id % 2 = 0) >= 0.6"), "0.59999", ">= 0.6"),
        (check("recall >= baseline * 95%", anchor="baseline"), "0.59999", ">= 0.6"),
    ],
)
def test_a_rule_written_in_percent_shows_percentages(written, value, limit):
    missed = result(0.59999)
    assert figures(missed, rule(missed, check=written).rule)[:2] == (value, limit)


def test_failures_come_before_warnings_and_those_before_passes():
    warned, failed = rule(result(0.1, severity="warn")), rule(result(0.5))
    suites = suite(rule(result(0.9)), name="a"), suite(warned, name="b"), suite(warned, failed)
    words = [line.split()[0] for line in str(report(*suites)).splitlines() if " recall " in line]
    assert words == ["FAIL", "WARN", "WARN", "pass"]
