"""How well two columns agree: predictions with targets, or a model with its baseline."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from modelcheck.metrics.declaration import Argument, Metric, Param, Values
from modelcheck.metrics.families.labels import accuracy, label_shares, of_all_labels, over_labels
from modelcheck.metrics.families.regression import variation
from modelcheck.metrics.registry import CATALOGUE, mean, metric
from modelcheck.rows.confusion import differ
from modelcheck.tallies import Covariances, LabelSums, OrderedLabels, RankCovariances


def _linear_kappa(distance: Values, targets: Values, predictions: Values) -> Values:
    # By chance, a row's two labels lie on opposite sides of each gap between places this often.
    true, predicted = (label_shares(x).cumsum(axis=1)[:, :-1] for x in (targets, predictions))
    chance = over_labels(true * (1 - predicted) + predicted * (1 - true))
    return 1 - distance / over_labels(targets) / chance


def _quadratic_kappa(distance: Values, targets: Values, predictions: Values) -> Values:
    places, shares = np.arange(targets.shape[1]), [*map(label_shares, (targets, predictions))]
    true, predicted = means = [over_labels(own * places) for own in shares]
    spreads = (own * (places - at[:, None]) ** 2 for own, at in zip(shares, means, strict=True))
    chance = over_labels(sum(spreads)) + (true - predicted) ** 2
    return 1 - distance / over_labels(targets) / chance


@cache
def _weighted_kappa(weights: Argument) -> Metric:
    power, formula = (1, _linear_kappa) if weights == "linear" else (2, _quadratic_kappa)
    return replace(CATALOGUE["kappa"], tally=OrderedLabels(power), formula=formula)


def _by_weights(arguments: Mapping[str, Argument]) -> Metric | None:
    return _weighted_kappa(arguments["weights"]) if arguments["weights"] else None


@of_all_labels(
    family="Agreement",
    better="higher",
    bounds=(-1, 1),
    aliases=["cohen_kappa_score"],
    params=[Param("weights", "choice", required=False, choices=("linear", "quadratic"))],
    variant=_by_weights,
    undefined="targets and predictions all hold one and the same class",
    chance=0,
)
def kappa(tp: Values, fp: Values, fn: Values) -> Values:
    """Cohen's agreement of predicted labels with targets, beyond that of chance.

    1 - the mean disagreement / that of chance; a wrong row disagrees by 1 or, with `weights`, by
    how many places apart its labels are in `labels` or among the numbers, or by the square of that
    """
    chance = over_labels(label_shares(tp + fn) * label_shares(tp + fp))
    return (accuracy(over_labels(tp), over_labels(fn)) - chance) / (1 - chance)


correlation = partial(
    metric,
    family="Agreement",
    better="higher",
    bounds=(-1, 1),
    undefined="the target or the prediction is constant",
)


@correlation(Covariances({"y": lambda target: target, "p": lambda prediction: prediction}))
def pearson(y: Values, p: Values, y_y: Values, p_p: Values, y_p: Values, weight: Values) -> Values:
    """How closely the predictions follow a rising line in the targets, whatever its slope.

    their covariance / the product of their standard deviations
    """
    spread = variation(y, y_y, weight) ** 0.5 * variation(p, p_p, weight) ** 0.5
    return (y_p - y * (p / weight)) / spread


@correlation(RankCovariances())
def spearman(y_y: Values, p_p: Values, y_p: Values) -> Values:
    """How closely the order of the predictions follows that of the targets.

    pearson of the ranks, where tied rows share their mean rank
    """
    return y_p / (y_y * p_p) ** 0.5


of_flips = partial(
    mean,
    tally=LabelSums,
    family="Agreement",
    better="lower",
    bounds=(0, 1),
    trials="rows",
    compares_with_baseline=True,
)


@of_flips()
def flip_rate(prediction: Values, baseline: Values) -> Values:
    """The share of rows whose predicted label is not the `baseline`'s. It needs no target.

    rows whose label, or set of labels, changed / all rows
    """
    return differ(prediction, baseline)


@of_flips()
def negative_flip_rate(target: Values, prediction: Values, baseline: Values) -> Values:
    """The share of rows that the `baseline` got right and the model gets wrong.

    those rows / all rows
    """
    return differ(target, prediction) & ~differ(target, baseline)
