"""The Spark session that a source is read with."""

import os
import sys

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from modelcheck.errors import ModelcheckError

# Whatever the session's settings say, no file or row is passed over, and text stays as it is spelt.
STRICT = {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false", "mode": "FAILFAST"}


def current_session(name: str) -> SparkSession:
    """The active session, or a new one."""
    return classic(SparkSession.getActiveSession() or _new_session(), name)


def classic(session: SparkSession, name: str) -> SparkSession:
    """The same session, unless it hides its executors or has been stopped."""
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
    builder = SparkSession.builder.config(
        map={f"spark.{key}": value for key, value in quiet.items()}
    )
    try:
        session = builder.getOrCreate()
    except PySparkRuntimeError as error:
        raise ModelcheckError(
            f"Spark did not start: {error} It needs Java 17 or later, on PATH or in JAVA_HOME."
        ) from None
    if str(session.sparkContext.master).startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        session.sparkContext.pythonExec = sys.executable  # not the first python3 on PATH
    return session
