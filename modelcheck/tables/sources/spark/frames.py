"""A Spark frame, path or table as a source. Its rows stay on the executors."""

import pickle
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import RDD
from pyspark.serializers import CPickleSerializer
from pyspark.sql import DataFrame, functions, types

from modelcheck.errors import ModelcheckError
from modelcheck.parts import PART_ROWS
from modelcheck.tables.raw import Raw, Selection, Spans
from modelcheck.tables.sources.narrowing import TimeKind, condition, ranges
from modelcheck.tables.sources.spark.errors import plain_errors
from modelcheck.tables.sources.spark.parts import OnSpark
from modelcheck.tables.sources.spark.session import classic
from modelcheck.tables.sources.spark.tasks import Record, Task

_TIMES: dict[type[types.DataType], TimeKind] = {
    types.TimestampType: "instant",
    types.TimestampNTZType: "local",
    types.DateType: "day",
}


def open_frame(frame: object, name: str, secrets: tuple[str, ...]) -> Raw:
    """The frame as a table whose parts are on the executors."""
    if not isinstance(frame, DataFrame) or frame.isStreaming:
        kind = "stream" if isinstance(frame, DataFrame) else type(frame).__name__
        raise ModelcheckError(f"{name}: a Spark {kind} is not a table. Give a batch DataFrame.")
    context = classic(frame.sparkSession, name).sparkContext
    header = tuple(frame.columns)
    # By position, since a name may hold a dot or a backtick, or occur twice.
    numbered = frame.toDF(*(f"c{place}" for place in range(len(header))))

    def read(selection: Selection) -> OnSpark[pl.DataFrame]:
        rows = numbered.limit(selection.head) if selection.head else numbered
        if selection.spans:
            time, spans = selection.spans
            rows = _within(rows, f"c{header.index(time)}", spans)
        chosen = [rows[header.index(column)] for column in selection.columns]
        run = partial(_run, rows.select(*chosen or [functions.lit(True)]))
        return OnSpark(context, run, partial(_parts, selection.names), secrets)

    def count() -> int:
        with plain_errors(name, *secrets):
            return numbered.count()

    return Raw(name, header, read, count=count, notes=("on Spark",))


def _within(frame: DataFrame, column: str, spans: Spans) -> DataFrame:
    """A filter that lets Spark skip the files of other days."""
    dtype = frame.schema[column].dataType
    if not (kind := _TIMES.get(type(dtype))):
        return frame
    return frame.filter(
        condition(column, ranges(spans, kind), lambda bound: f"{dtype.simpleString()} '{bound}'")
    )


def _run(frame: DataFrame, task: Task) -> RDD[Record]:
    """The task gets each partition's Arrow batches, and its records come back as an RDD."""

    def as_batches(batches: Iterable[Any]) -> Iterator[Any]:
        for record in task(batches):
            yield pa.record_batch({"record": [pickle.dumps(record)]})

    session = frame.sparkSession
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about unused pandas
        records: Any = frame.mapInArrow(as_batches, "record binary")
    # `records.rdd` would have Java pickle these bytes once more, and slowly.
    encoder = records.sparkSession._jvm.org.apache.spark.sql.Encoders.BINARY()
    as_they_are = getattr(records._jdf, "as")(encoder).javaRDD()
    return RDD(as_they_are, session.sparkContext, CPickleSerializer())


def _parts(names: Sequence[str], batches: Iterable[Any]) -> Iterator[pl.DataFrame]:
    held: list[Any] = []
    rows = 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + len(batch)) >= PART_ROWS:
            yield _part(names, held)
            held, rows = [], 0
    if rows:
        yield _part(names, held)


def _part(names: Sequence[str], batches: Sequence[Any]) -> pl.DataFrame:
    table = pa.Table.from_batches(batches)
    if not names:
        return pl.DataFrame(height=len(table))
    # An instant is labelled with the session's time zone, which polars may not know.
    columns = [
        column.cast(pa.timestamp("us", "UTC")) if getattr(column.type, "tz", None) else column
        for column in table.columns
    ]
    return pl.DataFrame(dict(zip(names, map(pl.Series, columns), strict=True))).rechunk()
