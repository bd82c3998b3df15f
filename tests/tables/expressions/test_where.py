"""`where`: SQL's answers, whatever the format."""

from datetime import UTC, datetime

import duckdb
import polars as pl
import pytest
from loading import source_of, whole

from modelcheck.errors import ModelcheckError
from modelcheck.tables.computed import load
from modelcheck.tables.contract import ColumnContract
from modelcheck.tables.expressions import parse_condition, quoted
from modelcheck.tables.table import Need, Request

FRAME = pl.DataFrame(
    {
        "a": [1, -7, None, 4],
        "b": [1.0, None, 0.7, 2.5],
        "g": ["007", "NA", "a_b", None],
        "flag": [True, False, None, True],
        "id": [2**53 + 1, 2**53, 3, 4],
        "other id": [2**53, 2**53, 3, 5],
        "ts": ["2025-01-01 00:00", "2025-01-02 10:00", None, "2025-03-01 00:00"],
        "due": ["2025-01-31 00:00", "2025-01-02 09:00", "2025-01-01 00:00", "2025-03-04 00:00"],
    }
).with_columns(pl.col("ts", "due").str.to_datetime())
NOW = datetime(2025, 3, 5, 12, tzinfo=UTC)


def answers(text, table, timezone="UTC", options=None, **joined):
    need = Need(parse_condition(text).text, "condition")
    request = Request(frozenset([need]), timezone=timezone, now=NOW, **(options or {}))
    return whole(load(source_of(table), request, **joined))[need.column].to_list()


@pytest.mark.parametrize(
    "text",
    [
        *("a > 1", "A = b", "a <> 1 OR b < 1", "NOT (a > 0 AND b > 0)", "a IN (1, 4.0)"),
        *("a NOT IN (1, NULL)", "a NOT BETWEEN -7 AND 1", "a IS DISTINCT FROM 1", "a > '-9'"),
        *("b IS NULL", "g IS NOT NULL", "a IS NOT NULL AND a > 1", "1 = 1", "a > 1 -- why"),
        *("g = '007'", "g = '7'", "g != 'NA'", "g IN ('NA', 'x')", "g NOT IN ('NA')", "g < 'O'"),
        *("g LIKE '0%'", "g NOT LIKE '_A'", "g ILIKE 'na'", "g NOT LIKE '%!_%' ESCAPE '!'"),
        *("lower(g) = 'na'", "length(g) = 3", "substr(g, 2, 1) = 'A'", "g || ' x' = 'NA x'"),
        *("starts_with(g, 'a')", "replace(g, '0', '') = '7'", "left(g, 1) = 'N'"),
        *("flag", "NOT flag", "flag = true", "flag = 1", "flag IS NOT TRUE", "flag = 'true'"),
        *("id = 9007199254740993", "id IN (3, 9007199254740993)", 'id = "other id"', "id % 2 = 1"),
        *("abs(a - b) < 1", "a / 10 = 0.1", "a % 2 = -1", "-a > 0", "round(b) = 3", "b * 2 >= 5"),
        *("coalesce(a, 0) = 0", "coalesce(g, 'x') = 'x'", "nullif(a, 1) IS NULL"),
        *("CASE WHEN a > 0 THEN 'x' ELSE g END = 'x'", "CASE g WHEN 'NA' THEN 1 ELSE 0 END = 1"),
        *("ts >= '2025-01-02'", "ts = '2025-01-01'", "ts < DATE '2025-01-02'", "hour(ts) = 10"),
        *("ts <= TIMESTAMP '2025-01-02 10:00:00'", "CAST(ts AS DATE) = '2025-01-02'"),
        *("EXTRACT(month FROM ts) = 3", "year(ts) = 2025", "CAST(a AS TEXT) = '4'"),
        *("ts + INTERVAL '3 days' = due", "due - INTERVAL 1 MONTH < ts", "ts < due"),
        *("due + INTERVAL '1 month' = '2025-02-28'", "INTERVAL '1 hour' + due = ts"),
        *("due - ts >= INTERVAL '3 days'", "ts - due = INTERVAL '60 minutes'"),
        *("ts + INTERVAL '2 days 24 hours' = due", "ts + a * INTERVAL '1 day' > due"),
        *("greatest(ts, due) > '2025-01-02 09:30'", "least(ts, due) = due", "a - b < b - a"),
        *("due - ts > ts - due", "ts - TIMESTAMP '2025-01-01' > INTERVAL 1 DAY"),
        *("TRY_CAST(left(g, 3) AS INTEGER) = 7", "log10(b * 1000) = 3", "log(2, b * 8) > 4"),
    ],
)
def test_duckdb_agrees_on_typed_and_on_text_columns(tmp_path, text):
    rows = duckdb.from_arrow(FRAME.to_arrow()).project(f"({text}\n)").fetchall()
    FRAME.write_csv(tmp_path / "t.csv")
    expected = [answer for (answer,) in rows]
    no_words = {"missing": frozenset()}
    assert expected == answers(text, FRAME, options=no_words)
    assert expected == answers(text, tmp_path / "t.csv", options=no_words)


