"""JSON, data frames, Markdown, JUnit and Prometheus, each read back by a real parser."""

import html
import json
import math
import re

import pytest
from junitparser import Error, Failure, JUnitXml
from made_reports import HOSTILE, RECALL, TIME, broken, by_country, report, result, rule, suite
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

from modelcheck import ModelcheckError
from modelcheck.reports.wording import one_line, slice_name
from modelcheck.rules.suite import Check, Limit

MIXED = report(
    suite(
        rule(result(0.9, 0.7, interval=(0.8, 0.95))),
        by_country({"BR": 0.41, "DE": 0.8, None: None}),
        rule(result(0.1, 0.2, severity="warn")),
        rule(result(None, 0.3, reason="no positive rows")),
    ),
    broken(),
)
hostile = pytest.mark.parametrize("words", HOSTILE, ids=range(len(HOSTILE)))


def everywhere(words):
    missed = result(0.1, slice={words: words}, note=words)
    rules = rule(missed, name=words, notes=(words,), by=(words,)), rule(result(0.9), name=words)
    return report(suite(*rules, name=words, positive=words), broken(words, words))


def test_json_has_the_promised_fields():
    read = json.loads(MIXED.render("json"))
    assert read == MIXED.to_dict()
    assert (read["format"], read["passed"]) == (1, False)
    assert [one["error"] is None for one in read["suites"]] == [True, False]
    assert read["suites"][1]["results"] == []
    promised = {
        "rule": "recall >= 0.6",
        "line": 8,
        "slice": {"country": "BR"},
        "severity": "error",
        "status": "fail",
        "value": 0.41,
        "rows": 812,
        "support": 97,
        "reason": None,
        "interval": None,
        "compared_to": None,
        "difference_interval": None,
    }
    assert promised.items() <= read["suites"][0]["results"][1].items()


@hostile
def test_json_keeps_text_exactly_and_is_safe_to_print(words):
    shown = everywhere(words).render("json")
    assert json.loads(shown)["suites"][0]["results"][0]["slice"] == {words: words}
    assert shown.replace("\n", "").isprintable()


def test_frames_have_a_row_for_each_result_and_fixed_types():
    frame = MIXED.to_polars()
    assert frame["value"].to_list() == [0.9, 0.41, 0.8, None, 0.1, None]
    assert frame["slice"].to_list()[:4] == ["", "country=BR", "country=DE", "country="]
    assert frame["interval_high"][0] == 0.95
    assert report(broken()).to_polars().schema == frame.schema
    assert list(MIXED.to_pandas()["status"]) == [one.status for one in MIXED.results]


def test_a_notebook_shows_a_table_in_which_text_stays_text():
    assert MIXED._repr_html_().count("<tr>") == 1 + len(MIXED.results)
    assert "<script" not in everywhere(HOSTILE[0])._repr_html_()


def test_an_unknown_format_is_refused():
    with pytest.raises(ModelcheckError, match="markdown"):
        MIXED.render("wording")


def markdown_as_html(shown):
    return MarkdownIt("commonmark").enable("table").render(shown.render("markdown"))


def test_markdown_puts_misses_first_and_folds_the_rest():
    shown, folded = markdown_as_html(MIXED).split("<details>")
    assert "country=BR" in shown
    assert "y_pred" in shown
    assert "recall &gt;= 0.7" in folded
    assert "recall &gt;= 0.7" not in shown


@hostile
def test_markdown_keeps_text_as_text(words):
    page, plain = markdown_as_html(everywhere(words)), markdown_as_html(everywhere("plain"))
    code = [html.unescape(found) for found in re.findall("<code>([^<]*)</code>", page)]
    assert one_line(slice_name({words: words}), 1000) in code
    assert prose(page) == prose(plain)


def prose(page):
    """All that is not code. An error keeps its lines, so their number may differ."""
    return re.sub(r"<code>[^<]*</code>(<br />\n)?", "", page)


