"""A Spark session that listens on loopback alone, for the tests and the benchmark."""

import os
import sys

ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
}


def start(master, folder, **settings):
    """A setting is named as Spark names it, less `spark.` and with _ for each dot."""
    from pyspark.sql import SparkSession

    os.environ.update(ENVIRONMENT)
    settings = {
        "driver_host": "127.0.0.1",
        "ui_enabled": "false",
        "ui_showConsoleProgress": "false",
        "log_level": "OFF",
        "sql_warehouse_dir": str(folder),
        **settings,
    }
    named = {f"spark.{name.replace('_', '.')}": value for name, value in settings.items()}
    return SparkSession.builder.master(master).config(map=named).getOrCreate()
