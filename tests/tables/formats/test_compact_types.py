"""A large Parquet file is read in compact types, which its first rows suggest."""

import polars as pl
import pytest
from loading import asking, cells, source_of, whole

import modelcheck
from modelcheck.tables.formats.columnar import lazy, parquet
from modelcheck.tables.load import load
from modelcheck.tables.table import Need

FIRST = {"n": [0, 1, None, -1] * 2000, "s": ["007", " a", None, "1.0"] * 2000}


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(lazy, "COMPACTED_ROWS", 0)


def written(folder, table):
    pl.DataFrame(table).write_parquet(path := folder / "t.parquet")
    return path


def types(path, **kinds):
    frame = whole(load(source_of(path), asking(**kinds)))
    return [frame.schema[Need(name, kind).column] for name, kind in kinds.items()]


def test_keys_are_compact_and_stored_cells_keep_their_type(tmp_path):
    path = written(tmp_path, FIRST)
    assert types(path, n="key", s="key") == [pl.Int8, pl.Categorical]
    assert types(path, n="stored", s="stored") == [pl.Int64, pl.String]


@pytest.mark.parametrize("kind", ["key", "natural", "text"])
@pytest.mark.parametrize("last", [2, 128, 257, -(2**40)])
def test_the_cells_are_those_of_a_frame_whatever_the_last_row_holds(tmp_path, kind, last):
    table = {"n": [*FIRST["n"], last], "s": [*FIRST["s"], "new"]}
    assert cells(written(tmp_path, table), n=kind, s=kind) == cells(table, n=kind, s=kind)


def test_text_of_numbers_is_not_taken_for_codes(tmp_path):
    assert types(written(tmp_path, {"s": ["1.5", "2"] * 100}), s="natural") == [pl.Float64]


def test_a_contract_and_its_failing_rows_see_plain_text(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "PART_ROWS", 1)
    pl.DataFrame({"s": ["1", "2"] * 100 + ["3", "NA"]}).write_parquet(tmp_path / "large.parquet")
    pl.DataFrame({"s": ["1"]}).write_parquet(tmp_path / "small.parquet")
    contract = {"s": {"type": "text", "values": ["1", "2"]}}
    for data in (tmp_path, tmp_path / "large.parquet"):
        report = modelcheck.evaluate([], data, contract=contract)
        assert [result.value for result in report.results if result.missed] == [1, 1]
        rows = pl.concat(report.suites[0].failing_rows())["s"]
        assert (rows.dtype, rows.to_list()) == (pl.String, ["3", "NA"])
