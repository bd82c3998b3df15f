"""modelcheck on lakes, databases and Spark, each beside its peer. Their values must agree.

python benchmarks/engines.py [--rows N] [lakes] [daily] [postgresql] [spark]
"""

import argparse
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import polars.selectors as cs
import tables
from harness import clocked, first_call, header, medians
from peers import EIGHT, HEADINGS, compare, report, rules
from scripts.with_modelcheck import values

sys.path.append(str(Path(__file__).parent.parent / "tests/support"))  # they start the servers
import postgres
import spark_session
from lakes import iceberg_table

KINDS = "Parquet", "Delta", "Iceberg"
IMPORTS = {
    "Parquet": ["modelcheck.tables.formats.columnar.parquet"],
    "Delta": ["modelcheck.tables.sources.lakes.delta"],
    "Iceberg": ["modelcheck.tables.sources.lakes.iceberg"],
    "PostgreSQL": ["adbc_driver_postgresql.dbapi"],
}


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


def from_source(kind, checks, data, **keys):
    """As for a peer, the import of the source's library is left out."""
    return first_call("with_modelcheck.values", checks, data=data, imports=IMPORTS[kind], **keys)


def lakes(rows):
    table = tables.two_classes(rows).cast({cs.integer(): pl.Int32})  # Iceberg has none narrower.
    parts = list(table.iter_slices(-(-rows // 10)))
    with TemporaryDirectory() as folder:
        plain, *others = (written(kind, Path(folder, kind), parts) for kind in KINDS)
        for kind, path in zip(KINDS[1:], others, strict=True):
            peers = {"a folder of Parquet": from_source("Parquet", rules(EIGHT), plain)}
            compare(f"Eight metrics from {kind}", from_source(kind, rules(EIGHT), path), peers)


def daily(rows):
    """Each day has 10,000 rows, whatever `rows` is."""
    now, day = datetime(2027, 1, 1, tzinfo=UTC), tables.two_classes(10_000)
    day = day.cast({cs.integer(): pl.Int32})
    parts = [day.with_columns(ts=now - timedelta(days=back + 0.5)) for back in range(1000)]
    checks, keys = rules(EIGHT, last="1d"), {"columns": {"time": "ts"}, "now": now.isoformat()}
    for kind in KINDS:
        with TemporaryDirectory() as folder:
            few, many = (
                from_source(kind, checks, written(kind, Path(folder, str(n)), parts[:n]), **keys)
                for n in (10, 1000)
            )
            compare(f"The last day of 1,000 in {kind}", many, {"of 10": few})


def postgresql(rows):
    from adbc_driver_postgresql import dbapi

    with postgres.server() as port:
        url, query = postgres.url(port), "SELECT y_true, y_pred, y_score FROM scored"
        with dbapi.connect(url, autocommit=True) as link, link.cursor() as cursor:
            cursor.adbc_ingest("scored", tables.two_classes(rows).to_arrow())
            cursor.execute("VACUUM ANALYZE scored")
        ours = from_source("PostgreSQL", rules(EIGHT), {"url": url, "query": query})
        peer = first_call("with_read_sql.eight", url, query)
        compare("Eight metrics from PostgreSQL", ours, {"pandas.read_sql + scikit-learn": peer})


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
    """Both sides share one session, so these are not calls of a fresh process."""
    rows //= 5
    with TemporaryDirectory() as folder:
        session = spark_session.start("local[*]", folder, driver_memory="4g")
        path = Path(folder, "scored.parquet")
        tables.two_classes(rows).write_parquet(path)
        frame = session.read.parquet(str(path))
        few = frame.sample(min(1.0, 100_000 / rows), seed=0)
        values(rules(EIGHT), data=few), mllib_six(few)  # Java and the workers warm up for both
        ours, theirs = medians(
            clocked(lambda: values(rules(EIGHT), data=frame)), clocked(lambda: mllib_six(frame))
        )
        assert np.allclose(ours.values, values(rules(EIGHT), data=path), rtol=1e-9, atol=0)
        assert np.allclose(ours.values[:6], theirs.values, atol=0.005)
        report(f"Eight metrics on Spark, {rows:,} rows", ours, {"MLlib, six metrics": theirs})
        session.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only these engines")
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    header(*HEADINGS)
    for job in (lakes, daily, postgresql, spark):
        if job.__name__ in options.words or not options.words:
            job(options.rows)


if __name__ == "__main__":
    main()
