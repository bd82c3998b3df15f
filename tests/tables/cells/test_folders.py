"""No file of a folder changes how another is read."""

from datetime import UTC, datetime

import polars as pl
import pytest
from loading import cells, refusal, saved


def folder(path, *texts):
    for number, text in enumerate(texts):
        saved(path, text, f"{number}.csv")
    return path


def test_each_file_has_its_own_decimal_mark(tmp_path):
    texts = ["n;x\n1;1,5\n1;1.200\n", "n;x\n1;0.5\n1;1.200\n1;9%\n", "n,x\n1,1.200\n"]
    assert cells(folder(tmp_path, *texts), x="number")["x"] == [1.5, 1200, 0.5, 1.2, 0.09, 1.2]


@pytest.mark.parametrize("second", ['n,x\n1,"1,200"\n', "n;x\n1;1,200\n"])
def test_one_file_proves_nothing_of_another(tmp_path, second):
    said = refusal(folder(tmp_path, "n;x\n1;1,200\n1;1,5\n", second), x="number")
    assert "line 2 of 1.csv" in said
    assert "'1,200' in the column 'x' could be read two ways" in said


def test_each_file_has_its_own_order_of_day_and_month(tmp_path):
    texts = ["t\n13/01/2025\n02/01/2025\n", "t\n01/13/2025\n01/02/2025\n"]
    days = [datetime(2025, 1, day, tzinfo=UTC) for day in (13, 2)]
    assert cells(folder(tmp_path, *texts), t="time")["t"] == days * 2


def test_files_may_store_a_column_in_different_types(tmp_path):
    columns = [pl.Series([0.7], dtype=pl.Float32), [0.7], [7], ["7"], [None]]
    for number, values in enumerate(columns):
        pl.DataFrame({"x": values, "n": 1}).write_parquet(tmp_path / f"{number}.parquet")
    for kind in ("number", "natural"):
        assert cells(tmp_path, x=kind)["x"] == [0.7, 0.7, 7, 7, None]
    for kind in ("key", "text"):
        assert cells(tmp_path, x=kind)["x"] == ["0.7", "0.7", "7", "7", None]


def test_a_doubt_does_not_depend_on_which_columns_are_read(tmp_path):
    assert "two ways" in refusal(saved(tmp_path, "a;b\n1.200;0,5\n"), a="number")
