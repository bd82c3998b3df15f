"""The label metrics where each row has a set of labels."""

from dataclasses import replace
from functools import cache

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError
from modelcheck.metrics.declaration import Metric, Values
from modelcheck.rows import LabelSets, overlap
from modelcheck.tallies import ABSENT, Argument, LabelSums, Term, call, parameters

NO_LABELS = "no target holds a label, and `labels` lists none"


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
    if not _takes_sets(metric):
        raise ModelcheckError(
            f"{metric.name} takes one label a row, and the table has lists of labels. Use "
            "accuracy, hamming_loss, or a metric such as f1 or roc_auc with `label=` or `average=`."
        )
    if not (by_row or metric.of_label_sets):
        return metric

    def of_each_row(target: LabelSets, prediction: LabelSets) -> Array:
        present = overlap(target, prediction).by_row
        counts = {**present, "tn": classes - sum(present.values())}
        given = {"sums": counts, "known": known, **counts, **dict(arguments)}
        values = call(metric.of_label_sets or metric.formula, lambda name: given.get(name, ABSENT))
        # As in any average, a ratio that is 0/0 counts as the worst value.
        return np.where(np.isnan(values), metric.bounds[metric.better == "lower"], values)

    def formula(total: Values, weight: Values) -> Values:
        return total / weight

    divides_by_none = not known and "known" in parameters(metric.of_label_sets)
    faults: dict[str, Term] = {NO_LABELS: lambda: True} if divides_by_none else {}
    tally = LabelSums({"total": of_each_row}, faults=faults)
    return replace(
        metric, tally=tally, formula=formula, per_label=False, support="rows", trials="rows"
    )


def _takes_sets(metric: Metric) -> bool:
    traits = metric.tally.traits
    # A metric that sets the labels' counts against each other, as kappa does, needs one a row.
    sets_against = traits.by_label and not metric.per_label
    of_one_score = metric.per_label and metric.roles in (("target", "score"), ("score", "target"))
    if of_one_score and "true_score" not in traits.parameters:
        return True
    return bool(metric.of_label_sets or (traits.reads_label_sets and not sets_against))
