"""From a value and its spread to an interval. No metric has interval code of its own."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from modelcheck.arrays import Array

Bounds = tuple[float, float]
ENOUGH_DEVIANTS = 10  # with so many units that differ from the rest, the variance can be trusted


@dataclass(frozen=True)
class Spread:
    """What is known of a value's uncertainty. Each array has an entry for each slice."""

    variance: Array
    freedom: Array  # the degrees of freedom of the variance
    deviants: Array  # how many units, in effect, make up the variance
    units: Array  # how many independent ones there are, in effect
    trials: Array  # how many of them the value rests on

    @staticmethod
    def of(powers: Array, units: Array, trials: Array) -> "Spread":
        """From the sums of the second, third and fourth powers of each unit's influence."""
        second, third, fourth = powers
        # How much the variance varies, beyond what moves in step with the value.
        unsteady = np.nan_to_num(fourth - second**2 / units - third**2 / second)
        freedom = np.fmin(2 * second**2 / unsteady.clip(0), units - 1)
        deviants = np.nan_to_num(second**2 / fourth)
        return Spread(second * units / (units - 1), freedom.clip(1), deviants, units, trials)


def normal_quantile(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)


def wilson(share: Array, trials: Array, z: Array | float) -> tuple[Array, Array]:
    pull = z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(share * (1 - share) * pull + pull**2 / 4) / (1 + pull)
    return np.where(share > 0, centre - half, 0), np.where(share < 1, centre + half, 1)


def around(
    value: Array, spread: Spread, level: float, bounds: Bounds, scale: Array
) -> tuple[Array, Array]:
    """The interval of a value, which is NaN where there is none.

    `scale` is how far off a row may be, on a side on which the metric has no bound.
    """
    (low, high), z = bounds, normal_quantile(level)
    t, error = _student(z, spread.freedom), np.sqrt(spread.variance)
    if np.isfinite(high - low):
        share = (value - low) / (high - low)
        trials = share * (1 - share) * ((high - low) / error) ** 2
        ends = [low + (high - low) * end for end in wilson(share, trials, t)]
    elif np.isfinite(low):
        ends = [low + (value - low) * np.exp(side * t * error / (value - low)) for side in (-1, 1)]
    elif np.isfinite(high):
        ends = [
            high - (high - value) * np.exp(side * t * error / (high - value)) for side in (1, -1)
        ]
    else:
        ends = [value - t * error, value + t * error]
    unseen = _unseen(spread, z, scale)
    down, up = (abs(value - end) if np.isfinite(end) else scale for end in bounds)
    lower, upper = np.fmin(ends[0], value - unseen * down), np.fmax(ends[1], value + unseen * up)
    return _if_formed(spread, lower, upper)


def around_difference(
    difference: Array, spread: Spread, level: float, scale: Array
) -> tuple[Array, Array]:
    """The interval of a difference between two values on the same rows."""
    z = normal_quantile(level)
    half = np.hypot(
        _student(z, spread.freedom) * np.sqrt(spread.variance), _unseen(spread, z, scale) * scale
    )
    return _if_formed(spread, difference - half, difference + half)


def _student(z: float, freedom: Array) -> Array:
    """Wallace's approximation of the t quantile, which errs wide for few degrees of freedom."""
    return np.asarray(np.sqrt(freedom * np.expm1(z**2 / (freedom - 0.5))))


def _unseen(spread: Spread, z: float, scale: Array) -> Array:
    """The share of units that could be quite different, and yet be absent from the sample.

    It is Wilson's bound for no events, and fades as units that differ show what the variance is.
    """
    deviants = np.where(spread.variance > (1e-10 * scale) ** 2, spread.deviants, 0)
    return np.asarray(z**2 / (spread.trials + z**2) * (1 - deviants / ENOUGH_DEVIANTS).clip(0))


def _if_formed(spread: Spread, lower: Array, upper: Array) -> tuple[Array, Array]:
    formed = (spread.units > 1 + 1e-9) & np.isfinite(spread.variance + lower + upper)
    return np.where(formed, lower, np.nan), np.where(formed, upper, np.nan)
