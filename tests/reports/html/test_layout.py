"""Laws of every page's layout, on the screen and on paper, in Chromium and in Firefox."""

from io import BytesIO
from pathlib import Path
from string import ascii_uppercase

import pytest
from awkward_reports import DIGEST, MOODS, URLS, awkward, everything, long_answers
from browsers import chromium_tab, firefox_tab
from made_reports import RECALL, by_country, report, result, rule, suite
from pypdf import PdfReader

from modelcheck.rules.suite import Check, Limit

pytestmark = pytest.mark.slow
FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")
WIDTHS = (320, 390, 560, 768, 920, 1280)


@pytest.fixture(scope="module", params=[chromium_tab, firefox_tab], ids=["chromium", "firefox"])
def tab(request):
    with request.param() as tab:
        yield tab


@pytest.fixture
def show(tab, tmp_path):
    def opened(shown):
        shown.write(tmp_path / "page.html")
        tab.resize(1280)
        tab.open(tmp_path / "page.html")

    return opened


def printed(tab):
    """The text of each page, less all spaces, since a long value may be wrapped anywhere."""
    return ["".join(page.extract_text().split()) for page in PdfReader(BytesIO(tab.pdf())).pages]


@pytest.mark.parametrize("make", [awkward, everything, long_answers])
def test_nothing_overflows_or_overlaps_at_any_width(tab, show, make):
    show(make())
    for width in WIDTHS:
        tab.resize(width)
        assert (width, tab.evaluate(FAULTS)) == (width, [])


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        ("main { min-width: 2000px }", "scrolls sideways"),
        (".heatmap td { font-size: 40px !important }", "leaves its td"),
        (".scale span { left: 0 !important }", "overlaps"),
    ],
)
def test_a_broken_layout_is_noticed(tab, show, style, fault):
    show(awkward())
    tab.evaluate(f"document.querySelector('style').append({style!r})")
    assert fault in "\n".join(tab.evaluate(FAULTS))


def test_paper_holds_every_miss_under_its_headings_whatever_the_filter(tab, show):
    misses = {f"shop{n:03}": 0.5 - n / 10_000 for n in range(160)}
    show(report(suite(by_country(misses | {f"fine{n:03}": 0.9 for n in range(70)}))))
    tab.evaluate("document.querySelector('input').value = 'fine'")
    tab.evaluate("document.querySelector('input').dispatchEvent(new Event('input'))")
    tab.evaluate("document.querySelector('details').open = false")
    pages = printed(tab)
    assert [name for name in misses if name not in "".join(pages)] == []
    assert "20slicesnotprinted" in "".join(pages)
    listing = [page for page in pages if "shop" in page]
    assert len(listing) > 2 and all("StatuscountryValue" in page for page in listing)


def test_paper_holds_wide_tables_and_the_whole_heatmap(tab, show):
    show(shown := awkward())
    text = "".join(printed(tab))
    counts = [f"{count:,}" for row in shown.suites[0].confusion.counts for count in row]
    labels = [label.replace(" ", "") for label in MOODS]
    letters = ascii_uppercase[:20]  # above the columns of the largest heatmap
    wanted = [DIGEST, *URLS, *counts, *labels, "12,345,678", "column_29", "price:min", letters]
    assert [piece for piece in wanted if piece not in text] == []


def test_a_gauge_has_a_limit_only_on_the_side_that_the_rule_bounds(tab, show):
    at_most = Check("recall <= 0.6", RECALL, (Limit("<=", 0.6),))
    show(report(suite(rule(result(0.1)), rule(result(0.2), check=at_most))))
    limits = tab.evaluate(
        "[...document.querySelectorAll('.gauge i')].map((allowed) => getComputedStyle(allowed))"
        ".map((style) => [style.borderLeftWidth, style.borderRightWidth, style.backgroundImage])"
    )
    assert limits == [["2px", "0px", "none"], ["0px", "2px", "none"]]
