"""The HTML report, in a real browser."""

import subprocess
import sys
from dataclasses import replace

import pytest
from awkward_reports import (
    DIGEST,
    INTENTS,
    URLS,
    against,
    confusion,
    contract,
    daily,
    day,
    estimate,
    everything,
    long_answers,
)
from made_reports import HOSTILE, RECALL, broken, by_country, report, result, rule, suite, unchecked

import modelcheck
from modelcheck.pictures import Categories, Drift
from modelcheck.reports.wording import one_line
from modelcheck.results import Confusion, RowSample
from modelcheck.rules.suite import Check, ForEach, Limit

pytestmark = pytest.mark.slow


def figure(page, title):
    return page.locator("figure", has=page.locator("h4", has_text=title))


def column(page, selector):
    cells = page.locator(f".rule .rows tbody {selector}").filter(visible=True)
    return [text.strip() for text in cells.all_inner_texts()]


def of(*rules, **fields):
    return report(suite(*rules, **fields))


def test_the_verdict_and_the_misses_come_first_and_then_the_pictures(show):
    page = show(everything())
    assert page.locator("h1").inner_text().startswith("FAILED")
    assert page.locator("h3").first.inner_text().startswith("precision >= 0.99")
    for title in ("ROC curve", "Precision against recall", "Calibration"):
        assert figure(page, title).locator("path.main, path.other").count() == 2
        assert figure(page, title).locator(".canvas .ring.main").is_visible()
    over_time = figure(page, "precision by week")
    assert over_time.locator("path.band, path.limit, path.main").count() == 3
    assert over_time.locator(".canvas .dot.fail").count() == 10
    assert figure(page, "reference against current").count() == 3
    assert "2026-01-" in figure(page, "ts: reference").inner_text()


def test_regression_shows_the_fit_and_the_residuals(show):
    data = {"y_true": [1.5, 2.5, 3.5], "y_pred": [1.0, 3.0, 3.5]}
    page = show(modelcheck.evaluate(["mae <= 1"], data=data))
    assert page.locator("h1").inner_text().startswith("PASSED")
    assert page.locator("h4").all_inner_texts() == ["Predicted against actual", "Residuals"]


def test_the_heatmap_has_the_true_label_down_and_each_class_its_row(show):
    confusion = Confusion(("cat", "dog"), [[90, 10], [30, 20]])
    page = show(report(suite(rule(result(0.9)), confusion=confusion)))
    assert page.locator(".heatmap tr").last.inner_text().split() == ["dog", "30", "20"]
    worst = page.locator(".labels .rows tbody tr").first.inner_text()
    assert worst.split() == ["dog", "50", "0.667", "0.4", "0.5", "cat"]


def test_five_thousand_slices_are_ranked_sorted_and_filtered(show):
    results = [
        result(n / 5000, slice={"store": f"s{n}"}, rows=5000 - n, note="new" if n == 4321 else None)
        for n in reversed(range(5000))
    ]
    page = show(report(suite(rule(*results))))
    assert column(page, "th") == [f"s{n}" for n in range(10)]
    page.get_by_role("button", name="Rows").click()
    assert column(page, "th")[:2] == ["s4999", "s4998"]
    page.get_by_role("button", name="Rows").click()
    assert column(page, "th")[0] == "s0"
    page.get_by_role("button", name="Show more").click()
    assert len(column(page, "th")) == 210
    page.get_by_label("Filter").fill("pass S4321")
    assert (column(page, "th"), column(page, ".remark")) == (["s4321"], ["new"])


def test_without_scripts_every_slice_shows(show):
    values = {f"c{n}": 0.1 for n in range(30)}
    page = show(report(suite(by_country(values))), java_script_enabled=False)
    assert column(page, "th") == list(values)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_follows_the_readers_colour_scheme(show, scheme):
    page = show(of(rule(result(0.1))), color_scheme=scheme)
    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
    assert (red < 100) == (scheme == "dark")


