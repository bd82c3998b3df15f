"""Metrics of predicted numbers. The error is the prediction minus the target."""

from functools import partial
from math import inf
from typing import Any

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import mean, metric
from modelcheck.tallies import Covariances, Sums, Thresholds

LOSS: dict[str, Any] = {"family": "Regression", "better": "lower", "bounds": (0, inf)}
explained = partial(
    metric,
    family="Regression",
    better="higher",
    bounds=(-inf, 1),
    unit="share",
    undefined="the target is constant",
    chance=0,
)


@mean(**LOSS, aliases=["mean_absolute_error"])
def mae(error: Values) -> Values:
    """The mean size of the errors.

    the mean of |error|
    """
    return abs(error)


@mean(**LOSS, aliases=["mean_squared_error"])
def mse(error: Values) -> Values:
    """The mean squared error, in which large errors count most.

    the mean of error²
    """
    return error**2


@metric(Sums({"squares": mse}), **LOSS, aliases=["root_mean_squared_error"])
def rmse(squares: Values, weight: Values) -> Values:
    """The root of the mean squared error, in the target's units.

    √mse
    """
    return (squares / weight) ** 0.5


def variation(total: Values, squares: Values, weight: Values) -> Values:
    """The sum of the squared distances from the mean, given the sums from any other origin."""
    return squares - total * (total / weight)


def _target(target: Values) -> Values:
    return target


@explained(Covariances({"y": _target}, terms={"squares": mse}), aliases=["r2_score"])
def r2(squares: Values, y: Values, y_y: Values, weight: Values) -> Values:
    """How much better the model does than the target's mean: 0 is no better, and 1 is perfect.

    1 - mse / the variance of the target
    """
    return 1 - squares / variation(y, y_y, weight)


@explained(
    Covariances({"y": _target, "e": lambda error: error}), aliases=["explained_variance_score"]
)
def explained_variance(e: Values, e_e: Values, y: Values, y_y: Values, weight: Values) -> Values:
    """Like R², but it forgives a constant offset.

    1 - the variance of the error / the variance of the target
    """
    return r2(variation(e, e_e, weight), y, y_y, weight)


@mean(
    {"a target is zero": lambda target: target == 0},
    **LOSS,
    unit="relative",
    aliases=["mean_absolute_percentage_error"],
)
def mape(error: Values, target: Values) -> Values:
    """The mean size of the errors, each as a fraction of its target.

    the mean of |error / target|
    """
    return abs(error / target)


@metric(
    Sums(
        {"squares": lambda target, prediction: (np.log1p(prediction) - np.log1p(target)) ** 2},
        faults={
            "a value is -1 or less": lambda target, prediction: np.minimum(target, prediction) <= -1
        },
    ),
    **LOSS,
    aliases=["root_mean_squared_log_error"],
)
def rmsle(squares: Values, weight: Values) -> Values:
    """The root mean squared error on a logarithmic scale, for targets of many sizes.

    √(the mean of (ln(1 + prediction) - ln(1 + target))²)
    """
    return rmse(squares, weight)


@metric(Sums(largest={"worst": mae}), **LOSS, interval=False)
def max_error(worst: Values) -> Values:
    """The size of the largest error.

    the largest |error|
    """
    return worst


def _quantile(
    tp: Values, tp_above: Values, positives: Values, unit: Values, q: float = 0.5
) -> Values:
    """How much of each step lies in a window, one row wide, at the quantile's place."""
    start = (1 - q) * (positives - unit)
    overlap = (np.minimum(tp, start + unit) - np.maximum(tp_above, start)).clip(0)
    return np.where(unit == 1, overlap, overlap > 0)  # a window of no width lies on a step or two


def _at_quantile(
    cutoff: Values, tp: Values, tp_above: Values, positives: Values, unit: Values, q: float = 0.5
) -> Values:
    return cutoff * _quantile(tp, tp_above, positives, unit, q)


quantile_of = partial(
    Thresholds, terms={"total": _at_quantile, "window": _quantile}, is_quantile=True
)
QUANTILE = quantile_of(mae)


@metric(QUANTILE, **LOSS)
def median_absolute_error(total: Values, window: Values) -> Values:
    """The size that half of the errors stay below.

    error_quantile(0.5)
    """
    return total / window


@metric(QUANTILE, **LOSS, params=[Param("q", bounds=(0, 1))])
def error_quantile(total: Values, window: Values) -> Values:
    """The size that a share `q` of the errors stay below.

    the quantile of |error|, interpolated linearly; a whole weight repeats its row, and fractional
    weights give the inverse of the weighted distribution
    """
    return total / window


@mean(family="Regression", better=None)
def bias(error: Values) -> Values:
    """The mean error, which is above 0 if the model predicts too much.

    the mean of prediction - target
    """
    return error


@mean(
    family="Regression",
    better="higher",
    bounds=(0, 1),
    trials="rows",
    params=[Param("tolerance", bounds=(0, inf))],
)
def within(error: Values, target: Values, tolerance: float) -> Values:
    """The share of predictions that lie within `tolerance` of their target.

    the mean of |error| ≤ tolerance
    """
    # In binary, 1.1 - 1.0 is a little over 0.1.
    return abs(error) <= tolerance + (tolerance > 0) * 4e-16 * (abs(target) + tolerance)


@mean(
    {
        "a target is negative": lambda target: target < 0,
        "a prediction is zero or negative": lambda prediction: prediction <= 0,
    },
    **LOSS,
    aliases=["mean_poisson_deviance"],
)
def poisson_deviance(target: Values, prediction: Values) -> Values:
    """The loss that suits counts.

    the mean of 2(target · ln(target / prediction) - target + prediction)
    """
    ratio = np.where(target > 0, target / prediction, 1)
    return 2 * (target * np.log(ratio) - target + prediction)


@mean(
    {
        "a target is zero or negative": lambda target: target <= 0,
        "a prediction is zero or negative": lambda prediction: prediction <= 0,
    },
    **LOSS,
    aliases=["mean_gamma_deviance"],
)
def gamma_deviance(target: Values, prediction: Values) -> Values:
    """The loss that suits positive amounts whose errors grow with their size, such as claims.

    the mean of 2(ln(prediction / target) + target / prediction - 1)
    """
    return 2 * (np.log(prediction / target) + target / prediction - 1)
