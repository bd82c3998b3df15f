"""The eight metrics. scors gives the two areas, from one sort, and polars the rest."""

import scors
from scripts.with_polars import for_each_slice, log_loss


def eight_metrics(target, prediction, score):
    true, predicted = target == 1, prediction == 1
    tp, positives, flagged = (true & predicted).sum(), true.sum(), predicted.sum()
    of_labels = (true == predicted).mean(), tp / flagged, tp / positives
    order = score.to_numpy().argsort()[::-1]
    ranked = true.to_numpy()[order], score.to_numpy()[order]
    areas = (
        area(*ranked, order=scors.Order.DESCENDING)
        for area in (scors.roc_auc, scors.average_precision)
    )
    losses = log_loss(target, score), ((score - target) ** 2).mean()
    return *of_labels, 2 * tp / (positives + flagged), *areas, *losses


def eight(path, by=None):
    return for_each_slice(eight_metrics, path, by)