def test_printing_unfolds_the_slices_that_passed(show):
    page = show(report(suite(by_country({"BR": 0.9}))))
    assert not page.locator(".rows").is_visible()
    page.pdf()
    assert page.locator(".rows").is_visible()


def test_users_text_stays_text(show):
    def everywhere(words):
        missed = result(0.1, slice={words: words, "day": "2027-01-01"}, note=words)
        windowed = rule(missed, name=words, description=words, notes=(words,), every="day")
        windowed = replace(windowed, failing_rows=RowSample((words,), ((words,),)))
        unread = unchecked(words, owner=words)
        matrix = Confusion((words + "abc", "b"), [[1, 2], [3, 4]], words)
        shown = suite(windowed, unread, name=words, positive=words, confusion=matrix)
        return shown, broken(words)

    def tags(page):
        return page.locator(":not(code)").evaluate_all("(all) => all.map((tag) => tag.tagName)")

    page = show(report(*(made for words in HOSTILE for made in everywhere(words))))
    assert column(page, "td + th") == [one_line(words, 2000) for words in HOSTILE]
    assert tags(page) == tags(show(report(*everywhere("plain") * len(HOSTILE))))


@pytest.mark.parametrize(
    ("query", "first", "found"),
    [
        ("product=48", ["48", "New York"], 11),
        ("Product = 48", ["48", "New York"], 11),
        ("48", ["48", "New York"], 15),
        ("product=48, city=New York", ["48", "New York"], 11),
        ("city=48", [], 0),
        ("product", [], 0),
    ],
)
def test_the_filter_reads_the_pages_spelling_and_puts_the_exact_match_first(
    show, query, first, found
):
    keys = ({"product": str(n), "city": "New York"} for n in range(500))
    page = show(of(rule(*(result(0.5 - n / 1000, slice=key) for n, key in enumerate(keys)))))
    page.get_by_label("Filter").fill(query)
    assert column(page, "th")[:2] == first
    assert f"of {found} shown, filtered from 500" in page.locator(".tools").inner_text()


def test_long_values_are_whole(show):
    page = show(of(by_country(dict.fromkeys([DIGEST, *URLS], 0.1)), confusion=confusion(INTENTS)))
    assert column(page, "th") == [DIGEST, *URLS]
    labels = [text.split()[0] for text in page.locator(".heatmap tbody th").all_inner_texts()]
    assert len(set(labels) & set(INTENTS)) == 20


def test_an_explanation_shows_ids_whole_and_answers_with_their_lines(show):
    page = show(long_answers())
    page.get_by_text(DIGEST).click()
    assert page.evaluate("getSelection().toString()") == DIGEST
    answer = long_answers().misses[0].worst_rows[0].values["y_pred"]
    assert page.locator("[data-label=y_pred]").first.inner_text() == answer


def test_an_explanation_in_a_terminal_wraps_answers_and_never_an_id():
    lines = [line.strip() for line in str(long_answers()).splitlines()]
    assert f"id      {DIGEST}" in lines and "2. Second" in lines
    assert max(len(line) for line in lines if "treaty" in line) <= 100
    assert all(f"url = '{url}'" in "\n".join(lines) for url in URLS)


def test_an_explanation_lists_failures_before_warnings():
    rules = [{"check": "rows >= 5", "severity": "warn"}, "rows >= 9"]
    shown = str(modelcheck.evaluate(rules, data={"x": [1, 2]}).explain())
    assert shown.index("FAIL  rows") < shown.index("WARN  rows")


def test_each_outcome_has_its_own_shape_on_a_timeline(show):
    page = show(of(daily("pass", "skipped", "warn", "inconclusive", "fail")))
    shapes = page.locator(".canvas .dot").evaluate_all(
        "(dots) => dots.map((dot) => getComputedStyle(dot).clipPath)"
    )
    assert len(set(shapes)) == 5
    assert page.locator(".plot .scale").inner_text().split() == [day(n) for n in range(5)]


