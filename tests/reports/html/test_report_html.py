"""The HTML report, in a real browser."""

import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from made_reports import HOSTILE, TIME, broken, by_country, report, result, rule, suite
from playwright.sync_api import sync_playwright

import modelcheck
from modelcheck import history
from modelcheck.reports.wording import one_line
from modelcheck.results import Confusion

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH to open the HTML report in")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards it must have logged nothing and asked for nothing."""
    noise, path = [], tmp_path / "report.html"

    def opened(shown, **options):
        shown.write(path)
        page = browser.new_page(**options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(what))
        page.on("request", lambda asked: asked.url == path.as_uri() or noise.append(asked))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert noise == []


def everything(rows=4000):
    random = np.random.default_rng(0)
    score = random.random(rows)
    data = {
        "y_true": random.random(rows) < score,
        "y_score": score,
        "old": random.random(rows),
        "ts": np.datetime64("2026-01-05", "us") + np.arange(rows) % 70 * np.timedelta64(1, "D"),
        "city": random.choice(["Oslo", "Lima"], rows),
    }
    rules = [
        "recall >= 0.1",
        "roc_auc >= baseline",
        {"check": "precision >= 0.99", "every": "week", "confidence": 0.95},
        "psi(old) <= 0.1",
        "psi(city) <= 0.1",
        "psi(ts) <= 0.1",
    ]
    return modelcheck.evaluate(
        rules,
        data=data,
        reference=data,
        cutoff=0.5,
        columns={"time": "ts"},
        baseline={"columns": {"score": "old"}},
    )


def figure(page, title):
    return page.locator("figure", has=page.locator("h4", has_text=title))


def column(page, selector):
    return [text.strip() for text in page.locator(f".slices tbody {selector}").all_inner_texts()]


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
    assert "2026-01-" in figure(page, "ts: reference").locator("svg").first.text_content()


def test_regression_shows_the_fit_and_the_residuals(show):
    data = {"y_true": [1.5, 2.5, 3.5], "y_pred": [1.0, 3.0, 3.5]}
    page = show(modelcheck.evaluate(["mae <= 1"], data=data))
    assert page.locator("h1").inner_text().startswith("PASSED")
    assert page.locator("h4").all_inner_texts() == ["Predicted against actual", "Residuals"]


def test_the_heatmap_has_the_true_label_down_and_each_class_its_row(show):
    confusion = Confusion(("cat", "dog"), [[90, 10], [30, 20]])
    page = show(report(suite(rule(result(0.9)), confusion=confusion)))
    assert page.locator(".heatmap tr").last.inner_text().split() == ["dog", "30", "20"]
    worst = page.locator(".sortable tbody tr").first.inner_text()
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
def test_a_phone_needs_no_sideways_scrolling(show, scheme):
    long = suite(rule(result(0.1, note="x" * 900), name="y" * 900), name="z" * 900)
    shown = report(*everything().suites, long, broken("w" * 900))
    page = show(shown, viewport={"width": 360, "height": 700}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
    assert (red < 100) == (scheme == "dark")


def test_printing_unfolds_the_slices_that_passed(show):
    page = show(report(suite(by_country({"BR": 0.9}))))
    assert not page.locator(".slices").is_visible()
    page.pdf()
    assert page.locator(".slices").is_visible()


def test_users_text_stays_text(show):
    def everywhere(words):
        missed = result(0.1, slice={words: words, "day": "2027-01-01"}, note=words)
        windowed = rule(missed, name=words, description=words, notes=(words,), every="day")
        confusion = Confusion((words, "b"), [[1, 2], [3, 4]], words)
        return suite(windowed, name=words, positive=words, confusion=confusion), broken(words)

    def tags(page):
        return page.evaluate("[...document.querySelectorAll('*')].map((one) => one.tagName)")

    page = show(report(*(one for words in HOSTILE for one in everywhere(words))))
    assert column(page, "td + th") == [one_line(words, 60) for words in HOSTILE]
    assert tags(page) == tags(show(report(*everywhere("plain") * len(HOSTILE))))


def test_a_history_shows_each_rule_over_time(show, tmp_path):
    runs = [suite(rule(result(0.9))), broken(name="fraud"), suite(rule(result(0.5)))]
    for day, one in enumerate(runs):
        history.append(tmp_path / "runs.db", report(one, time=TIME + timedelta(days=day)))
    page = show(history.read(tmp_path / "runs.db"))
    assert "failing since 2027-01-05" in page.locator("article").inner_text()
    assert page.locator(".canvas .dot").count() == 3
    assert column(page, "td:first-child") == ["failed", "error", "passed"]


def test_the_size_does_not_grow_with_the_rows():
    small, large = (len(everything(rows).render("html")) for rows in (4000, 200_000))
    assert large < 1.2 * small < 100_000


def test_slices_past_the_limit_are_counted():
    page = report(suite(by_country({str(n): 0.9 for n in range(15_002)}))).render("html")
    assert "2 slices left out" in page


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
print({"jinja2", "modelcheck.reports.html", "modelcheck.measure.pictures"} & {*sys.modules})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
