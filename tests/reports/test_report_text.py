from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_reports import HOSTILE, RECALL, SHA256, broken, by_country, report, result, rule, suite

import modelcheck
from modelcheck.reports import text, wording
from modelcheck.reports.figures import figures, number
from modelcheck.results import Confusion
from modelcheck.rules.suite import Check, Limit


def test_the_verdict_leads_and_a_miss_shows_its_value_limit_rows_and_place():
    lines = str(report(suite(rule(result(0.9, 0.7)), rule(result(0.41))))).splitlines()
    assert lines[0] == "FAILED  fraud: 1 rule failed, 1 passed"
    assert lines[2] == "FAIL  recall >= 0.6  (fraud.modelcheck.yaml:8)"
    assert lines[3].strip() == "0.41, needs >= 0.6 (812 rows, support 97)"
    assert lines[4].startswith("pass  recall >= 0.7: 0.9")


def test_only_a_failed_report_points_to_explain():
    assert "modelcheck explain fraud.modelcheck.yaml" in str(report(suite(rule(result(0.1)))))
    assert "explain" not in str(report(suite(rule(result(0.9)))))
    assert "explain" not in str(report(broken()))


@pytest.mark.parametrize("format", ["text", "json", "markdown", "junit", "prom", "html"])
def test_every_format_records_what_was_checked(format):
    shown = report(suite(rule(result(0.9)), positive="stolen")).render(format)
    for fact in (SHA256, "scores.parquet", "stolen", modelcheck.__version__):
        assert fact in shown
    assert "12,345" in shown or "12345" in shown
    assert "06:30:00" in shown or "1799044200" in shown


@pytest.mark.parametrize("format", ["text", "json", "markdown", "junit", "html"])
def test_reasons_and_notes_are_shown(format):
    missed = result(None, reason="no positive rows", note="waived for 3 more days")
    shown = report(suite(rule(missed, notes=("a waiver has run out",)))).render(format)
    for remark in ("no positive rows", "waived for 3 more days", "a waiver has run out"):
        assert remark in shown


def test_a_warning_is_shown_and_leaves_the_gate_open():
    warned = report(suite(rule(result(0.1, severity="warn"))))
    assert warned
    assert str(warned).startswith("PASSED  fraud: 1 rule warned\n\nWARN  recall")


def test_nothing_checked_is_no_pass():
    assert not report()
    assert str(report()).startswith("ERROR  nothing was checked")
    assert not report(suite(rule(result(0.9))), broken("gone"))
    assert report(suite(rule(result(0.9))), broken("gone")).errors == ["gone"]


def test_passing_slices_fold_into_one_line():
    shown = text.misses(by_country({"BR": 0.7, "DE": 0.65, "FR": 0.9}), suite())
    assert shown.splitlines()[0].endswith("3 slices passed; closest pass 0.65 at country=DE")
    assert "FR" not in shown


def test_of_many_misses_the_worst_are_listed_and_the_rest_counted():
    values = {f"c{n}": 0.5 - n / 1e6 for n in range(50_000)}
    lines = str(report(suite(by_country(values)))).splitlines()
    assert len(lines) < 30
    assert "country=c49999:" in lines[4]
    assert any("49,990 more" in line for line in lines)


def test_a_miss_that_closes_the_gate_comes_before_a_worse_one_that_does_not():
    waived = result(0.1, slice={"g": "waived"}, severity="warn")
    shown = text.misses(rule(waived, result(0.5, slice={"g": "closing"})), suite())
    assert shown.index("closing") < shown.index("waived")


def test_the_confusion_matrix_has_the_true_label_down():
    confusion = Confusion(("cat", "dog"), [[1200, 3], [40, 5]])
    lines = str(report(suite(rule(result(0.9)), confusion=confusion))).splitlines()
    assert ["cat", "1,200", "3"] in [line.split() for line in lines]


def test_a_thousand_classes_show_their_commonest_mistakes():
    counts = [[1] * 1000 for _ in range(1000)]
    counts[7][900] = 55
    confusion = Confusion(tuple(f"k{n}" for n in range(1000)), counts)
    shown = str(report(suite(rule(result(0.9)), confusion=confusion)))
    assert "k7 -> k900: 55 rows" in shown
    assert len(shown) < 2000


def test_a_baseline_shows_both_values_and_the_difference():
    check = Check("recall >= baseline - 0.01", RECALL, (Limit(">=", -0.01, "baseline"),))
    missed = result(0.8, 0.82, compared_to=0.83, difference_interval=(-0.05, -0.0100001))
    shown = text.misses(rule(missed, check=check), suite())
    assert "0.8, needs >= 0.82; baseline 0.83, difference -0.03 [-0.05 to -0.0100001]" in shown


def test_seconds_are_shown_in_the_unit_of_the_limit():
    check = Check("age(ts) <= 24h", replace(RECALL, unit="seconds"), (Limit("<=", 86400),))
    late = result(95_400.0, 86_400.0, status="fail")
    assert "26.5 h, needs <= 24 h" in text.misses(rule(late, check=check), suite())


@settings(derandomize=True, database=None)
@given(st.floats(1e-9, 1e18), st.floats(1e-11, 0.5))
def test_a_miss_has_the_digits_that_show_why(limit, gap):
    missed = result(limit * (1 - gap), limit)
    shown = figures(missed, rule(missed).rule)
    assert float(shown.value.replace(",", "")) < float(shown.limit[3:].replace(",", ""))


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.1 + 0.2, "0.3"),
        (-0.0, "0"),
        (99999.96, "100,000"),
        (1234567.0, "1,234,567"),
        (3e-9, "3e-09"),
    ],
)
def test_numbers_are_short(value, shown):
    assert number(value) == shown


@pytest.mark.parametrize("words", HOSTILE, ids=range(len(HOSTILE)))
def test_users_text_cannot_steer_the_terminal_or_add_lines(words):
    def shown(words):
        sliced = rule(result(0.1, slice={words: words}, note=words), name=words, notes=(words,))
        confusion = Confusion((words, "b"), [[1, 2], [3, 4]], words)
        return report(suite(sliced, name=words, positive=words, confusion=confusion)).render()

    assert all(line.isprintable() and len(line) < 1100 for line in shown(words).split("\n"))
    assert shown(words).count("\n") == shown("plain").count("\n")


def test_printable_keeps_every_script():
    assert text.printable("Zürich\xa0東京\nمی\u200cشود") == "Zürich\xa0東京\nمی\u200cشود"
    assert text.printable("\x1b[2J\u202e\udc80") == "\\x1b[2J\\u202e\\udc80"


def test_colour_only_when_asked():
    failed = report(suite(rule(result(0.1))))
    assert "\x1b[31m" in failed.render(color=True)
    assert "\x1b" not in failed.render()
    assert repr(failed) == "<Report FAILED: 1 rule failed>"


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from(["a", "a #2", "a #3", "a #2 #2", "b"])))
def test_distinct_names_never_repeat(names):
    assert len(set(wording.distinct(names))) == len(names)


def test_the_docs_show_real_output():
    brazil = result(0.41, slice={"country": "BR"}, interval=(0.32, 0.51))
    sliced = rule(brazil, result(0.8, slice={"country": "DE"}), by=("country",))
    page = Path(__file__).parents[2] / "docs" / "reports.md"
    assert text.misses(sliced, suite(positive=None)) in page.read_text("utf-8")
