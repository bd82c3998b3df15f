"""Metrics of forecasts: errors that compare across series, quantiles and prediction intervals."""

from math import inf
from typing import Any

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.families.regression import mae
from modelcheck.metrics.registry import mean, metric
from modelcheck.tallies import Sums, Term

LOSS: dict[str, Any] = {"family": "Forecasts", "better": "lower"}


@mean(**LOSS, bounds=(0, 2), unit="relative")
def smape(error: Values, target: Values, prediction: Values) -> Values:
    """The mean size of the errors, each as a fraction of the mean size of target and prediction.

    the mean of 2|error| / (|target| + |prediction|), where 0/0 is 0
    """
    size = abs(target) + abs(prediction)
    return 2 * abs(error) / (size + (size == 0))


@metric(
    Sums({"errors": mae, "targets": lambda target: abs(target)}),
    **LOSS,
    bounds=(0, inf),
    unit="relative",
    undefined="every target is zero",
)
def wape(errors: Values, targets: Values) -> Values:
    """The total size of the errors as a fraction of that of the targets.

    Σ|error| / Σ|target|
    """
    return errors / targets


@mean(
    {"a scale is zero or negative": lambda scale: scale <= 0},
    **LOSS,
    bounds=(0, inf),
    params=[Param("scale", "column", shared=True)],
)
def mase(error: Values, scale: Values) -> Values:
    """The mean size of the errors, each in units of its `scale`, such as a naive forecast's error.

    the mean of |error| / scale
    """
    return abs(error) / scale


@mean(
    **LOSS,
    bounds=(0, inf),
    aliases=["mean_pinball_loss"],
    params=[Param("q", bounds=(0, 1)), Param("column", "column", required=False)],
)
def pinball(target: Values, column: Values, q: float) -> Values:
    """The loss of a forecast of the quantile `q`, which is in `column` or else the prediction.

    the mean of q × the shortfall, or (1 - q) × the excess
    """
    shortfall = target - column
    return np.maximum(q * shortfall, (q - 1) * shortfall)


CROSSED: dict[str, Term] = {
    "a lower bound is above its upper bound": lambda lower, upper: lower > upper
}
BOUNDS = [Param("lower", "column"), Param("upper", "column")]


@mean(
    CROSSED,
    family="Forecasts",
    better=None,
    bounds=(0, 1),
    trials="rows",
    params=BOUNDS,
)
def coverage(target: Values, lower: Values, upper: Values) -> Values:
    """The share of targets that lie between `lower` and `upper`, both ends inside.

    the mean of lower ≤ target ≤ upper
    """
    return (lower <= target) & (target <= upper)


@mean(
    CROSSED,
    **LOSS,
    bounds=(0, inf),
    params=[*BOUNDS, Param("alpha", bounds=(0, 1), exclusive=True)],
)
def interval_score(target: Values, lower: Values, upper: Values, alpha: float) -> Values:
    """Winkler's loss of intervals that should miss a share `alpha`. Width and misses both cost.

    the mean of upper - lower + 2 / alpha × how far the target lies outside
    """
    return upper - lower + 2 / alpha * ((lower - target).clip(0) + (target - upper).clip(0))
