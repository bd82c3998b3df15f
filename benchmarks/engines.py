"""modelcheck on lakes, databases and Spark, each beside its peer. Their values must agree.

python benchmarks/engines.py [--rows N] [lakes] [daily] [postgresql] [spark]
"""

import argparse
import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import tables
from harness import header, process, seconds
from peers import EIGHT, compare, gate, report, rules
from scripts.scikit_learn import eight_metrics

sys.path.append(str(Path(__file__).parent.parent / "tests/support"))  # they start the servers
import postgres
import spark_session
from lakes import iceberg_table

# The first check of a fresh process, with its imports left out and then counted.
FIRST_CALL = """
import json, sys, time
started = time.perf_counter()
import modelcheck.api, modelcheck.checker
path, rules, keys, libraries = json.loads(sys.argv[1])
for library in libraries:
    __import__(library)
imported = time.perf_counter()
values = [result.value for result in modelcheck.evaluate(rules, path, **keys).results]
print(json.dumps([time.perf_counter() - imported, time.perf_counter() - started, values]))
"""
LIBRARIES = {
    "Parquet": [],
    "Delta": ["modelcheck.tables.sources.lakes.delta"],
    "Iceberg": ["modelcheck.tables.sources.lakes.iceberg"],
}


def first_call(path, kind, checks, **keys):
    """The best seconds without imports, the best with them, and the values."""
    job = json.dumps([str(path), checks, keys, LIBRARIES[kind]])
    runs = [json.loads(process("-c", FIRST_CALL, job)()) for _ in range(5)]
    return min(run[0] for run in runs), min(run[1] for run in runs), runs[0][2]


def written(kind, folder, parts):
    """The same rows as a table of each kind, one file for each part."""
    folder.mkdir()
    if kind == "Delta":
        from deltalake import write_deltalake

        for part in parts:
            write_deltalake(folder, part.to_arrow(), mode="append")
        return folder
    files = [f"{folder}/{number:04}.parquet" for number in range(len(parts))]
    for file, part in zip(files, parts, strict=True):
        part.write_parquet(file)
    if kind == "Parquet":
        return folder
    iceberg_table(folder, parts[0].to_arrow().schema).add_files(files)
    return folder / "t"


def lakes(rows):
    table = tables.two_classes(rows).cast({cs.integer(): pl.Int32})  # Iceberg has none narrower.
    parts = list(table.iter_slices(-(-rows // 10)))
    with TemporaryDirectory() as folder:
        found = {
            kind: first_call(written(kind, Path(folder, kind), parts), kind, rules(EIGHT))
            for kind in LIBRARIES
        }
    plain = found.pop("Parquet")
    for kind, (call, whole, values) in found.items():
        assert np.allclose(values, plain[2], rtol=1e-9, atol=0)
        report(f"Eight metrics from {kind}", call, "A folder of Parquet", plain[0])
        report("The same, with imports", whole, "A folder of Parquet", plain[1])


def daily(rows):
    """Each day has 10,000 rows, whatever `rows` is."""
    now, day = datetime(2027, 1, 1, tzinfo=UTC), tables.two_classes(10_000)
    day = day.cast({cs.integer(): pl.Int32})
    parts = [day.with_columns(ts=now - timedelta(days=back + 0.5)) for back in range(1000)]
    checks, keys = rules(EIGHT, last="1d"), {"columns": {"time": "ts"}, "now": now.isoformat()}
    for kind in LIBRARIES:
        with TemporaryDirectory() as folder:
            few, many = (
                first_call(written(kind, Path(folder, str(n)), parts[:n]), kind, checks, **keys)
                for n in (10, 1000)
            )
        assert few[2] == many[2]
        report(f"The last day of 1,000 in {kind}, with imports", many[1], "Of 10", few[1])


def postgresql(rows):
    from adbc_driver_postgresql import dbapi
    from sqlalchemy import create_engine

    with postgres.server() as port:
        url, query = postgres.url(port), "SELECT y_true, y_pred, y_score FROM scored"
        with dbapi.connect(url, autocommit=True) as link, link.cursor() as cursor:
            cursor.adbc_ingest("scored", tables.two_classes(rows).to_arrow())
            cursor.execute("VACUUM ANALYZE scored")
        engine = create_engine(url.replace("postgresql", "postgresql+psycopg2"))
        compare(
            "Eight metrics from PostgreSQL",
            gate({"url": url, "query": query}, EIGHT),
            "pandas.read_sql + scikit-learn",
            lambda: eight_metrics(pd.read_sql(query, engine)),
        )


def mllib_six(frame):
    """From a cached frame, as MLlib advises. Its two areas are binned, and so only near."""
    from pyspark.ml.evaluation import BinaryClassificationEvaluator as Binary
    from pyspark.ml.evaluation import MulticlassClassificationEvaluator as Multiclass

    frame = frame.selectExpr(
        "double(y_true) AS label", "double(y_pred) AS prediction", "y_score AS rawPrediction"
    ).cache()
    of_labels = ["accuracy", "precisionByLabel", "recallByLabel", "fMeasureByLabel"]
    evaluators = [
        *(Multiclass(metricName=name, metricLabel=1.0) for name in of_labels),
        *(Binary(metricName=name) for name in ("areaUnderROC", "areaUnderPR")),
    ]
    values = [evaluator.evaluate(frame) for evaluator in evaluators]
    frame.unpersist(blocking=True)
    return values


def spark(rows):
    with TemporaryDirectory() as folder:
        session = spark_session.start("local[*]", folder, driver_memory="4g")
        path = Path(folder, "scored.parquet")
        tables.two_classes(rows).write_parquet(path)
        frame = session.read.parquet(str(path))
        few = frame.sample(min(1, 100_000 / rows), seed=0)
        gate(few, EIGHT)(), mllib_six(few)  # Java and the workers warm up for both

        values = {}
        ours = seconds(lambda: values.update(ours=gate(frame, EIGHT)()))
        theirs = seconds(lambda: values.update(theirs=mllib_six(frame)))
        assert np.allclose(values["ours"], gate(path, EIGHT)(), rtol=1e-9, atol=0)
        assert np.allclose(values["ours"][:6], values["theirs"], atol=0.005), values
        report("Eight metrics on Spark", ours, "MLlib's evaluators, six metrics", theirs)
        session.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only these engines")
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    header("Job", "modelcheck", "Peer", "Its time", "Times as fast")
    for job in (lakes, daily, postgresql, spark):
        if job.__name__ in options.words or not options.words:
            job(options.rows)


if __name__ == "__main__":
    main()