@pytest.mark.parametrize(
    ("outcomes", "words"),
    [
        ("fail pass fail skipped fail", "Failing since 2026-11-03, with 2 days missed. Skipped 1"),
        ("pass warn", "Warning since 2026-11-02, with 1 day missed."),
        ("pass inconclusive", "Inconclusive since 2026-11-02"),
        ("fail pass", "Last missed 2026-11-01, and passed since."),
        (
            "pass skipped",
            "Passed in 1 day. Skipped 1 day. The newest that was judged is 2026-11-01",
        ),
        ("skipped skipped", "No day was judged."),
    ],
)
def test_a_timeline_says_in_words_how_the_rule_stands(outcomes, words):
    assert words in of(daily(*outcomes.split())).render("html")


def test_the_slices_that_miss_now_get_the_timelines(show):
    values = {"now": (0.9, 0.59), **{f"then{n}": (0.1, 0.9) for n in range(5)}}
    results = (
        result(value, slice={"shop": shop, "day": day(n)})
        for shop, days in values.items()
        for n, value in enumerate(days)
    )
    page = show(of(rule(*results, by=("shop",), every="day")))
    assert page.locator("h4").first.inner_text() == "recall by day, shop=now"
    assert "Of 6 slices, 4 are drawn" in page.locator("article").inner_text()


def test_axes_are_in_the_rules_unit(show):
    check = Check("age <= 24h", replace(RECALL, unit="seconds"), (Limit("<=", 86400),))
    ages = (result(3600.0 * n, 86400, {"day": day(n)}) for n in (10, 30))
    page = show(of(rule(*ages, check=check, every="day")))
    assert "20 h" in page.locator("svg text").all_text_contents()
    assert "20 h" in page.locator(".head .scale").inner_text()


def test_a_gauge_tells_apart_values_close_to_the_top_of_their_range(show):
    check = Check("recall >= 99.9%", RECALL, (Limit(">=", 0.999),))
    page = show(of(rule(result(0.997, 0.999), check=check)))
    assert page.locator(".head .scale").text_content().startswith("99.7%")


def test_the_margin_over_the_baseline_stands_beside_the_value(show):
    page = show(of(against("baseline", result(0.85, 0.79, compared_to=0.8))))
    assert page.locator(".reading strong").all_inner_texts() == ["0.85", "+0.05"]


def test_backticks_become_code_and_the_owner_is_named(show):
    page = show(of(rule(result(0.1), description="Ask `ml-risk` first.", owner="Ada")))
    assert page.locator(".what code").inner_text() == "ml-risk"
    assert "`" not in page.locator("main").inner_text()
    assert "owner Ada" in page.locator(".place").inner_text()


def test_failures_come_before_warnings(show):
    page = show(of(rule(result(0.1, severity="warn")), *contract()[:4], rule(result(0.5))))
    assert page.locator(".head .badge").all_inner_texts() == ["fail", "warn", "pass"]


def test_a_contract_is_one_table_with_its_misses_below(show):
    page = show(of(*contract()))
    assert page.locator("article").count() == 1
    matrix = page.locator(".rows").first
    assert matrix.locator("tbody tr").count() == 4
    price = matrix.locator("tr", has_text="price")
    assert price.locator(".fail").get_attribute("data-label") == "min"
    assert price.locator(".fail").inner_text().split() == ["1,234", ">=", "0"]
    assert price.locator(".pass").count() == 4
    assert page.locator(".clause").count() == sum(made.results[0].missed for made in contract())
    assert column(page, "[data-label=order_id]") == [DIGEST, "8"]
    assert "not listed: tax, notes" in page.locator("article").inner_text()