def test_cells_are_compared_as_they_are_spelt():
    assert answers("g = '1'", {"g": [" 1", "1.0", "01", ""]}) == [True, True, False, None]
    assert answers("`my g` = '1'", {"My G": [1.0, 1.5]}) == [True, False]
    assert answers("g = 'TRUE'", {"g": ["TRUE", "x"]}) == [True, False]


def test_what_is_no_number_is_null():
    assert answers("x >= 0", {"x": ["NA", "NaN", "1"]}) == [None, None, True]
    assert answers("x IS NULL", {"x": [float("nan"), 1.0]}) == [True, False]
    assert answers("1 / x > 0 OR sqrt(x) > 0", {"x": [0, -1]}) == [None, None]


@pytest.mark.parametrize("others", [["1", "2"], ["Lyon", "Graz"], ["1", "<0.1"]])
def test_a_missing_word_is_null_whatever_else_the_column_holds(others):
    frame = {"x": ["NA", "\\N", "", "none", *others]}
    null = [True, True, True, False, False, False]
    for text in ("x IS NULL", "lower(x) IS NULL", "coalesce(x, '?') = '?'"):
        assert answers(text, frame) == null
    assert answers("x = 'NA'", frame)[:2] == [True, False]
    assert answers("x IS NULL", frame, options={"missing": frozenset(["none"])})[::3] == [
        False,
        True,
    ]
    listed = {"contract": (ColumnContract("x", values=("NA",)),)}
    assert answers("x IS NULL", frame, options=listed)[:2] == [False, True]


@pytest.mark.parametrize("rows", [1, 30])
def test_a_stray_cell_does_not_change_how_two_columns_are_matched(rows):
    frame = {"a": ["1.50"] * rows + ["NA", "x", "x"], "b": ["1.5"] * rows + ["NA", "x", "2"]}
    assert answers("a = b", frame) == [True] * rows + [None, True, False]


def test_stray_cells_do_not_put_numbers_or_times_in_the_order_of_the_alphabet():
    frame = {
        "a": ["9", "2025-01-01T10:00+05:00", "?", "x"],
        "b": ["10", "2025-01-01 06:00", "1", "y"],
    }
    assert answers("a < b", frame) == [True, True, None, True]
    assert answers("a < b", {"a": ["09:00"], "b": ["10:30"]}) == [True]


def test_now_is_the_time_of_the_run():
    assert answers("ts > now() - INTERVAL '5 days'", FRAME) == [False, False, None, True]
    assert answers("now() - due = INTERVAL '36 hours'", FRAME) == [False, False, False, True]
    assert answers("CURRENT_DATE = '2025-03-06'", {"a": [1]}, "Pacific/Auckland") == [True]
    assert answers("abs(ts - due) / INTERVAL '1 day' = 3", FRAME) == [False, False, None, True]


