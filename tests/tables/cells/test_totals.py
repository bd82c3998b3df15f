"""A row of totals is found by its arithmetic, and honest tables are left alone."""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from loading import cells, refusal, saved

from modelcheck.tables.formats import scans
from modelcheck.tables.sources import QuerySource
from modelcheck.tables.table import Need

Y, P = [110, 180, 150, 125, 195, 140], [190, 120, 105, 170, 130, 185]
TOTALLED = {"y": [*Y, 900], "p": [*P, 900]}


@pytest.mark.parametrize(
    ("table", "row"),
    [
        (TOTALLED, 7),
        ({"y": [900, *Y], "p": [900, *P]}, 1),
        ({"y": [1, 2, 3, 4, 5, 15]}, 6),
        ({"y": [*Y, 900, None], "p": [*P, None, None], "note": [*"abcdefgh"]}, 7),
        (TOTALLED | {"n": range(7), "year": [2027] * 7}, 7),
        ({"y": [*Y, 901]}, 7),
        ({"y": [12.51, -80.25, 33.1, 7.07, 41.3, 13.73]}, 6),
        ({"y": pl.Series([0.1, 0.7, 0.3, 0.9, 0.2, 2.2], dtype=pl.Float32)}, 6),
        ({"y": ["1.000,5", "2", "3", "4", "5,5", "1.015"]}, 6),
        ({"y": [*range(30), 435], "p": [0.5] * 31}, 31),
    ],
)
def test_totals_are_refused(table, row):
    assert f"row {row}: this looks like a row of totals" in refusal(table, y="number")


@pytest.mark.parametrize(
    "table",
    [
        {"y": [1, 2, 3, 4, 0, 0, 10]},
        {"y": [1, 1, 1, 1, 1, 5], "p": [1, 1, 2, 1, 1, 4]},
        {"y": [1, 1, 1, 1, 1, 5], "p": [1, 1, 1, 1, 1, 5], "id": range(6)},
        {"y": [*Y, 900], "p": [*P, 0]},
        {"y": [1, -1, 1, -1, 1, 1], "p": [1, 1, -1, -1, 1, 1]},
        {"y": [3, -2, 4, -5, 2, 2]},
        {"y": [1.5, -1.5, 2.5, -2.5, 3, -3, 0]},
        {"y": [2**n for n in range(25)]},
        {"y": [*Y[:3], 900, *Y[3:]]},
        {"y": [0, 0, 0, 0, 0, 1, 1]},
    ],
)
def test_honest_tables_are_read(table):
    assert cells(table, y="number")["y"] == table["y"]


def test_random_tables_raise_no_false_alarm():
    random = np.random.default_rng(0)
    for _ in range(100):
        rows = random.integers(6, 15)
        for y in (random.poisson(1, rows), random.integers(-3, 4, rows), random.pareto(1, rows)):
            table = {"id": range(rows), "y": y, "p": y + random.integers(0, 2, rows)}
            assert len(cells(table, y="number")["y"]) == rows


@pytest.mark.parametrize("kind", ["number", "natural", "key"])
def test_totals_past_the_edge_of_a_part(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(scans, "PART_ROWS", 4)
    text = "store,y\n" + "".join(f"s{n},{n}\n" for n in range(40)) + "Alle,780\n"
    assert "line 42: this looks like a row of totals" in refusal(saved(tmp_path, text), y=kind)


def test_totals_in_one_file_of_a_folder(tmp_path):
    for name, table in {"a": {"y": Y, "p": P}, "b": TOTALLED, "c": {"y": Y, "p": P}}.items():
        pl.DataFrame(table).write_parquet(tmp_path / f"{name}.parquet")
    assert re.search("row 7 of b.parquet.* row of totals", refusal(tmp_path, y="number"))


def test_totals_of_a_query(tmp_path):
    pytest.importorskip("adbc_driver_sqlite")
    with closing(sqlite3.connect(tmp_path / "t.db")) as database, database:
        database.execute("CREATE TABLE t (y)")
        database.executemany("INSERT INTO t VALUES (?)", zip(Y))
    query = "SELECT y FROM t UNION ALL SELECT sum(y) FROM t"
    source = QuerySource(url=f"sqlite:///{tmp_path}/t.db", query=query)
    assert "row of totals" in refusal(source, y="number")


def test_totals_matter_only_inside_the_spans():
    days = [datetime(2027, 1, day, tzinfo=UTC) for day in range(1, 9)]
    table = TOTALLED | {"t": days[:7]}

    def within(start, end):
        return {"spans": (Need("t", "time"), ((days[start], days[end]),))}

    assert "row of totals" in refusal(table, options=within(1, 7), y="number", t="time")
    assert cells(table, options=within(0, 6), y="number", t="time")["y"] == Y