def test_for_each_is_one_table_with_pictures_of_its_worst_columns(show):
    results = (result(0.9 - n / 20, slice={"column": f"f{n}"}) for n in range(9))
    made = rule(*results, for_each=ForEach(("f*",)))
    spread = Categories(["a"], {"current": [1.0], "reference": [1.0]})
    drifts = [Drift(made.rule, f"f{n}", spread, {}) for n in range(9)]
    page = show(of(made, pictures=lambda: drifts))
    assert column(page, "th") == [f"f{n}" for n in range(8, -1, -1)]
    drawn = [title.partition(":")[0] for title in page.locator("h4").all_inner_texts()]
    assert drawn == column(page, "th")[:6]


def test_drift_against_usual_is_not_said_to_be_against_the_reference(show):
    made = rule(result(0.9), against="usual")
    spread = Categories(["a"], {"current": [1.0], "reference": [1.0]})
    page = show(of(made, pictures=lambda: [Drift(made.rule, "f", spread, {"reference": 0.1})]))
    assert "reference" not in figure(page, "an earlier span against current").inner_text()


def test_a_rule_that_could_not_be_checked_leaves_the_others_on_the_page(show):
    page = show(of(rule(result(0.9)), unchecked("no column 'x'", severity="warn")))
    assert page.locator("h1").inner_text().startswith("ERROR")
    assert page.locator(".head .badge").all_inner_texts() == ["error", "pass"]
    assert page.locator("main").inner_text().count("no column 'x'") == 1


def test_an_estimate_is_marked_and_has_the_measured_value_beside_it(show):
    days = (result(0.5, slice={"day": day(n)}, measured=0.45 + n) for n in range(2))
    page = show(of(estimate(*days, every="day")))
    reading = page.locator(".reading").inner_text()
    assert "0.5 estimate" in reading and "measured 0.45" in reading
    assert "blind to a change" in page.locator(".what").inner_text()
    assert column(page, "[data-label=Measured]") == ["0.45", "1.45"]
    assert page.locator("path.measured").count() == 1


def test_a_limit_that_follows_the_usual_value_is_drawn_and_listed(show):
    days = (result(0.5, 0.6 + n / 10, {"day": day(n)}, compared_to=0.9) for n in range(2))
    page = show(of(against("usual", *days, every="day")))
    assert figure(page, "by day").locator(".legend").inner_text().split()[:2] == ["limit", "usual"]
    assert column(page, "[data-label=Needs]") == [">= 0.7", ">= 0.6"]


def test_a_sequential_rule_has_a_row_for_each_slice_and_no_timeline(show):
    page = show(of(by_country({"BR": 0.1, "DE": 0.9}, every="day", sequential=True)))
    assert column(page, "th") == ["BR", "DE"]
    assert page.locator("figure").count() == 0


def test_the_size_does_not_grow_with_the_rows():
    small, large = (len(everything(rows).render("html")) for rows in (4000, 200_000))
    assert large < 1.2 * small < 100_000


def test_passes_past_the_limit_are_counted_and_misses_are_all_listed():
    page = report(suite(by_country({str(n): 0.9 for n in range(15_002)}))).render("html")
    assert "2 slices left out" in page
    page = report(suite(by_country({str(n): 0.1 for n in range(15_002)}))).render("html")
    assert page.count('<tr class="fail">') == 15_002


def test_a_table_that_is_gone_costs_only_the_pictures():
    def gone():
        raise modelcheck.ModelcheckError("scores.parquet is gone")

    page = report(replace(suite(rule(result(0.1))), pictures=gone)).render("html")
    assert "FAILED" in page
    assert "scores.parquet is gone" in page


def test_other_formats_import_nothing_for_html():
    script = """
import sys, modelcheck
report = modelcheck.evaluate(["roc_auc >= 0"], data={"y_true": [0, 1], "y_score": [0.1, 0.9]})
for format in "text", "json", "markdown", "junit", "prom":
    report.render(format)
print({"jinja2", "modelcheck.reports.html", "modelcheck.drawing"} & {*sys.modules})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
