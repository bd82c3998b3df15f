"""Every format, folders and globs, and frames from Python."""

import json
from datetime import UTC, datetime, timedelta, timezone

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from loading import asking, cells, refusal, saved, whole, workbook

import modelcheck
from modelcheck.parts import PART_ROWS
from modelcheck.tables.formats import scans
from modelcheck.tables.formats import text as texts
from modelcheck.tables.formats.columnar import lazy
from modelcheck.tables.formats.json import parsers
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource, FrameSource
from modelcheck.tables.table import Need, Request

WRITERS = {
    "t.csv": pl.DataFrame.write_csv,
    "t.tsv": lambda frame, path: frame.write_csv(path, separator="\t"),
    "pandas.csv.gz": lambda frame, path: frame.to_pandas().to_csv(path, index=False),
    "t.parquet": pl.DataFrame.write_parquet,
    "t.feather": pl.DataFrame.write_ipc,
    "t.arrows": pl.DataFrame.write_ipc_stream,
    "t.jsonl": pl.DataFrame.write_ndjson,
    "t.json": pl.DataFrame.write_json,
    "t.xlsx": pl.DataFrame.write_excel,
}
IS_FILLED = pl.any_horizontal(pl.all().is_not_null())
FRAMES = [
    lambda frame: frame,
    pl.DataFrame.lazy,
    pl.DataFrame.to_pandas,
    pl.DataFrame.to_arrow,
    pl.DataFrame.to_dicts,
    lambda frame: frame.to_dict(as_series=False),
    lambda frame: {column.name: column.to_numpy() for column in frame},
    lambda frame: duckdb.from_arrow(frame.to_arrow()),
]
SCHEMA = {
    "y_true": pl.Int64,
    "y_pred": pl.Boolean,
    "y_score": pl.Float64,
    "g": pl.String,
    "ts": pl.Datetime,
}
ROWS = st.lists(
    st.tuples(
        st.sampled_from([0, 1, None]),
        st.sampled_from([True, False, None]),
        st.sampled_from([0.0, 1.0, 0.25, 1e-12, 0.123456789012, None]),
        st.sampled_from(["NA", "007", "a, b", 'say "x"', " Åre ", "1.10", "7", None]),
        st.sampled_from([datetime(2027, 1, 2), datetime(2027, 1, 3, 4, 5), None]),
    ),
    min_size=1,
    max_size=6,
).filter(lambda rows: any(cell is not None for cell in rows[-1]))


def every_form(frame, folder):
    for name, write in WRITERS.items():
        write(frame, folder / name)
        yield from (FileSource(name, folder, reader=reader) for reader in ("polars", "pandas"))
    yield from (FrameSource(convert(frame)) for convert in FRAMES)


@settings(derandomize=True, max_examples=12, deadline=None, phases=[Phase.generate])
@given(rows=ROWS)
def test_every_form_gives_the_same_cells(tmp_path_factory, rows):
    frame = pl.DataFrame([(None,) * 5, *rows], SCHEMA, orient="row")
    needs = {"y_true": "key", "y_pred": "key", "y_score": "number", "g": "key", "ts": "time"}
    assert len(cells(frame, **needs)["g"]) == len(frame)
    for source in every_form(frame, tmp_path_factory.getbasetemp()):
        # People leave empty rows in text and in sheets. Elsewhere one is a row without values.
        has_gaps = any(end in getattr(source, "path", "") for end in (".csv", ".tsv", ".xlsx"))
        expected = cells(frame.filter(IS_FILLED) if has_gaps else frame, **needs)
        assert cells(source, **needs) == expected, getattr(source, "frame", source)
        assert whole(load(source, asking())).height == len(expected["g"])


@settings(derandomize=True, max_examples=6, deadline=None, phases=[Phase.generate])
@given(rows=ROWS)
def test_every_form_gives_the_same_report(tmp_path_factory, rows):
    first = [(1, True, 0.9, "a", datetime(2027, 1, 1)), (0, False, 0.2, "7", datetime(2027, 1, 1))]
    frame = pl.DataFrame([*first, *rows], SCHEMA, orient="row").filter(IS_FILLED)
    rules = [
        "rows >= 3",
        "brier <= 0.2",
        {"check": "accuracy >= 0.5", "by": "g"},
        {"check": "recall >= 0.5", "every": "day"},
        {"check": "precision >= 0.5", "where": "g <> '007' AND y_score > 0.1"},
    ]

    def results(source):
        data = getattr(source, "frame", None)
        if isinstance(source, FileSource):
            data = {"path": str(source.base / source.path), "reader": source.reader}
        report = modelcheck.evaluate(rules, data=data, columns={"time": "ts"}, allow_missing="90%")
        return report.to_dict()["suites"][0]["results"]

    expected = results(FrameSource(frame))
    for source in every_form(frame, tmp_path_factory.getbasetemp()):
        assert results(source) == expected, getattr(source, "frame", source)


