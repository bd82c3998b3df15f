"""The label metrics where each row has a set of labels."""

from dataclasses import replace
from functools import cache

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.errors import ModelcheckError
from modelcheck.metrics.declaration import Metric, Values
from modelcheck.rows import LabelSets, overlap
from modelcheck.tallies import ABSENT, Argument, Sums, call


@cache
def of_label_sets(
    metric: Metric,
    arguments: tuple[tuple[str, Argument], ...],
    by_row: bool,
    classes: int,
    known: int,
) -> Metric:
    """The metric that stands for this one. `by_row` is `average=samples`.

    Of all the `classes`, the `known` ones are those that the targets hold or `labels` lists.
    """
    if not (metric.of_label_sets or (metric.per_label and metric.tally.traits.reads_label_sets)):
        raise ModelcheckError(
            f"{metric.name} takes one label a row, and the table has lists of labels. Use "
            "accuracy, hamming_loss, or a metric such as f1 with `label=` or `average=`."
        )
    if not (by_row or metric.of_label_sets):
        return metric

    def of_each_row(target: LabelSets, prediction: LabelSets) -> Array:
        rows, _, outcome = overlap(target, prediction)
        tp, fp, fn = Groups(len(target), len(rows), rows).table(outcome, 3).T
        counts = {"tp": tp, "fp": fp, "fn": fn, "tn": classes - tp - fp - fn}
        given = {"sums": counts, "known": known, **counts, **dict(arguments)}
        values = call(metric.of_label_sets or metric.formula, lambda name: given.get(name, ABSENT))
        # As in any average, a ratio that is 0/0 counts as the worst value.
        return np.where(np.isnan(values), metric.bounds[metric.better == "lower"], values)

    def formula(total: Values, weight: Values) -> Values:
        return total / weight

    tally = Sums({"total": of_each_row}, kinds={"target": "label", "prediction": "label"})
    return replace(
        metric, tally=tally, formula=formula, per_label=False, support="rows", trials="rows"
    )
