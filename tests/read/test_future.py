"""Rows dated after now are counted in a note."""

import polars as pl
import pytest
from checking import NOW

import modelcheck

TIMES = ["2027-03-10 11:00", "2027-03-10 12:00", "2027-03-10 13:00", "2031-01-01 00:00", None]


def report(rule, data):
    return modelcheck.evaluate([rule], data, columns={"time": "at"}, now=NOW)


@pytest.mark.parametrize("options", [{"last": "1d"}, {"every": "year"}])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_rule_on_time_counts_them(options, ending, tmp_path):
    table = pl.DataFrame({"at": TIMES, "x": 1}).with_columns(pl.col("at").str.to_datetime())
    getattr(table, f"write_{ending}")(path := tmp_path / f"t.{ending}")
    assert "2 rows dated after now" in str(report({"check": "rows >= 1", **options}, path))


def test_there_is_no_note_without_such_rows_or_without_a_rule_on_time():
    assert "after now" not in str(report({"check": "rows >= 1", "last": "1d"}, {"at": TIMES[:2]}))
    assert "after now" not in str(report("rows >= 1", {"at": TIMES}))
