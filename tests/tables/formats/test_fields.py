"""Nested fields give the same cells from every source."""

import json
import sqlite3
from contextlib import closing
from random import Random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from loading import cells, refusal, saved, source_of

from modelcheck.tables.formats import fields
from modelcheck.tables.formats import text as texts
from modelcheck.tables.formats.json import parsers
from modelcheck.tables.raw import Selection
from modelcheck.tables.sources import QuerySource

RECORDS = [
    {"n": 1, "out": {"score": 0.5, "choices": [{"text": "007"}, {"text": "b"}], "a.b": 1}},
    {"n": 2, "out": {"score": None, "choices": [], "a.b": 2}},
    {"n": 3, "out": None},
]
EXPECTED = {
    "out.score": ["0.5", None, None],
    "out.choices[0].text": ["007", None, None],
    "OUT.choices[-1].text": ["b", None, None],
    'out["a.b"]': ["1", "2", None],
}


@pytest.fixture(params=[0, 1 << 20], ids=["quickly", "in Python"], autouse=True)
def either_parser(request, monkeypatch):
    monkeypatch.setattr(parsers, "QUICK_BYTES", request.param)


def as_keys(table, *names):
    return cells(table, **dict.fromkeys(names, "key"))


def lines(folder, rows, **options):
    return saved(folder, "\n".join(map(json.dumps, rows)), "t.jsonl", **options)


def written(write, name):
    def save(folder):
        write(folder / name)
        return folder / name

    return save


def in_sqlite(folder):
    pytest.importorskip("adbc_driver_sqlite")
    with closing(sqlite3.connect(folder / "t.db")) as database:
        AS_TEXT.to_pandas().to_sql("t", database)
    return QuerySource("sqlite:///t.db", "SELECT * FROM t", folder)


