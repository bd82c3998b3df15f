"""The eight metrics and the five of regression, each in one query."""

import polars as pl
import polars_ds as pds
from scripts.with_polars import by_metric, scan


def eight(path, by=None):
    metrics = {
        "accuracy": (pl.col("y_true") == pl.col("y_pred")).mean(),
        "binary": pds.query_binary_metrics("y_true", "y_score", threshold=0.5),
        "log_loss": pds.query_log_loss("y_true", "y_score"),
        "brier": pds.query_l2("y_true", "y_score"),
    }
    found = scan(path).group_by(by).agg(**metrics).sort(by) if by else scan(path).select(**metrics)
    names = [
        "accuracy",
        "precision",
        "recall",
        "f",
        "roc_auc",
        "avg_precision",
        "log_loss",
        "brier",
    ]
    return by_metric(found.collect().unnest("binary").select(names))


def five(path):
    queries = [pds.query_l1, pds.query_l2, pds.query_r2, pds.query_mape, pds.query_l_inf]
    metrics = {query.__name__: query("y_true", "y_pred") for query in queries}
    return by_metric(scan(path).select(**metrics).collect())
