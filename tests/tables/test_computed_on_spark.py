"""Spark's executors compute the same columns as one machine does."""

import os
import shutil

import polars as pl
import pytest
import spark_session

from modelcheck.tables.computed import load
from modelcheck.tables.contract import ColumnContract
from modelcheck.tables.sources import FrameSource
from modelcheck.tables.table import Need, Request

pytest.importorskip("pyspark", reason='the Spark tests need: pip install ".[spark]"')
if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("the Spark tests need Java", allow_module_level=True)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]


def sums(table, request):
    loaded = load(FrameSource(table), request)
    return loaded.parts.total(
        lambda part: ((column.name, column.sum()) for column in part), lambda a, b: a + b
    )


def test_conditions_derived_columns_and_breaches(tmp_path):
    frame = pl.DataFrame(
        {
            "price": [1.5, -2.0, None, 8.0],
            "code": ["A-1", "NA", "b-2", "A-30"],
            "day": ["2027-01-01", "2027-01-05", None, "2027-01-09"],
        }
    )
    within = (FrameSource({"code": ["A-1"]}), "code")
    request = Request(
        frozenset(
            [
                Need("number", "number"),
                Need("code IS NULL OR day + INTERVAL '1 day' > '2027-01-08'", "condition"),
                *(Need("price", "breach", key=key) for key in ("missing", "type", "min")),
                *(Need("code", "breach", key=key) for key in ("values", "pattern", "in")),
            ]
        ),
        derive=(("number", "substr(code, 3)"),),
        contract=(
            ColumnContract("price", "integer", min="0"),
            ColumnContract("code", values=("A-1",), pattern=r"A-\d+", within=within),
        ),
    )
    spark = spark_session.start("local[2]", tmp_path)
    try:
        on_spark = sums(spark.createDataFrame(frame.to_arrow()).repartition(2), request)
    finally:
        spark.stop()
    assert on_spark == sums(frame, request)
    assert all(on_spark.values())