def test_a_day_is_one_of_the_calendar():
    frame = {"t": ["2025-03-29 12:00"]}  # The clocks go forward that night.
    text = "hour(t + INTERVAL '1 day') = 12 AND hour(t + INTERVAL '24 hours') = 13"
    assert answers(text, frame, "Europe/Berlin") == [True]


@pytest.mark.parametrize("name", ["choices[0].text", 'a "b" c', "select", "a`b", "^.*$", "x' --"])
def test_any_name_can_be_quoted(name):
    assert answers(f"{quoted(name)} = 1", {name: [1, 2], "other": [2, 1]}) == [True, False]


@pytest.mark.parametrize("name", ["a.b", "a.b.c.d.e.f"])
def test_a_name_with_dots_needs_no_quotes(name):
    assert {need.name for need in parse_condition(f"{name} > 1 OR {name} IS NULL").needs} == {name}


def test_float32_stays_float32():
    frame = {"x": pl.Series([0.7], dtype=pl.Float32)}
    assert answers("x >= 0.7 AND x IN (0.7) AND coalesce(x, 0) <= 0.7", frame) == [True]


def test_times_are_in_the_zone():
    frame = {"t": ["2025-03-31T23:30:00-05:00"]}
    assert answers("t < '2025-04-01' AND month(t) = 3", frame, "America/Chicago") == [True]
    assert answers("t < '2025-04-01'", frame) == [False]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("g IS NOT NULL AND g = 'a'", None),
        ("coalesce(g, 'b') = 'a'", None),
        ("g = 'a' OR y = 1", None),
        ("g = 'a' AND y = 0", False),
        ("y = 1", True),
    ],
)
def test_a_row_that_the_model_left_out_cannot_be_hidden(text, answer):
    targets = source_of({"id": [1, 2], "y": [1, 1]})
    found = answers(text, {"id": [1], "g": ["a"]}, targets=targets, id="id", target="y")
    assert found[1] is answer


@pytest.mark.parametrize(
    "text",
    [
        *("", "a >", "a > 1 b", "a > 1; a > 2", "a + 1", "1 < a < 3", "'open", "* > 1"),
        *("a IN (SELECT 1)", "EXISTS (SELECT * FROM 't.csv')", "read_csv('t.csv')", "a IN t"),
        *("a > avg(a)", "row_number() OVER () < 3", "random() < 0.5", "a - b"),
        *("now() + 1 > ts", "now() - ts > 3", "now(1) > ts", "ts + INTERVAL '1 moon' > due"),
        *("due - ts > INTERVAL '1 month'", "ts + INTERVAL '99999 years' > due", "log(a) > 1"),
        *(
            "g REGEXP '('",
            "ltrim(g) = 'a'",
            "replace(g, g, '') = ''",
            "date(ts, 'start of month') = due",
            "a[0] = 1",
        ),
        *("ts > DATE '02/03/2025'", "lower(g) > 1", "a + 1 = 'x'"),
        pytest.param("(" * 2000 + "a" + ")" * 2000, id="deep"),
        pytest.param("+".join("a" * 2000) + " > 1", id="long sum"),
        pytest.param("a = 1 OR " * 20_000 + "a = 1", id="long"),
    ],
)
def test_what_is_refused_without_any_data(text):
    with pytest.raises(ModelcheckError, match="where"):
        parse_condition(text)


def test_faults_that_show_only_in_the_data():
    with pytest.raises(ModelcheckError, match="'a_b' in the column 'g' is not a number"):
        answers("g > 1", FRAME)
    with pytest.raises(ModelcheckError, match="not all numbers"):
        answers("g > a", FRAME)
    with pytest.raises(ModelcheckError, match="is not a number"):
        answers("due - ts > 3", FRAME)
