"""Precision with Wilson's interval, and the AUC with DeLong's."""

import confidenceinterval
import polars as pl


def intervals(path):
    table = pl.read_parquet(path, columns=["y_true", "y_pred", "y_score"])
    target, prediction, score = (column.to_numpy() for column in table)
    precision = confidenceinterval.ppv_score(target, prediction, method="wilson")
    return precision[0], confidenceinterval.roc_auc_score(target, score)[0]