AS_TEXT = pl.DataFrame([{**row, "out": row["out"] and json.dumps(row["out"])} for row in RECORDS])
FORMS = {
    "lines": lambda folder: lines(folder, RECORDS),
    "document": lambda folder: saved(folder, json.dumps(RECORDS), "t.json"),
    "parquet": written(pl.DataFrame(RECORDS).write_parquet, "t.parquet"),
    "folder": lambda folder: FORMS["parquet"](folder).parent,
    "arrow": written(pl.DataFrame(RECORDS).write_ipc, "t.arrow"),
    "csv of JSON": written(AS_TEXT.write_csv, "t.csv"),
    "csv of dicts": written(pd.DataFrame(RECORDS).to_csv, "t.csv"),
    "excel of JSON": written(AS_TEXT.write_excel, "t.xlsx"),
    "sqlite of JSON": in_sqlite,
    "records": lambda folder: RECORDS,
    "pandas": lambda folder: pd.DataFrame(RECORDS),
    "polars": lambda folder: pl.LazyFrame(RECORDS),
    "duckdb": lambda folder: duckdb.from_arrow(pa.Table.from_pylist(RECORDS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_has_the_same_fields(tmp_path, form):
    table = FORMS[form](tmp_path)
    assert as_keys(table, *EXPECTED) == EXPECTED
    message = refusal(table, **{"out.scor": "number"})
    assert "no record has the field 'out.scor'. The nearest are 'out.score'" in message
    assert "no record has" in refusal(table, **{"out.choices[2].text": "key"})


def test_a_column_of_the_very_name_comes_first():
    assert as_keys({"a": [{"b": 1}], "a.b": [2]}, "a.b") == {"a.b": ["2"]}
    assert as_keys({"a": [{"b": {"c": 1}}], "a.b": [{"c": 2}]}, "a.b.c") == {"a.b.c": ["2"]}


def test_json_text_inside_a_record(tmp_path):
    records = [{"capture": {"data": json.dumps({"scores": [n / 4]})}} for n in range(2)]
    source = lines(tmp_path, [*records, {"capture": {"data": "timeout"}}])
    name = "capture.data.scores[0]"
    assert cells(source, **{name: "number"}) == {name: [0, 0.25, None]}


def test_a_field_that_only_a_late_record_has(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "BLOCK_BYTES", 1000)
    source = lines(tmp_path, [{"out": {"a": 1}}] * 500 + [{"out": {"error": "x"}}])
    assert as_keys(source, "out.error") == {"out.error": [None] * 500 + ["x"]}


def test_a_map_has_fields():
    scores = pa.array([[("a", 1), ("b", 2)], [("b", 3)], None], pa.map_(pa.string(), pa.int64()))
    table = pa.table({"m": scores, "n": [1, 2, 3]})
    assert as_keys(table, "m.a", "m.b") == {"m.a": ["1", None, None], "m.b": ["2", "3", None]}
    assert "no record has" in refusal(table, **{"m.c": "key"})


def test_a_pattern_stands_for_every_key():
    raw = source_of({"p": [{"cat": 0.25}, {"dog": 0.5}]}).open(frozenset(), "data")
    assert fields.with_fields(raw, ["p.{label}"]).header == ("p", "p.cat", "p.dog")


@pytest.mark.parametrize("form", ["parquet", "folder"])
def test_a_parquet_field_is_read_alone(tmp_path, form):
    raw = source_of(FORMS[form](tmp_path)).open(frozenset(), "data")
    (part,) = raw.read(Selection(("out",), fields={"out": (("score",),)}))
    assert part.to_series().struct.fields == ["score"]


@pytest.mark.parametrize(
    "line",
    [
        '{"a": {"p": 1, "p": 0}, "b": 1}',
        '{"a": {"p": 1, "p": null}, "b": 1}',
        '{"a": {"p": 1}, "a": {"p": 0}}',
        '{"b": 1, "b": 0}',
    ],
)
def test_a_repeated_key_is_refused_at_any_depth(tmp_path, line):
    text = '{"a": {"p": 1}, "b": 1}\n' * 150 + line
    assert "line 151: the key" in refusal(saved(tmp_path, text, "t.jsonl"), b="number")


def test_a_repeated_key_does_not_hide_behind_one_that_is_absent(tmp_path):
    text = '{"p": 1, "q": 1}\n{"p": 1, "p": 0}\n'
    assert "'p' occurs twice" in refusal(saved(tmp_path, text, "t.jsonl"), p="number")


def test_a_repeated_key_in_a_cell_is_refused():
    assert "'p' occurs twice" in refusal({"a": ['{"p": 1, "p": 0}']}, **{"a.p": "number"})


@pytest.mark.parametrize("seed", range(40))
def test_any_records_give_what_python_reads(tmp_path, seed):
    random = Random(seed)
    values = [1, 2**63 + 1, 2.5, "2027-01-02T00:00:00", "a:b", "007", True, None]
    kinds = random.sample(values, 2)
    records = [{"id": n, "a": {"b": [random.choice(kinds)]}} for n in range(5)]
    records.append(random.choice([{"id": 5}, {"id": 5, "a": {"b": []}}, {"id": 5, "a": "failed"}]))
    expected = [*(record["a"]["b"][0] for record in records[:5]), None]
    expected = [None if cell is None else json.dumps(cell).strip('"') for cell in expected]
    assert as_keys(lines(tmp_path, records), "a.b[0]") == {"a.b[0]": expected}


def test_records_inside_a_document(tmp_path):
    document = json.dumps({"results": {"results": RECORDS, "prompts": [{"raw": "x"}]}}, indent=1)
    source = saved(tmp_path, document, "t.json", records="results.results")
    assert as_keys(source, *EXPECTED) == EXPECTED
    message = refusal(saved(tmp_path, document, "t.json", records="results"), n="key")
    assert "no list of records" in message
    assert "'results.results', 'results.prompts'" in message
    assert "does not apply" in refusal(saved(tmp_path, "n\n1\n", records="a"), n="key")


def test_records_inside_each_line(tmp_path):
    source = lines(tmp_path, [{"batch": RECORDS[:2]}, {"batch": RECORDS[2:]}], records="batch")
    assert as_keys(source, "n") == {"n": ["1", "2", "3"]}
    assert "line 2" in refusal(lines(tmp_path, [{"batch": []}, {}], records="batch"), n="key")


def test_a_document_is_not_one_row_when_its_records_lie_inside(tmp_path):
    source = saved(tmp_path, json.dumps({"version": 3, "results": RECORDS}), "t.json")
    assert "at 'results'. Say where" in refusal(source)


@pytest.mark.parametrize("name", ["t.jsonl", "part-00000.json"])
def test_a_lone_line_is_one_record(tmp_path, name):
    saved(tmp_path, '{"truth": ["a", "b"], "tags": ["a", "c"]}\n', name)
    assert as_keys(tmp_path, "tags[1]") == {"tags[1]": ["c"]}


def test_keys_of_each_record_s_own_do_not_become_columns(monkeypatch):
    monkeypatch.setattr(parsers, "QUICK_BYTES", 0)
    alike = b'{"tokens": {"a": 1}}\n' * 5000
    assert parsers.regular_lines(alike + b'{"tokens": {"b": 1}}\n').height == 5001
    own = b"".join(b'{"tokens": {"t%d": 1}}\n' % number for number in range(200))
    assert parsers.regular_lines(alike + own) is None
