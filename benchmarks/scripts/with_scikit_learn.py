"""The eight metrics as people compute them by hand."""

import sys

import pandas as pd
from sklearn import metrics


def eight_metrics(table):
    of_labels = [
        metrics.accuracy_score,
        metrics.precision_score,
        metrics.recall_score,
        metrics.f1_score,
    ]
    of_scores = [
        metrics.roc_auc_score,
        metrics.average_precision_score,
        metrics.log_loss,
        metrics.brier_score_loss,
    ]
    return [
        *(metric(table.y_true, table.y_pred) for metric in of_labels),
        *(metric(table.y_true, table.y_score) for metric in of_scores),
    ]


def eight(path):
    return eight_metrics(pd.read_parquet(path, columns=["y_true", "y_pred", "y_score"]))


if __name__ == "__main__":
    print(eight_metrics(pd.read_csv(sys.argv[1])))
