"""The eight metrics. rapidstats has no log loss, so polars gives that."""

from rapidstats import metrics
from scripts.with_polars import for_each_slice, log_loss


def eight_metrics(target, prediction, score):
    counts = metrics.confusion_matrix(target, prediction)
    of_labels = counts.acc, counts.precision, counts.tpr, counts.fbeta
    areas = metrics.roc_auc(target, score), metrics.average_precision(target, score)
    return *of_labels, *areas, log_loss(target, score), metrics.brier_loss(target, score)


def eight(path, by=None):
    return for_each_slice(eight_metrics, path, by)
