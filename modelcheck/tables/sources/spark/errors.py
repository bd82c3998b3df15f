"""Spark's pages of stack trace, cut down to what went wrong and what to do about it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from modelcheck.tables.sources.secrets import guarded
from modelcheck.version import __version__

INSTALL = (
    f"Spark's executors need modelcheck {__version__} and polars {pl.__version__}, as here. "
    "Install them there, or set PYSPARK_PYTHON to a Python that has them."
)
_REMEDIES = {
    "No module named|PYTHON_VERSION_MISMATCH|Cannot run program": INSTALL,
    "PARQUET_TYPE_ILLEGAL|PARQUET_COLUMN_DATA_TYPE_MISMATCH|CSV header does not conform": (
        "Spark needs the same columns and types in every file, and no times in nanoseconds."
    ),
    "OutOfMemory|heap space|TaskResultLost|maxResultSize": (
        "Raise spark.driver.memory and spark.driver.maxResultSize, or spark.executor.memory."
    ),
}


@contextmanager
def plain_errors(name: str, *secrets: str) -> Iterator[None]:
    """As `guarded`, for calls to Spark."""
    with guarded(name, *secrets):
        try:
            yield
        except Py4JJavaError as error:
            raise RuntimeError(_in_brief(list(_causes(error)))) from None
        except PySparkException as error:
            raise RuntimeError(_in_brief([str(error)])) from None


def _causes(error: Py4JJavaError) -> Iterator[str]:
    cause = error.java_exception
    while cause is not None:
        yield cause.getMessage() or cause.toString()
        cause = cause.getCause()


def _in_brief(messages: list[str]) -> str:
    lines = [_main_line(message) for message in messages]
    told = [line for line in lines if not line.startswith("Job aborted")] or lines
    # Spark quotes each piece of a table's name, and a secret would not be recognised that way.
    brief = " ".join(dict.fromkeys([told[0], told[-1]])).replace("`", "")
    remedies = (remedy for sign, remedy in _REMEDIES.items() if re.search(sign, brief))
    return " ".join([brief, *remedies])


def _main_line(message: str) -> str:
    """That is the first, or of a Python traceback the last."""
    lines = message.strip().splitlines() or [""]
    return lines[-1] if "Traceback" in "".join(lines[:2]) else lines[0]
