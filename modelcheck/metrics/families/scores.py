"""Metrics of how well scores serve as probabilities, and of the labels that score highest."""

from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import mean, metric
from modelcheck.tallies import Sums, Term

EPSILON = float(np.finfo(float).eps)
OUTSIDE = "a score is outside 0 to 1, so it is not a probability"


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


@mean(PROBABILITIES, family="Scores", better="lower", bounds=(0, inf))
def log_loss(true_score: Values) -> Values:
    """How surprised the model is by the targets. It punishes sure mistakes hard.

    the mean of -ln(the target's score), with scores clipped 2.2e-16 inside 0 and 1
    """
    clipped = true_score.clip(EPSILON, 1 - EPSILON)
    return np.negative(np.log(clipped, out=clipped), out=clipped)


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
    Sums(
        {"expected": lambda score: score, "observed": lambda positive: positive},
        faults=A_PROBABILITY,
    ),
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