@pytest.mark.parametrize("reader", ["polars", "pandas"])
def test_parquet_as_pandas_writes_it(tmp_path, reader):
    times = pd.to_datetime(["2025-01-01T05:30+05:30"])
    pd.DataFrame({"t": times}, index=pd.Index(["a"], name="id")).to_parquet(tmp_path / "t.parquet")
    read = cells(FileSource("t.parquet", tmp_path, reader=reader), id="key", t="time")
    assert read == {"id": ["a"], "t": [datetime(2025, 1, 1, tzinfo=UTC)]}


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith("sv")])
def test_a_cut_file_is_refused_by_name(tmp_path, name):
    WRITERS[name](pl.DataFrame({"p": np.arange(500) / 7, "q": 1}), tmp_path / name)
    content = (tmp_path / name).read_bytes()
    assert refusal(saved(tmp_path, content[:-20], name), p="number").startswith(name)


def test_a_wrongly_named_file_is_refused(tmp_path):
    pl.DataFrame({"p": [1]}).write_parquet(tmp_path / "t.csv")
    assert "is Parquet, not CSV" in refusal(tmp_path / "t.csv", p="number")
    assert "is not Parquet" in refusal(saved(tmp_path, "p\n1\n", "t.parquet"), p="number")
    assert "Did you mean 't.csv'" in refusal(tmp_path / "t.cvs", p="number")


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    pd.DataFrame({"p": [0.5, None], "g": ["007", "b"]}).to_json(tmp_path / "t.json", orient=orient)
    assert cells(tmp_path / "t.json", p="number", g="key") == {"p": [0.5, None], "g": ["007", "b"]}


@pytest.fixture(
    params=[(100, 0), (1 << 20, 0), (1 << 20, 1 << 20)], ids=["blocks", "whole", "small"]
)
def json_blocks(request, monkeypatch):
    monkeypatch.setattr(texts, "BLOCK_BYTES", request.param[0])
    monkeypatch.setattr(parsers, "QUICK_BYTES", request.param[1])


def test_json_lines_keep_every_row(tmp_path, json_blocks):
    lines = [{"p": n / 2, "g": f"é:{n}"} for n in range(150)]
    source = saved(tmp_path, "\r\n".join(map(json.dumps, lines)) + "\r\n" * 200, "t.jsonl")
    assert cells(source, p="number", g="key") == pl.DataFrame(lines).to_dict(as_series=False)
    source = saved(tmp_path, "\n".join(map(json.dumps, lines)), "t.jsonl")
    assert cells(source, p="number", g="key") == pl.DataFrame(lines).to_dict(as_series=False)


@pytest.mark.parametrize(
    ("last", "read"),
    [({"p": 2.7}, 2.7), ({"p": "2.7"}, 2.7), ({"p": float("nan")}, None), ({"p": False}, 0)],
)
def test_json_lines_whose_type_changes_late(tmp_path, json_blocks, last, read):
    lines = [{"p": 1, "q": 1}] * 150 + [{**last, "q": 1}]
    source = saved(tmp_path, "\n".join(map(json.dumps, lines)), "t.jsonl")
    assert cells(source, p="number")["p"] == [1] * 150 + [read]


@pytest.mark.parametrize("shape", ["{}\n{}", "[{},{}]"])
def test_a_key_that_a_late_json_record_repeats_is_refused(tmp_path, json_blocks, shape):
    text = shape.format('{"p": 1, "a:b": "c:d"}', '{"p": 1, "a:b": "e", "p": 2}')
    assert "'p' occurs twice" in refusal(saved(tmp_path, text, "t.json"), p="number")


def test_json_lines_with_a_late_key_or_a_broken_line(tmp_path, json_blocks):
    text = '{"p": 1}\n' * 150
    assert cells(saved(tmp_path, text + '{"p": 1, "q": 2}', "t.jsonl"), q="number")["q"][-1] == 2
    assert "line 151" in refusal(saved(tmp_path, text + '{"p": \n' + text, "t.jsonl"), p="number")
    assert "line 151" in refusal(saved(tmp_path, text + "[1]\n", "t.jsonl"), p="number")


