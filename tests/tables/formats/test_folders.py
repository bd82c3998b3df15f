"""One table from files that differ."""

from datetime import UTC, datetime

import polars as pl
import pytest
from loading import asking, cells, refusal, saved

import modelcheck
from modelcheck.tables.load import load
from modelcheck.tables.raw import Selection
from modelcheck.tables.sources import FileSource


def folder(tmp_path, *texts):
    for number, text in enumerate(texts):
        saved(tmp_path, text, f"{number}.csv")
    return FileSource(".", tmp_path)


def test_a_column_that_a_file_lacks_is_missing_in_its_rows(tmp_path):
    source = folder(tmp_path, "p,old\n1,a\n", " P ,new,x,x\n2,b,,\n")
    found = cells(source, p="number", old="key", new="key")
    assert found == {"p": [1, 2], "old": ["a", None], "new": [None, "b"]}
    assert cells(source, new="key") == {"new": [None, "b"]}
    assert "occurs 2 times" in refusal(source, x="key")
    assert "not every file has 'old', 'new'" in load(source, asking()).origins[0].notes[1]


def test_a_file_with_no_rows_adds_none(tmp_path):
    source = folder(tmp_path, "p,q\n1,a\n")
    pl.DataFrame(schema={"p": pl.Int64}).write_ipc(tmp_path / "1.arrow")
    assert cells(source, q="key") == {"q": ["a"]}


def test_a_file_that_lost_its_header_is_refused(tmp_path):
    message = refusal(folder(tmp_path, "y,p\n1,0.5\n", "1,0.5\n0,0.25\n"), p="number")
    assert "1.csv" in message
    assert "looks like a row" in message


@pytest.mark.parametrize("second", ['p,q\n"1,200",1\n', "p;q\n1,200;1\n"])
def test_one_file_s_decimal_commas_say_nothing_of_another_s(tmp_path, second):
    assert "two ways" in refusal(folder(tmp_path, "p;q\n1,5;1\n", second), p="number")


def test_each_file_has_its_own_decimal_mark(tmp_path):
    source = folder(tmp_path, "p;q\n1,5;1\n", "p,q\n1.234,1\n", "p;q\n2.5;1\n")
    assert cells(source, p="number") == {"p": [1.5, 1.234, 2.5]}


def test_a_float64_file_does_not_move_a_float32_file_s_cutoff(tmp_path):
    for name, dtype in [("a", pl.Float32), ("b", pl.Float64)]:
        frame = pl.DataFrame({"y_true": [0], "y_score": pl.Series([0.7], dtype=dtype)})
        frame.write_parquet(tmp_path / f"{name}.parquet")
    (result,) = modelcheck.evaluate(["fpr <= 0.5"], tmp_path, cutoff=0.7).results
    assert result.value == 1


def test_folders_of_days_outside_the_spans_are_not_read(tmp_path):
    for day in range(1, 10):
        (tmp_path / f"day=2027-01-0{day}").mkdir()
        pl.DataFrame({"n": [day]}).write_parquet(tmp_path / f"day=2027-01-0{day}/0.parquet")
    raw = FileSource(".", tmp_path).open(frozenset(), "data")
    span = datetime(2027, 1, 5, tzinfo=UTC), datetime(2027, 1, 6, tzinfo=UTC)
    (part,) = raw.read(Selection(("n", "day"), spans=("day", (span,))))
    assert part.to_series().to_list() == [4, 5, 6, 7]
    assert raw.rows == 9
