"""modelcheck beside other libraries, on the same files. Where both give a value, they must agree.

python benchmarks/peers.py [--rows N] [--evidently PYTHON] [WORDS...]
"""

import argparse
import math
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import tables
from harness import header, peak_megabytes, process, row, seconds, shown

import modelcheck

EIGHT = [
    "accuracy",
    "precision",
    "recall",
    "f1",
    "roc_auc",
    "average_precision",
    "log_loss",
    "brier",
]
FIVE = ["mae", "mse", "r2", "mape", "max_error"]
SCRIPTS = Path(__file__).parent / "scripts"
TIMES = []


def rules(metrics, **options):
    return [{"check": f"{metric} >= 0", **options} for metric in metrics]


def gate(path, metrics, by=None, **keys):
    checks = rules(metrics, **({"by": by} if by else {}))
    return lambda: [one.value for one in modelcheck.evaluate(checks, data=path, **keys).results]


def polars_ds_eight(path, by=None):
    import polars_ds as pds

    scan = pl.scan_csv if path.suffix == ".csv" else pl.scan_parquet
    metrics = [
        (pl.col("y_true") == pl.col("y_pred")).mean().alias("accuracy"),
        pds.query_binary_metrics("y_true", "y_score", threshold=0.5).alias("binary"),
        pds.query_log_loss("y_true", "y_score").alias("log_loss"),
        pds.query_l2("y_true", "y_score").alias("brier"),
    ]

    def run():
        found = scan(path).group_by(by).agg(metrics).sort(by) if by else scan(path).select(metrics)
        found = (
            found.collect()
            .unnest("binary")
            .rename({"f": "f1", "avg_precision": "average_precision"}, strict=False)
        )
        return found.select(EIGHT).to_numpy().T.ravel()

    return run


def scikit_learn_eight(path):
    import pandas as pd
    from scripts.scikit_learn import eight_metrics

    return lambda: eight_metrics(pd.read_parquet(path))


def eight_metrics(rows):
    path = tables.saved(tables.two_classes, rows)
    ours = gate(path, EIGHT)
    yield "Eight metrics", ours, "polars-ds", polars_ds_eight(path)
    yield "Eight metrics", ours, "pandas + scikit-learn", scikit_learn_eight(path)
    yield "Eight metrics", ours, "reading alone", lambda: pl.read_parquet(path).height and None
    print(f"(peak memory of a whole process: {peak_megabytes(rules(EIGHT), data=path):.0f} MB)")


def slices(rows):
    path = tables.saved(tables.with_context, rows)
    peer = polars_ds_eight(path, "segment")
    yield "Eight metrics by 200 slices", gate(path, EIGHT, "segment"), "polars-ds", peer


def csv(rows):
    path = tables.saved(tables.two_classes, rows, "csv")
    yield "Eight metrics from CSV", gate(path, EIGHT), "polars-ds", polars_ds_eight(path)


def regression(rows):
    import polars_ds as pds

    path = tables.saved(tables.regression, rows)
    queries = [pds.query_l1, pds.query_l2, pds.query_r2, pds.query_mape, pds.query_l_inf]
    metrics = {name: query("y_true", "y_pred") for name, query in zip(FIVE, queries, strict=True)}

    def peer():
        return pl.scan_parquet(path).select(**metrics).collect().row(0)

    yield "Five regression metrics", gate(path, FIVE), "polars-ds", peer


def small(_):
    path = tables.saved(tables.two_classes, 1000, "csv")
    checks = [word for rule in rules(EIGHT) for word in ("--rule", rule["check"])]
    ours = process("-m", "modelcheck", "check", "--data", path, *checks)
    peer = process(SCRIPTS / "scikit_learn.py", path)
    yield "A whole process on 1,000 rows of CSV", ours, "pandas + scikit-learn", peer


