"""Keys, numbers and times, as people write them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from loading import asking, cells, refusal, saved, source_of, whole

from modelcheck.tables.cells.text import as_text, is_missing
from modelcheck.tables.contract import ColumnContract
from modelcheck.tables.load import load
from modelcheck.tables.sources import FrameSource
from modelcheck.tables.table import MISSING_WORDS


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


@pytest.mark.parametrize(
    ("values", "spelt"),
    [
        ([" a ", "", "1.0", "10.00", "-0.0", "TRUE"], ["a", None, "1", "10", "0", "true"]),
        (["007", "1.10", "NA", "01.0", "Yes"], ["007", "1.10", "NA", "01.0", "Yes"]),
        ([1.0, 0.5, float("nan"), 1e18, -0.0], ["1", "0.5", None, "1000000000000000000", "0"]),
        (pl.Series([0.1], dtype=pl.Float32), ["0.1"]),
        (["e\u0301", "\u00e9"], ["\u00e9", "\u00e9"]),
        ([2**53 + 1], ["9007199254740993"]),
        ([True, None], ["true", None]),
        ([date(2027, 1, 2)], ["2027-01-02"]),
        ([datetime(2027, 1, 2), datetime(2027, 1, 2, 3)], ["2027-01-02", "2027-01-02 03:00:00"]),
        ([Decimal("1.50"), Decimal("100.00")], ["1.5", "100"]),
        (pl.Series([" b"], dtype=pl.Categorical), ["b"]),
    ],
)
def test_spelling(values, spelt):
    assert as_text(pl.Series(values)).to_list() == spelt


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1", " 2.5 ", "NA", "n/a", "#N/A", "-", "null", "None", ""], [1, 2.5, *[None] * 7]),
        (["YES", "false", "0.5"], [1, 0, 0.5]),
        (["90%", "7 %", "57.7%"], [0.9, 0.07, 0.577]),
        (["1,234.5", "1,200"], [1234.5, 1200]),
        (["1,234,567", "1,200"], [1234567, 1200]),
        (["1.234,5", "1.200"], [1234.5, 1200]),
        (["0,125", "1,200"], [0.125, 1.2]),
        (["1 234,5", "1\u00a0200", "\u22123"], [1234.5, 1200, -3]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,5E-03", "Inf"], [0.0015, float("inf")]),
    ],
)
def test_numbers(written, numbers):
    assert cells({"x": written}, x="number")["x"] == numbers


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (["1", "timeout"], "row 2: 'timeout' in the column 'x' is not a number"),
        (["1,200", "950"], "`decimal"),
        (["0,5", "0.5"], "`decimal`"),
        (["1,23,4"], "not a number"),
        ([date(2027, 1, 2)], "not a number"),
        ([[1], [2, 3]], "not one value"),
    ],
)
def test_what_is_no_number(written, words):
    assert words in refusal({"x": written}, x="number")


def test_a_dot_is_in_doubt_beside_decimal_commas(tmp_path):
    assert "two ways" in refusal(saved(tmp_path, "a;b\n1.200;0,5\n"), a="number", b="number")


def test_stored_types_are_kept_where_they_matter():
    frame = pl.DataFrame({"s": pl.Series([0.7], dtype=pl.Float32), "b": [True], "k": [3]})
    read = whole(load(FrameSource(frame), asking(s="number", b="number", k="key")))
    assert dict(read.schema) == {"number:s": pl.Float32, "number:b": pl.Float64, "key:k": pl.Int64}


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-25T14:30:00",
        "2025-03-25 14:30",
        " 2025-03-25T14:30:00.000Z ",
        "2025-03-25 14:30:00 UTC",
        "2025-03-25T16:30:00+02:00",
        "2025-03-25 09:30:00-05",
        "2025-03-25 20:00:00 +0530",
        "20250325T143000Z",
        "2025/3/25 14:30",
        "25/03/2025 14:30",
        "25.03.2025, 14:30:00",
        "3/25/25 2:30 PM",
        "25-Mar-25 14:30",
        "Tue, 25 Mar 2025 14:30:00 GMT",
        "March 25, 2025 2:30 pm",
    ],
)
def test_times(written):
    assert cells({"t": [written, "NA"]}, t="time")["t"] == [utc(2025, 3, 25, 14, 30), None]


@pytest.mark.parametrize(
    "written",
    [
        ["02/03/2025", "04/03/2025"],
        ["25/03/2025", "03/25/2025"],
        ["2025-03-01", "2025-02-30"],
        ["2025-03-01", "25-03-04"],
        ["soon"],
        ["1742913000"],
        [1742913000],
        [20250325],
    ],
)
def test_times_that_need_a_format(written):
    assert "time_format" in refusal({"t": written}, t="time")


@pytest.mark.parametrize(
    ("time_format", "written"),
    [
        ("epoch_s", 1740873600),
        ("epoch_s", "1740873600.0"),
        ("epoch_ms", 1740873600000),
        ("%d/%m/%Y", "02/03/2025"),
        ("%Y%m%d", 20250302),
        ("%d.%m.%Y %H:%M:%S.%f%z", "02.03.2025 01:00:00.0+0100"),
        ("%Y-%m-%d %H", "2025-03-02 00"),
        ("%Y-%d-%m %H:%M:%S", "2025-02-03 00:00:00"),
        ("%d/%m/%Y", date(2025, 3, 2)),
    ],
)
def test_a_stated_format(time_format, written):
    read = cells({"t": [written, None]}, options={"time_format": time_format}, t="time")
    assert read["t"] == [utc(2025, 3, 2), None]


@pytest.mark.parametrize(
    ("time_format", "written"),
    [
        ("epoch_s", 1740873600000),
        ("%d/%m/%Y", "03/25/2025"),
        ("%Q", "x"),
        ("%Y-%d-%m", "2025-01-13"),
    ],
)
def test_a_format_that_does_not_fit(time_format, written):
    assert "time_format" in refusal(
        {"t": [written]}, options={"time_format": time_format}, t="time"
    )


def test_an_epoch_format_leaves_natural_columns_alone():
    frame = {"n": [1740873600], "d": ["2 Mar 2025"]}
    read = cells(frame, options={"time_format": "epoch_s"}, n="natural", d="natural")
    assert read == {"n": [1740873600], "d": [utc(2025, 3, 2)]}


def test_naive_times_follow_the_zone_through_skipped_and_repeated_hours():
    written = ["2025-01-01", "2025-03-30 02:30", "2025-10-26 02:30", "2025-06-01T00:00:00Z"]
    assert cells({"t": written}, options={"timezone": "Europe/Berlin"}, t="time")["t"] == [
        utc(2024, 12, 31, 23),
        utc(2025, 3, 30, 1, 30),
        utc(2025, 10, 26, 0, 30),
        utc(2025, 6, 1),
    ]


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (["1", "NA", "2.5"], "number"),
        ([None, None], "number"),
        (["2025-01-01", "NA"], "time"),
        (["1", "a"], "key"),
        (["1", "2025-01-01"], "key"),
        (["EU", "NA"], "key"),
    ],
)
def test_a_natural_column_is_what_all_its_cells_are(written, kind):
    assert list(load(FrameSource({"x": written}), asking(x="natural")).kinds.values()) == [kind]


def kind_of(written, **options):
    (kind,) = load(source_of({"x": written}), asking(x="natural", options=options)).kinds.values()
    return kind


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (["00123", "45678"], "key"),
        (["007", *map(str, range(20))], "number"),
        (["01234", "02345", *["45678"] * 98], "key"),
        (pl.Series(["1", "2"], dtype=pl.Categorical), "key"),
        ([*"12345678", "a", "b"], "key"),
        (["NaN"] * 20 + ["a"], "key"),
    ],
)
def test_codes_and_words_are_keys(written, kind):
    assert kind_of(written) == kind


@pytest.mark.parametrize(
    ("usual", "stray"), [("3.2", "<0.1"), ("2025-01-01", "?"), ("0.5", "0,5"), ("1.200", "1,5")]
)
def test_a_stray_cell_is_named_and_does_not_change_its_column(usual, stray):
    written = [*["NA"] * 90, *[usual] * 9, stray]
    assert f"row 100: {stray!r}" in refusal({"x": written}, x="natural")


@pytest.mark.parametrize(
    ("declared", "written", "read"),
    [
        ("integer", ["007", "x", "y"], [7, None, None]),
        ("number", ["0.5", "0.25", "0,5"], [0.5, 0.25, None]),
        ("boolean", ["yes", "maybe"], [1, None]),
        ("time", ["2025-01-01", "x"], [utc(2025, 1, 1), None]),
        ("number", [date(2025, 1, 1)], [None]),
        ("number", [{"a": 1}], [None]),
        ("time", [b"x"], [None]),
        ("category", [1, 2], ["1", "2"]),
    ],
)
def test_a_contract_gives_the_type(declared, written, read):
    options = {"contract": (ColumnContract("X", declared),)}
    assert cells({"x": written}, options=options, x="natural")["x"] == read
    if declared != "category":
        kind = "time" if declared == "time" else "number"
        assert cells({"x": written}, options=options, x=kind)["x"] == read


def test_missing_words_replace_the_default_ones():
    options = {"missing": frozenset({"?", "-999", "1970-01-01"})}
    for written in (["1", "?", "-999"], [1, None, -999]):
        assert cells({"x": written}, options=options, x="number")["x"] == [1, None, None]
    assert cells({"x": ["1970-01-01", "?"]}, options=options, x="time")["x"] == [None, None]
    assert cells({"x": ["?"]}, options=options, x="key")["x"] == ["?"]
    assert "'NA'" in refusal({"x": ["1", "NA"]}, options=options, x="number")


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_among_text_a_missing_word_matches_exactly(dtype):
    values = pl.Series(["NA", " \\N ", " ", None, "none", "Na"], dtype=dtype)
    assert is_missing(values, MISSING_WORDS).to_list() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("others", ["", "1,0.5\n", "1,NA\n", "1,90%\n"])
@pytest.mark.parametrize("separator", ",;")
def test_nan_stays_apart_from_an_empty_cell(tmp_path, others, separator):
    source = saved(tmp_path, f"n,x\n1,NaN\n1,\n{others}".replace(",", separator))
    read = whole(load(source, asking(x="number"))).to_series()
    assert read.is_nan().to_list()[:2] == [True, None]


def test_a_zone_in_a_time_is_honoured_or_refused():
    options = {"time_format": "%d/%m/%Y %H:%M %Z", "timezone": "Asia/Tokyo"}
    written = ["01/02/2026 00:00 UTC", "01/02/2026 03:00 +03"]
    assert cells({"t": written}, options=options, t="time")["t"] == [utc(2026, 2, 1)] * 2
    assert "%Z is UTC" in refusal({"t": ["01/02/2026 00:00 PST"]}, options=options, t="time")


def test_a_very_long_cell_is_just_text():
    written = ["1" * 30_000 + "x", "[" + "1 " * 30_000]
    assert kind_of(written) == "key"
    assert "not a number" in refusal({"x": written}, x="number")
    assert "time" in refusal({"x": written}, x="time")
