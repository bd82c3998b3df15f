"""Metrics of how well scores order the rows. Each is read off a curve over all cutoffs."""

from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import metric
from modelcheck.tallies import Term, Thresholds

SLACK = 1 - 1e-12  # so that a precision of 7/10 meets 0.7, however it was rounded

of_order = partial(
    metric,
    family="Scores",
    better="higher",
    bounds=(0, 1),
    per_label=True,
    undefined="the targets hold one class",
)


def _score(score: Values) -> Values:
    return score


def _positive(positive: Values) -> Values:
    return positive


def _summed(term: Term) -> Thresholds:
    return Thresholds(_score, _positive, terms={"total": term})


def _best(term: Term) -> Thresholds:
    return Thresholds(_score, _positive, largest={"best": term})


def _with_both_classes(value: Values, positives: Values, negatives: Values) -> Values:
    return np.where((positives.real > 0) & (negatives.real > 0), value, np.nan)


def _or_zero(best: Values, positives: Values, negatives: Values) -> Values:
    """A cutoff above every score is always there to be chosen."""
    return _with_both_classes(np.maximum(best, 0), positives, negatives)


MISORDERED = _summed(lambda tp, tp_above, fp, fp_above: (tp - tp_above) * (fp + fp_above) * 0.5)


@of_order(MISORDERED, aliases=["roc_auc_score"], chance=0.5, estimable=True, support="rarer class")
def roc_auc(total: Values, positives: Values, negatives: Values) -> Values:
    """The chance that a positive row scores above a negative one: 0.5 is a coin toss.

    the area under the ROC curve, where a tie counts half
    """
    return _with_both_classes(1 - total / (positives * negatives), positives, negatives)


@of_order(MISORDERED, bounds=(-1, 1), chance=0, estimable=True, support="rarer class")
def gini(total: Values, positives: Values, negatives: Values) -> Values:
    """A scorecard's measure of how well the scores order the rows: 0 is a coin toss.

    2 × roc_auc - 1
    """
    return 2 * roc_auc(total, positives, negatives) - 1


def _captured(
    tp: Values,
    tp_above: Values,
    fp: Values,
    fp_above: Values,
    positives: Values,
    negatives: Values,
    top: float,
) -> Values:
    """The positives of each step, times the share of the step that lies within the top."""
    above = tp_above + fp_above
    return (tp - tp_above) * ((top * (positives + negatives) - above) / (tp + fp - above)).clip(
        0, 1
    )


of_top = partial(
    of_order,
    _summed(_captured),
    params=[Param("top", bounds=(0, 1), exclusive=True)],
    support="positives",
)


@of_top()
def capture(total: Values, positives: Values, negatives: Values) -> Values:
    """The share of the positives that are among the share `top` of the rows that score highest.

    positives in the top / all positives; a tie at its edge is shared out evenly
    """
    return _with_both_classes(total / positives, positives, negatives)


@of_top(bounds=(0, inf), chance=1)
def lift(total: Values, positives: Values, negatives: Values, top: float) -> Values:
    """How many times as common positives are in the share `top` that scores highest as overall.

    capture / top
    """
    return capture(total, positives, negatives) / top


@of_order(
    _summed(lambda tp, tp_above, fp: (tp - tp_above) * tp / (tp + fp)),
    aliases=["average_precision_score"],
    estimable=True,
    support="positives",
)
def average_precision(total: Values, positives: Values, negatives: Values) -> Values:
    """The area under the precision-recall curve. Chance gives the share of positives.

    the mean, over the positive rows, of the precision at that row's score
    """
    return _with_both_classes(total / positives, positives, negatives)


@of_order(
    _best(lambda tp, fp, positives, negatives: tp / positives - fp / negatives),
    support="rarer class",
)
def ks(best: Values, positives: Values, negatives: Values) -> Values:
    """How far apart the best cutoff sets the two classes (Kolmogorov-Smirnov).

    the largest tpr - fpr over all cutoffs
    """
    return _or_zero(best, positives, negatives)


@of_order(
    _best(lambda tp, fp, positives, p: np.where(tp >= p * SLACK * (tp + fp), tp / positives, -inf)),
    params=[Param("p", bounds=(0, 1))],
)
def recall_at_precision(best: Values, positives: Values, negatives: Values) -> Values:
    """The best recall of any cutoff whose precision is at least `p`, or 0 if there is none.

    the largest tp / (tp + fn) where tp / (tp + fp) ≥ p
    """
    return _or_zero(best, positives, negatives)


@of_order(
    _best(lambda tp, fp, positives, r: np.where(tp >= r * SLACK * positives, tp / (tp + fp), -inf)),
    params=[Param("r", bounds=(0, 1))],
)
def precision_at_recall(best: Values, positives: Values, negatives: Values) -> Values:
    """The best precision of any cutoff whose recall is at least `r`.

    the largest tp / (tp + fp) where tp / (tp + fn) ≥ r
    """
    return _or_zero(best, positives, negatives)


@of_order(
    _best(
        lambda tp, fp, positives, negatives, f: np.where(
            fp * SLACK <= f * negatives, tp / positives, -inf
        )
    ),
    params=[Param("f", bounds=(0, 1))],
)
def recall_at_fpr(best: Values, positives: Values, negatives: Values) -> Values:
    """The best recall of any cutoff whose false positive rate is at most `f`.

    the largest tp / (tp + fn) where fp / (fp + tn) ≤ f
    """
    return _or_zero(best, positives, negatives)