def intervals(rows):
    import confidenceinterval

    path = tables.saved(tables.two_classes, rows // 10)

    def peer():
        target, prediction, score = (one.to_numpy() for one in pl.read_parquet(path))
        precision = confidenceinterval.ppv_score(target, prediction, method="wilson")
        return precision[0], confidenceinterval.roc_auc_score(target, score)[0]

    ours = gate(path, ["precision", "roc_auc"], confidence=0.95)
    yield f"Precision and AUC with intervals, {rows // 10:,} rows", ours, "confidenceinterval", peer


def ranking(rows):
    import pytrec_eval

    path = tables.saved(tables.rankings, rows)
    measures = ["ndcg_cut_10", "map", "recip_rank"]

    def peer():
        table = pl.read_parquet(path).with_columns(pl.col("query", "item").cast(pl.String))
        judged, run = {}, {}
        for query, items, relevance, score in table.group_by("query").agg(pl.all()).iter_rows():
            judged[query] = dict(zip(items, relevance, strict=True))
            run[query] = dict(zip(items, score, strict=True))
        found = pytrec_eval.RelevanceEvaluator(judged, set(measures)).evaluate(run).values()
        return [np.mean([query[name] for query in found]) for name in measures]

    ours = gate(path, ["ndcg(10)", "map", "mrr"], columns={"query": "query", "item": "item"})
    yield "ndcg(10), map and mrr, 100 items a query", ours, "pytrec_eval", peer


def forecasts(rows):
    path = tables.saved(tables.regression, rows)
    target, prediction = pl.col("y_true"), pl.col("y_pred")
    error = (prediction - target).abs()
    metrics = {
        "smape": (2 * error / (target.abs() + prediction.abs())).mean(),
        "wape": error.sum() / target.abs().sum(),
        "mase(scale=scale)": (error / pl.col("scale")).mean(),
    }

    def peer():
        found = pl.scan_parquet(path).group_by("series").agg(**metrics).sort("series").collect()
        return found.drop("series").to_numpy().T.ravel()

    ours = gate(path, metrics, "series")
    yield "Three forecast metrics by 50,000 series", ours, "a polars group-by, no report", peer


def drift(rows, python):
    current, reference = (
        tables.saved(make, rows // 10) for make in (tables.shifted_features, tables.features)
    )
    ours = seconds(gate(current, [f"psi(x{n})" for n in range(20)], reference=reference))
    theirs = float(process(SCRIPTS / "evidently_psi.py", current, reference, python=python)())
    report(f"PSI of 20 columns, {rows // 10:,} rows", ours, "Evidently", theirs)


def report(job, ours, peer, theirs):
    TIMES.append((job, ours, peer, theirs))
    row(job, shown(ours), peer, shown(theirs), f"{theirs / ours:.2f}")


@cache
def timed(work):
    """Its best time and its values. A job that has several peers is timed once."""
    values = []
    return seconds(lambda: values.append(work())), values[-1]


def compare(job, ours, peer, theirs):
    (own_time, own_values), (their_time, their_values) = timed(ours), timed(theirs)
    if not isinstance(their_values, str | None):
        for own, other in zip(own_values, their_values, strict=True):
            assert math.isclose(own, other, rel_tol=1e-6), (job, peer, own, other)
    report(job, own_time, peer, their_time)


def chart(path):
    """The main job's times."""
    import matplotlib.pyplot as plot

    main_job = [entry for entry in TIMES if entry[0] == "Eight metrics"]
    times = {"modelcheck": main_job[0][1]} | {peer: theirs for _, _, peer, theirs in main_job}
    names = sorted(times, key=times.get, reverse=True)
    plot.rcParams["svg.fonttype"] = "none"
    figure, axes = plot.subplots(figsize=(7, 1.9), layout="constrained")
    colours = ["#2166cc" if name == "modelcheck" else "#aab2bd" for name in names]
    bars = axes.barh(names, [times[name] for name in names], color=colours)
    axes.bar_label(bars, [shown(times[name]) for name in names], padding=4)
    axes.set(title="Eight exact metrics from Parquet", xticks=[], frame_on=False)
    axes.margins(x=0.12)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs whose function is named so")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--evidently", help="a Python with Evidently, which needs pandas below 3")
    parser.add_argument("--chart", help="draw the main job's times in this file")
    options = parser.parse_args()
    header("Job", "modelcheck", "Peer", "Its time", "Times as fast")
    for jobs in (eight_metrics, slices, csv, regression, small, intervals, ranking, forecasts):
        if jobs.__name__ in options.words or not options.words:
            for job in jobs(options.rows):
                compare(*job)
    if options.evidently:
        drift(options.rows, options.evidently)
    if options.chart:
        chart(options.chart)


if __name__ == "__main__":
    main()
