"""Metrics of scores: how well they order the rows, and how well they serve as probabilities."""

from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import mean, metric
from modelcheck.tallies import Sums, Term, Thresholds

EPSILON = float(np.finfo(float).eps)
SLACK = 1 - 1e-12  # so that a precision of 7/10 meets 0.7, however it was rounded
OUTSIDE = "a score is outside 0 to 1, so it is not a probability"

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


def _outside(scores: Values) -> Values:
    return ((scores < 0) | (scores > 1)).any(axis=1)


def not_adding_up(scores: Values) -> Values:
    labels = scores.shape[1]
    rounding = min(0.005 * labels, 0.05) + 1e-9  # of probabilities that were saved with two digits
    return labels > 1 and abs(scores.sum(axis=1) - 1) > rounding


PROBABILITIES: dict[str, Term] = {
    OUTSIDE: _outside,
    "a row's scores do not add up to 1": not_adding_up,
}
A_PROBABILITY: dict[str, Term] = {OUTSIDE: lambda score: (score < 0) | (score > 1)}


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


@mean(PROBABILITIES, family="Scores", better="lower", bounds=(0, inf))
def log_loss(true_score: Values) -> Values:
    """How surprised the model is by the targets. It punishes sure mistakes hard.

    the mean of -ln(the target's score), with scores clipped 2.2e-16 inside 0 and 1
    """
    return -np.log(true_score.clip(EPSILON, 1 - EPSILON))


@mean(
    PROBABILITIES,
    family="Scores",
    better="lower",
    bounds=(0, 2),
    unit="share",
    aliases=["brier_score_loss"],
)
def brier(scores: Values, true_score: Values) -> Values:
    """The mean squared error of the probabilities: up to 1 for two classes, and 2 for more.

    the mean of (score - outcome)², summed over the labels if there are more than two
    """
    shortfall = (1 - true_score) ** 2
    if scores.shape[1] <= 2:
        return shortfall
    return shortfall + (scores**2).sum(axis=1) - true_score**2


@of_order(
    _best(lambda tp, fp, positives, negatives: tp / positives - fp / negatives),
    support="rarer class",
)
def ks(best: Values, positives: Values, negatives: Values) -> Values:
    """How far apart the best cutoff sets the two classes (Kolmogorov-Smirnov).

    the largest tpr - fpr over all cutoffs
    """
    return _or_zero(best, positives, negatives)


def _equal_bins(score: Values, bins: int) -> tuple[Values, int]:
    nearest = np.rint(score.clip(0, 1) * bins)  # 0.29 * 100 is below 29, so compare with the edge
    return (nearest - (score < nearest / bins)).clip(0, bins - 1).astype(np.intp), bins


@metric(
    Sums({"excess": lambda score, positive: score - positive}, {}, A_PROBABILITY, _equal_bins),
    family="Scores",
    better="lower",
    bounds=(0, 1),
    params=[Param("bins", "whole", (1, 1000), required=False, default=10)],
    interval=False,
)
def ece(excess: Values, weight: Values) -> Values:
    """Expected calibration error: how far the scores lie from the rates that they promise.

    the mean over rows of |mean score - share of positives| in the row's bin; bins have equal
    widths and are closed on the left, the last on both sides
    """
    return abs(excess).sum(axis=1) / weight


@metric(
    Sums({"expected": _score, "observed": _positive}, faults=A_PROBABILITY),
    family="Scores",
    better=None,
    bounds=(0, inf),
    unit="share",
    undefined="no target is positive",
)
def calibration_ratio(expected: Values, observed: Values) -> Values:
    """The positives that the scores promise over those that there are: 1 is right.

    mean score / share of positives
    """
    return expected / observed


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


def _too_few_labels(scores: Values, k: int) -> bool:
    return bool(k >= max(scores.shape[1], 2))


@mean(
    {"`k` is at least the number of labels, so every row would be right": _too_few_labels},
    family="Scores",
    better="higher",
    bounds=(0, 1),
    trials="rows",
    aliases=["top_k_accuracy_score"],
    params=[Param("k", "whole", (1, inf))],
)
def top_k_accuracy(scores: Values, true_score: Values, k: int) -> Values:
    """The share of rows whose target is among the `k` labels that score highest.

    a tie counts against the target, so a constant score gains nothing from the order of the labels
    """
    if scores.shape[1] == 1:
        return true_score > 0.5
    return (scores >= true_score[:, None]).sum(axis=1) <= k
