"""A Spark frame, path or table as a source. Its rows stay on the executors."""

import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import RDD
from pyspark.errors import PySparkRuntimeError
from pyspark.serializers import CPickleSerializer
from pyspark.sql import Column, DataFrame, SparkSession, functions, types

from modelcheck.errors import ModelcheckError
from modelcheck.parts import PART_ROWS
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.spark.errors import plain_errors
from modelcheck.tables.sources.spark.files import STRICT, read_files
from modelcheck.tables.sources.spark.parts import OnSpark
from modelcheck.tables.sources.spark.tasks import Record, Task

_TIMES = (types.TimestampType, types.TimestampNTZType, types.DateType)


def open_spark(make_frame: Callable[[], DataFrame], name: str, secrets: tuple[str, ...]) -> Raw:
    with plain_errors(name, *secrets):
        frame = make_frame()
        header = tuple(frame.columns)
        # By position, since a name may hold a dot or a backtick, or occur twice.
        numbered = frame.toDF(*(f"c{place}" for place in range(len(header))))

    def read(selection: Selection) -> OnSpark[pl.DataFrame]:
        rows = numbered
        if selection.spans:
            time, spans = selection.spans
            start, end = min(start for start, _ in spans), max(end for _, end in spans)
            rows = _near(rows, f"c{header.index(time)}", start, end)
        chosen = [rows[header.index(column)] for column in selection.columns]
        run = partial(_run, rows.select(*chosen or [functions.lit(True)]))
        context = frame.sparkSession.sparkContext
        return OnSpark(context, run, partial(_parts, selection.names), secrets)

    def count() -> int:
        with plain_errors(name, *secrets):
            return frame.count()

    return Raw(name, header, read, count=count, notes=("on Spark",))


def table_frame(table: str, name: str) -> DataFrame:
    return _session(name).read.options(**STRICT).table(table)


def path_frame(path: str, base: Path, name: str) -> DataFrame:
    return read_files(_session(name), path, base, name)


def _session(name: str) -> SparkSession:
    return _classic(SparkSession.getActiveSession() or _new_session(), name)


def given_frame(frame: object, name: str) -> DataFrame:
    if not isinstance(frame, DataFrame) or frame.isStreaming:
        kind = "stream" if isinstance(frame, DataFrame) else type(frame).__name__
        raise ModelcheckError(f"{name}: a Spark {kind} is not a table. Give a batch DataFrame.")
    _classic(frame.sparkSession, name)
    return frame


def _classic(session: SparkSession, name: str) -> SparkSession:
    if ".connect." in type(session).__module__:
        raise _no_connect(name)
    if session.sparkContext._jsc is None:
        raise ModelcheckError(f"{name}: its Spark session has been stopped.")
    return session


def _no_connect(name: str) -> ModelcheckError:
    return ModelcheckError(
        f"{name}: Spark Connect is not supported, since it hides the executors. "
        "Use a classic session, as spark-submit gives."
    )


def _new_session() -> SparkSession:
    """As Spark's own configuration says, but quiet: its log would show a path from `${NAME}`."""
    if "SPARK_REMOTE" in os.environ:
        raise _no_connect("SPARK_REMOTE is set")
    if running := SparkSession._instantiatedSession:  # another thread's, whose settings must stay
        return running
    quiet = {"log.level": "OFF", "ui.enabled": "false", "ui.showConsoleProgress": "false"}
    builder = SparkSession.builder.config(map={f"spark.{key}": one for key, one in quiet.items()})
    try:
        session = builder.getOrCreate()
    except PySparkRuntimeError as error:
        raise ModelcheckError(
            f"Spark did not start: {error} It needs Java 17 or later, on PATH or in JAVA_HOME."
        ) from None
    if str(session.sparkContext.master).startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        session.sparkContext.pythonExec = sys.executable  # not the first python3 on PATH
    return session


def _near(frame: DataFrame, column: str, start: datetime, end: datetime) -> DataFrame:
    """A filter that lets Spark skip files. It leaves two days for the time zones."""
    dtype, time = frame.schema[column].dataType, frame[column]
    if not isinstance(dtype, _TIMES) or not 1900 < start.year <= end.year < 9000:
        return frame

    def day(moment: datetime, days: int) -> Column:
        return functions.date_add(functions.lit(moment.date()), days).cast(dtype)

    return frame.filter(time.between(day(start, -2), day(end, 3)) | time.isNull())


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
        one.cast(pa.timestamp("us", "UTC")) if getattr(one.type, "tz", None) else one
        for one in table.columns
    ]
    return pl.DataFrame(dict(zip(names, map(pl.Series, columns), strict=True))).rechunk()
