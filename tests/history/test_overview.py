"""The history's page, in Chromium."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from browsers import browser, show  # noqa: F401
from made_reports import HOSTILE, broken, report, result, rule, suite, with_keys

from modelcheck import history

pytestmark = pytest.mark.slow
TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
FAULTS = Path(__file__).parents[1] / "reports/html/layout_faults.js"


def model(name, value, owner=None):
    return with_keys(suite(rule(result(value)), name=name), file=Path(f"{name}.yaml"), owner=owner)


@pytest.fixture
def page_of(show, tmp_path):  # noqa: F811
    def opened(runs, **options):
        """Each run is the number of days ago, and its suite."""
        for days_ago, made in runs:
            history.append(tmp_path / "h.db", report(made, time=TODAY - timedelta(days_ago)))
        return show(history.read(tmp_path / "h.db"), **options)

    return opened


TWO_TEAMS = [
    *((day, model("fraud", 0.9 if day > 9 else 0.4, "risk")) for day in range(19, -1, -1)),
    *((day, model("churn", 0.9, "crm")) for day in range(19, -1, -1)),
]


def test_a_model_that_fails_is_on_top_though_another_ran_last(page_of):
    page = page_of(TWO_TEAMS)
    assert page.locator("h1").inner_text().strip() == "FAILING 1 of 2 models"
    since = f"failing since {TODAY - timedelta(9):%Y-%m-%d}"
    misses = page.locator("#misses").inner_text()
    assert all(
        words in misses for words in ("fraud", "0.4, needs >= 0.6", since, "10 runs", "risk")
    )
    assert page.locator(".model .open").all_inner_texts() == ["fraud", "churn"]


def test_the_filter_goes_by_model_and_by_owner(page_of):
    page = page_of(TWO_TEAMS)
    page.get_by_label("Owner").select_option("crm")
    assert page.locator(".open:visible").all_inner_texts() == ["churn"]
    assert "1 of 2" in page.locator("#filtered").inner_text()
    page.get_by_label("Owner").select_option("")
    page.get_by_label("Model").fill("FRA")
    assert page.locator(".open:visible").all_inner_texts() == ["fraud", "fraud"]


def test_a_day_opens_its_run_and_a_broken_one_tells_its_cause(page_of):
    page = page_of([(2, model("a", 0.91)), (1, broken("no y_pred", "a")), (0, model("a", 0.52))])
    panel = page.locator("#run")
    assert "0.52, needs >= 0.6" in panel.inner_text()
    assert panel.locator(".course .missed.fail").get_attribute("d").count("M") == 1
    page.locator(".days").click()  # in its middle
    assert "no y_pred" in panel.locator("ul").inner_text()
    page.get_by_text("Earlier").click()
    assert "0.91" in panel.locator("ul").inner_text()
    assert page.get_by_text("Earlier").is_disabled()


def test_gaps_and_silence_show(page_of):
    gapped = [(day, model("gapped", 0.9)) for day in (88, 87, 86, 1, 0)]
    stopped = [(day, model("stopped", 0.9)) for day in (32, 31, 30)]
    weekly = [(day, model("weekly", 0.9)) for day in (34, 27, 20, 13, 6)]
    page = page_of(gapped + stopped + weekly)
    assert page.locator("h1").inner_text().strip() == "OVERDUE 1 of 3 models"
    rows = [" ".join(row.split()) for row in page.locator(".model[data-model]").all_inner_texts()]
    assert rows == ["stopped no run for 30 days", "gapped pass a gap of 85 days", "weekly pass"]
    drawn = page.locator("[data-name=gapped] path").get_attribute("d")
    assert drawn == "M0 10v-3h3V10zM87 10v-3h2V10z"


def test_users_text_stays_text(page_of):
    hostile = [*HOSTILE, "</script><img src=x>", "' onmouseover='alert(1)"]
    runs = [
        (0, with_keys(suite(rule(result(0.1, slice={"g": w}), name=w), name=w), owner=w))
        for w in hostile
    ]
    page = page_of(runs + [(1, broken(words, words)) for words in hostile])
    for button in page.locator(".model .open").all():
        button.click()
        assert page.locator("#run h3").text_content() == button.text_content()
    assert page.locator("main img, main [onmouseover]").count() == 0


@pytest.mark.parametrize("width", [320, 768, 1280])
def test_nothing_overflows(page_of, width):
    runs = [*TWO_TEAMS, (40, model("a_long_name_" * 9, 0.1, "an_owner_" * 9))]
    page = page_of(runs, viewport={"width": width, "height": 800})
    page.locator(".open").first.click()
    assert page.evaluate(FAULTS.read_text("utf-8")) == []