@pytest.mark.parametrize(("rules", "slices"), [(1, 20_000), (60, 30), (1500, 2)])
def test_markdown_fits_a_comment_and_says_what_it_left_out(rules, slices):
    missing = by_country({f"{'é' * 50}{n}": 0.1 for n in range(slices)})
    shown = report(suite(*[missing] * rules)).render("markdown")
    assert len(shown.encode()) < 65_536
    assert "left out" in shown
    assert shown.count("<details>") == shown.count("</details>")


def test_markdown_that_is_cut_inside_a_fold_closes_it():
    shown = report(suite(*[rule(result(0.9))] * 2000)).render("markdown")
    assert len(shown) < 65_536
    assert shown.index("<details>") < shown.index("</details>") < shown.index("left out")


def junit(shown):
    return JUnitXml.fromstring(shown.render("junit").encode())


def test_junit_has_a_case_for_each_rule_and_counts_that_agree():
    read = junit(MIXED)
    found = [[type(one) for one in case.result] for cases in read for case in cases]
    assert found == [[], [Failure], [], [Failure], [Error]]
    assert (read.tests, read.failures, read.errors) == (5, 2, 1)
    assert [(cases.tests, cases.failures, cases.errors) for cases in read] == [(4, 2, 0), (1, 0, 1)]


def test_junit_is_green_only_if_the_gate_is_open():
    for shown in (report(), report(suite()), report(suite(rule(result(0.9))))):
        read = junit(shown)
        assert (read.failures + read.errors == 0) == shown.passed


@hostile
def test_junit_keeps_text_as_text_and_its_names_apart(words):
    names = [(case.classname, case.name) for cases in junit(everywhere(words)) for case in cases]
    assert names[0] == (one_line(words), one_line(words))
    assert len(set(names)) == 3


def samples(shown):
    families = text_string_to_metric_families(shown.render("prom"))
    found = [sample for family in families for sample in family.samples]
    # To Prometheus, a label that is empty is one that is absent.
    series = {(s.name, *sorted(pair for pair in s.labels.items() if pair[1])) for s in found}
    assert len(series) == len(found)
    return found


def gauge(found, name, **labels):
    [value] = [s.value for s in found if s.name == name and labels.items() <= s.labels.items()]
    return value


def test_prom_has_values_limits_statuses_the_verdict_and_the_time():
    found = samples(MIXED)
    assert gauge(found, "modelcheck_value", slice="country=BR") == 0.41
    assert gauge(found, "modelcheck_limit", slice="country=BR", operator=">=") == 0.6
    assert gauge(found, "modelcheck_status", slice="country=BR", status="fail") == 1
    assert math.isnan(gauge(found, "modelcheck_value", slice="country="))
    assert gauge(found, "modelcheck_passed", suite="fraud") == 0
    assert gauge(found, "modelcheck_error", suite="churn") == 1
    assert gauge(found, "modelcheck_run_timestamp_seconds", suite="churn") == TIME.timestamp()
    assert gauge(samples(report()), "modelcheck_passed") == 0


def test_prom_repeats_no_series():
    long = "x" * 1000
    alike = by_country({f"{long}1{long}": 0.1, f"{long}2{long}": 0.2, "": 0.3, None: 0.4})
    twice = Check("twice", RECALL, (Limit(">=", 0.1), Limit(">=", 0.2)))
    same = suite(alike, alike, rule(result(0.5, limits=(0.1, 0.2)), check=twice))
    values = [s for s in samples(report(same, same)) if s.name == "modelcheck_value"]
    assert len(values) == 18


@hostile
def test_prom_is_read_whatever_the_text(words):
    assert gauge(samples(everywhere(words)), "modelcheck_status", status="fail") == 1


def test_prom_escapes_label_values():
    found = samples(report(suite(by_country({'a"b\\c\nd': 0.7}))))
    assert gauge(found, "modelcheck_value", slice='country=a"b\\c\nd') == 0.7
