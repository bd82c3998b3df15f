"""The types of Parquet, Arrow and ORC that other programs write, by every way of reading them."""

import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from loading import cells, refusal
from pyarrow import feather, orc, parquet

from modelcheck.tables.formats.choice import scan_file
from modelcheck.tables.formats.columnar import parquet as with_pyarrow
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.raw import Selection
from modelcheck.tables.sources import FileSource


@pytest.fixture(params=["file", "folder", "large file in a folder"])
def read(request, tmp_path, monkeypatch):
    if request.param.startswith("large"):
        monkeypatch.setattr(with_pyarrow, "PART_ROWS", 1)
    source = FileSource("t.parquet" if request.param == "file" else ".", tmp_path)
    return lambda **kinds: cells(source, **kinds)


def test_int96_times_are_instants(tmp_path, read):
    times = [datetime(2026, 1, 1), datetime(9999, 12, 1)]
    table = pa.table({"t": times, "s": [{"t": time} for time in times]})
    parquet.write_table(table, tmp_path / "t.parquet", flavor="spark", store_schema=False)
    found = read(options={"timezone": "America/Los_Angeles"}, **{"t": "time", "s.t": "time"})
    assert found["t"] == found["s.t"] == [time.replace(tzinfo=UTC) for time in times]


def test_other_nanoseconds_stay_local(tmp_path, read):
    times = pa.array([datetime(2026, 1, 1)], pa.timestamp("ns"))
    parquet.write_table(pa.table({"t": times}), tmp_path / "t.parquet")
    found = read(options={"timezone": "America/Los_Angeles"}, t="time")
    assert found == {"t": [datetime(2026, 1, 1, 8, tzinfo=UTC)]}


@pytest.mark.parametrize("store_schema", [True, False])
def test_wide_decimals_and_bytes_of_text(tmp_path, read, store_schema):
    numbers = [Decimal("1.5"), Decimal(0), Decimal(10**39 + 1), None]
    table = pa.table({"d": pa.array(numbers, pa.decimal256(60, 20)), "b": [b"x"] * 4})
    parquet.write_table(table, tmp_path / "t.parquet", store_schema=store_schema)
    assert read(d="key", b="key") == {"d": ["1.5", "0", str(10**39 + 1), None], "b": ["x"] * 4}
    assert read(d="number") == {"d": [1.5, 0, 1e39, None]}


def test_uuids_are_spelt_as_text_spells_them(tmp_path, read):
    import duckdb

    ids = [str(UUID(int=1)), str(UUID(int=2**128 - 2))]
    duckdb.sql(f"SELECT unnest({ids})::UUID AS id").write_parquet(str(tmp_path / "t.parquet"))
    assert read(id="key") == {"id": ids}


def test_periods_and_a_named_range_index(tmp_path, read):
    months = pd.PeriodIndex(["2025-01", None, "2025-03"], freq="M")
    frame = pd.DataFrame({"month": months}, index=pd.RangeIndex(5, 11, 2, name="id"))
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=2)
    expected = {"id": ["5", "7", "9"], "month": ["2025-01", None, "2025-03"]}
    assert read(id="key", month="key") == expected
    assert read(id="key") == {"id": expected["id"]}


def test_arrow_with_types_that_polars_lacks(tmp_path):
    table = pa.table({"d": pa.array([Decimal("1.5")], pa.decimal256(60, 20)), "p": [1]})
    feather.write_feather(table, tmp_path / "t.arrow")
    assert cells(tmp_path / "t.arrow", d="number", p="number") == {"d": [1.5], "p": [1]}


def test_orc_in_several_stripes(tmp_path):
    table = pa.table({"n": range(5000), "s": [{"day": date(2027, 1, 2)}] * 5000})
    orc.write_table(table, tmp_path / "t.orc", stripe_size=1024, batch_size=512)
    assert orc.ORCFile(tmp_path / "t.orc").nstripes > 1
    found = cells(tmp_path / "t.orc", **{"n": "number", "s.day": "key"})
    assert found == {"n": list(range(5000)), "s.day": ["2027-01-02"] * 5000}


def test_spark_s_times_in_orc_are_instants(tmp_path):
    spark = pa.field("t", pa.timestamp("ns"), metadata={"spark.sql.catalyst.type": "timestamp"})
    schema = pa.schema([spark, pa.field("local", pa.timestamp("ns"))])
    orc.write_table(pa.table([[datetime(2026, 1, 1)]] * 2, schema=schema), tmp_path / "t.orc")
    found = cells(tmp_path / "t.orc", options={"timezone": "Etc/GMT+8"}, t="time", local="time")
    assert (found["t"][0].hour, found["local"][0].hour) == (0, 8)


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ns"), pl.Datetime("ms", "UTC")])
def test_row_groups_outside_the_spans_are_not_read(dtype):
    days = [datetime(2027, 1, 1) + timedelta(day) for day in range(0, 100, 10)]
    frame = pl.DataFrame({"t": pl.Series([*days, None]).cast(dtype), "n": range(11)})
    parquet.write_table(frame.to_arrow(), stream := io.BytesIO(), row_group_size=1)
    file = File(".parquet", 1, lambda: io.BytesIO(stream.getvalue()))
    scan = scan_file("t", file, ReadOptions(), frozenset())
    starts = [days[at].replace(tzinfo=UTC) for at in (2, 7)]
    spans = tuple((start, start + timedelta(hours=1)) for start in starts)
    (part,) = scan.frames(Selection(("n",), spans=("t", spans)))
    assert part.to_series().to_list() == [2, 7, 10]
    assert scan.rows == 11


def spark_orc(path, **options):
    spark = pa.field("t", pa.timestamp("ns"), metadata={"spark.sql.catalyst.type": "timestamp"})
    schema = pa.schema([spark, pa.field("s", pa.list_(pa.struct([spark])))])
    noon = datetime(2026, 1, 1, 12)
    table = pa.table([[noon] * 3000, [[{"t": noon}]] * 3000], schema=schema)
    orc.write_table(table, path, stripe_size=1024, batch_size=512, **options)
    return path


def test_spark_s_times_in_orc_are_in_the_zone_of_its_machine(tmp_path):
    path = spark_orc(tmp_path / "t.orc")
    path.write_bytes(path.read_bytes().replace(b"\x1a\x03GMT", b"\x1a\x03CET"))
    found = cells(path, **{"t": "time", "s[0].t": "time"})
    assert {*found["t"], *found["s[0].t"]} == {datetime(2026, 1, 1, 11, tzinfo=UTC)}


@pytest.mark.parametrize("compression", ["zlib", "snappy", "zstd"])
def test_the_zone_is_found_in_compressed_orc(tmp_path, compression):
    found = cells(spark_orc(tmp_path / "t.orc", compression=compression), t="time")
    assert set(found["t"]) == {datetime(2026, 1, 1, 12, tzinfo=UTC)}


def test_spark_s_times_in_an_unknown_zone_are_refused(tmp_path):
    assert "as Parquet" in refusal(spark_orc(tmp_path / "t.orc", compression="lz4"), t="time")
