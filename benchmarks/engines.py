"""modelcheck on PostgreSQL and on Spark, each beside its peer. Their values must agree.

python benchmarks/engines.py [--rows N] [postgresql] [spark]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tables
from harness import header, seconds
from peers import EIGHT, compare, gate, report
from scripts.scikit_learn import eight_metrics

sys.path.append(str(Path(__file__).parent.parent / "tests"))  # they start the servers
import postgres
import spark_session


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
    for job in (postgresql, spark):
        if job.__name__ in options.words or not options.words:
            job(options.rows)


if __name__ == "__main__":
    main()