@pytest.mark.parametrize(
    ("values", "is_untyped"), [([1, "NA", 3], True), (["1", "2"], False), ([1, "2", "NA"], False)]
)
def test_stored_numbers_among_words_are_judged_by_value(tmp_path, json_blocks, values, is_untyped):
    lines = saved(tmp_path, "\n".join(json.dumps({"p": value}) for value in values), "t.jsonl")
    book = FileSource(str(workbook(tmp_path / "t.xlsx", one=[["p"], *zip(values)])))
    for source in (lines, book):
        assert source.open(frozenset("p"), "data").is_untyped("p") == is_untyped


def test_a_sheet_with_a_title_and_mixed_cells(tmp_path):
    rows = [[], [None, "Export"], [], [None, " P ", "g"], *[[None, 1e-12, 7]] * 150, []]
    path = workbook(tmp_path / "t.xlsx", one=[*rows, [None, "NA", "007"]])
    assert cells(path, p="number", g="key") == {
        "p": [1e-12] * 150 + [None],
        "g": ["7"] * 150 + ["007"],
    }
    path = workbook(tmp_path / "t.xlsx", one=[*rows, [None, "oops"]])
    assert "row 156: 'oops'" in refusal(path, p="number")


def test_a_failed_formula_and_na_are_read_as_they_are_shown(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", one=[["p", "q", "g"], [1, 1, 1], ["#N/A", "#DIV/0!", "NA"]]
    )
    assert cells(path, p="number", g="key") == {"p": [1, None], "g": ["1", "NA"]}
    assert "row 3: '#DIV/0!'" in refusal(path, q="number")


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = workbook(tmp_path / "t.xlsx", old=[["p"], [1]], new=[["p"], [2]])
    assert "`sheet`" in refusal(path, p="number")
    assert cells(FileSource(str(path), sheet="New"), p="number") == {"p": [2]}
    assert "Did you mean 'new'" in refusal(FileSource(str(path), sheet="neww"), p="number")


def test_a_folder_with_partitions(tmp_path):
    saved(tmp_path, "p,q\n1,a\n", "lake/zip=007/part-0.csv")
    saved(tmp_path, "Q,P\nb,2.5\n", "lake/zip=a%2Fb/part-0.csv")
    (tmp_path / "lake/zip=__HIVE_DEFAULT_PARTITION__").mkdir()
    last = tmp_path / "lake/zip=__HIVE_DEFAULT_PARTITION__/000000_0"
    pl.DataFrame({"p": [3], "q": [4]}).write_parquet(last)
    for name in ("_SUCCESS", ".part-0.csv.crc", "_temporary/0/part-1.csv"):
        saved(tmp_path, "junk", f"lake/{name}")
    expected = {"p": [1, 3, 2.5], "q": ["a", "4", "b"], "zip": ["007", None, "a/b"]}
    for path in ("lake", "lake/*", "lake/**/*"):
        assert cells(FileSource(path, tmp_path), p="number", q="key", zip="key") == expected
        assert len(FileSource(path, tmp_path).local_files()) == 3


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ("r,s\n1,2\n", "b.csv in parts: its columns differ"),
        ("p,q\n1,2\nx,2\n", "line 3 of b.csv"),
        ("p,q\n1,2,3\n", "b.csv in parts, line 2"),
        ("", "b.csv in parts: the file is empty"),
    ],
)
def test_one_bad_part_stops_the_reading(tmp_path, second, words):
    saved(tmp_path, "p,q\n1,2\n", "parts/a.csv")
    saved(tmp_path, second, "parts/b.csv")
    assert words in refusal(FileSource("parts", tmp_path), p="number")


def test_a_path_that_exists_is_no_glob_and_a_glob_must_match(tmp_path):
    pl.DataFrame({"p": [1]}).write_parquet(tmp_path / "run1.parquet")
    (tmp_path / "other").mkdir()
    assert cells(FileSource("run[1].parquet", tmp_path), p="number") == {"p": [1]}
    (tmp_path / "run[1].parquet").write_bytes(pl.DataFrame({"p": [2]}).to_pandas().to_parquet())
    assert cells(FileSource("run[1].parquet", tmp_path), p="number") == {"p": [2]}
    for path in ("*.csv", "other"):
        assert "no files" in refusal(FileSource(path, tmp_path), p="number")
        assert FileSource(path, tmp_path).local_files() == []


@pytest.mark.parametrize("kept_rows", [0, 10**7])
def test_large_parquet_comes_in_parts(tmp_path, monkeypatch, kept_rows):
    monkeypatch.setattr(scans, "KEPT_ROWS", kept_rows)
    monkeypatch.setattr(lazy, "STREAMED_ROWS", 300_000)
    frame = pl.DataFrame({"k": np.arange(800_000)})
    frame.write_parquet(tmp_path / "t.parquet", row_group_size=500_000 if kept_rows else 1000)
    table = load(FileSource("t.parquet", tmp_path), asking(k="key"))
    assert whole(table).to_series().equals(frame["k"])
    assert max(part.height for part in table.parts) <= 1.5 * PART_ROWS
    assert len(list(table.parts)) < 20


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ns"), pl.Datetime("ms", "UTC"), pl.String])
def test_a_span_keeps_its_rows_and_those_with_no_time(tmp_path, dtype):
    days = pl.Series([*(datetime(2027, 1, day) for day in range(1, 21)), None]).cast(dtype)
    pl.DataFrame({"t": days, "n": range(1, 22)}).write_parquet(tmp_path / "t.parquet")

    def within(start, end):
        options = {"spans": (Need("t", "time"), ((start, end),))}
        return cells(tmp_path / "t.parquet", options=options, t="time", n="number")["n"]

    tenth = datetime(2027, 1, 10, tzinfo=UTC)
    assert within(tenth, tenth + timedelta(2)) == [10, 11, 21]
    assert within(datetime.min.replace(tzinfo=UTC), tenth - timedelta(7)) == [1, 2, 21]
    pl.DataFrame({"t": days[:20], "n": 1}).write_parquet(tmp_path / "t.parquet")
    assert within(tenth + timedelta(99), tenth + timedelta(100)) == []


def test_patterns_and_everything():
    frame = {"id": [1], "P_cat": [0.2], "p_dog": [0.8], "tags": [["a"]], "day": ["02/03/2025"]}
    request = Request(frozenset(), frozenset({Need("p_{label}", "number")}))
    assert [need.name for need in load(FrameSource(frame), request).kinds] == ["P_cat", "p_dog"]
    kinds = load(FrameSource(frame), Request(frozenset(), everything=True)).kinds
    assert [need.name for need in kinds if need.kind == "key"] == ["id", "P_cat", "p_dog", "day"]
    assert kinds[Need("day", "natural")] == "key"


def test_pandas_columns_of_every_sort():
    east = timezone(timedelta(hours=5, minutes=30))
    frame = pd.DataFrame(
        {
            "mixed": [1, "a", None],
            "flags": [True, np.nan, False],
            "nullable": pd.array([2**53 + 1, None, 2], dtype="Int64"),
            "category": pd.Categorical([2, None, 1]),
            "band": pd.cut([1, 5, np.nan], [0, 2, 9]),
            "month": pd.PeriodIndex(["2025-01", None, "2025-02"], freq="M"),
            "zoned": [datetime(2025, 1, 1, 5, 30, tzinfo=east)] * 3,
            "unused": [object(), 1, "x"],
            7: np.float16([0.5, 1, 2]),
        },
        index=pd.Index(["x", "y", "z"], name="id"),
    )
    keys = dict.fromkeys(["id", "mixed", "flags", "nullable", "category", "band", "month"], "key")
    assert cells(frame, **keys, zoned="time", **{"7": "number"}) == {
        "id": ["x", "y", "z"],
        "mixed": ["1", "a", None],
        "flags": ["true", None, "false"],
        "nullable": ["9007199254740993", None, "2"],
        "category": ["2", None, "1"],
        "band": ["(0, 2]", "(2, 9]", None],
        "month": ["2025-01", None, "2025-02"],
        "zoned": [datetime(2025, 1, 1, tzinfo=UTC)] * 3,
        "7": [0.5, 1, 2],
    }


@pytest.mark.parametrize(
    "array",
    [
        [1] * 150 + [2.7, None],
        [np.int64(1)] * 150 + [np.float64(2.7), np.nan],
        [True] * 150 + [2.7, pd.NA],
        np.ma.masked_equal([1] * 150 + [2.7, 9], 9),
        np.array(["1"] * 150 + ["2.7", ""]),
        pa.chunked_array([[1.0] * 150, [2.7, None]]),
        pd.Series([1] * 150 + [2.7, None], index=range(152, 0, -1)),
    ],
)
def test_arrays_lose_nothing(array):
    assert cells({"p": array}, p="number")["p"] == [1] * 150 + [2.7, None]


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ({"p": [1], "q": [1, 2]}, "differ in length"),
        ({"p": np.ones((3, 2, 2))}, "shape (3, 2, 2)"),
        ({"p": 1}, "Give a list"),
        ({"p": pd.Series([1, 2]), "q": pd.Series([1, 2], index=[1, 0])}, "different indexes"),
        ({"p": []}, "no rows"),
        (pd.DataFrame([[1, 2]], columns=["p", "p"]), "occurs 2 times"),
        (pl.LazyFrame({"p": ["a"]}).cast(pl.Int64), "cannot be read"),
        (np.ones(3), "not a table"),
    ],
)
def test_what_is_no_table(frame, words):
    assert words in refusal(frame, p="number")
