"""From the moments of a value to how far its interval reaches. No metric has code of its own here.

The interval is Wilson's, made general: it holds every value that lies within t standard errors of
the measured one, where the standard error is the one that *that* value would have. The constants
were chosen with benchmarks/coverage.py.
"""

from dataclasses import dataclass
from math import inf
from statistics import NormalDist

import numpy as np

from modelcheck.arrays import Array

Ends = tuple[Array, Array]
ENOUGH_VARYING = 10  # with so many units that differ from the rest, the variance can be trusted
# A sample shows too little of its tail, so its skew is multiplied by these: by the second on a side
# on which the metric has no bound.
LEAN, BOUNDLESS_LEAN = 1.5, 3


@dataclass(frozen=True)
class Variation:
    """What is known of a value's uncertainty. Each array has an entry for each slice."""

    trials: Array  # how many independent units the value rests on, in effect
    varying: Array  # how many of them differ from the rest, in effect
    # Large units pull the value their way, and so seem close to it. This is 1 for equal units.
    leverage: Array
    second: Array  # the sums of the powers of each unit's influence
    third: Array
    fourth: Array
    bias: Array | float = 0  # these two are a bootstrap's
    replicates: Array | float = inf

    @property
    def variance(self) -> Array:
        """That of the value, with Bessel's correction."""
        trials = self.trials.clip(2)
        return np.asarray(self.second * (trials / (trials - 1)) ** self.leverage)


def wilson(share: Array, trials: Array, level: float) -> Ends:
    """The score interval of a plain proportion."""
    pull = normal_quantile(level) ** 2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(share * (1 - share) * pull + pull**2 / 4) / (1 + pull)
    return np.where(share > 0, centre - half, 0), np.where(share < 1, centre + half, 1)


def half_widths(variation: Variation, level: float, room: Ends, mild: float = 0) -> Ends:
    """How far down and up the interval goes, given the room between the value and its bounds.

    The variance shrinks toward a bound, as a proportion's does. Where the sample's skew says that
    it grows faster than that, the interval leans that way. A skew up to `mild` is ignored.
    """
    variance = variation.variance
    t = _student(normal_quantile(level), _freedom(variation, variation.trials.clip(2)))
    below, above = (np.maximum(side, np.sqrt(variance)) for side in room)

    def toward(side: int, ahead: Array) -> Array:
        slope = side * variance * (1 / below - 1 / above)
        shown = side * variation.third / variation.second - mild * np.sqrt(variance)
        slope += np.where(np.isinf(ahead), BOUNDLESS_LEAN, LEAN) * (shown - slope).clip(0)
        # The root of d² = t² × (variance + slope × d - variance × d² / (below × above))
        a, b = t**-2 + variance / (below * above), slope / 2
        root = (b + np.sqrt(b**2 + a * variance)) / a
        return np.where(variance == 0, 0, root) + np.maximum(-side * variation.bias, 0)

    return toward(-1, below), toward(1, above)


def shares_around(q: float, rows: Array, freedom: Array, level: float) -> Ends:
    """Between which shares of a sample the true quantile lies. They are NaN if it has too few rows.

    The number of rows below that quantile is binomial, and the last term allows for its skew.
    """
    t = _student(normal_quantile(level), freedom.clip(1, 1e9))
    half, lean = t * np.sqrt(q * (1 - q) / rows), (t**2 - 1) * (1 - 2 * q) / (6 * rows)
    centre = np.where(rows * min(q, 1 - q) >= t**2 / 2, q + lean, np.nan)
    return centre - half, centre + half


def unseen(trials: Array, varying: Array, level: float) -> Array:
    """The share of units that could be quite different, and yet be absent from the sample.

    It is Wilson's bound for no events, and fades as units that differ show what the variance is.
    """
    z = normal_quantile(level)
    return np.asarray(z**2 / (trials + z**2) * (1 - varying / ENOUGH_VARYING).clip(0) ** 2)


def _freedom(variation: Variation, trials: Array) -> Array:
    """The degrees of freedom, which are few if the variance rests on a few outliers.

    The part of the variance's own noise that moves with the value is left out, since the score
    interval allows for it. For a proportion, that is all of that noise.
    """
    kurtosis = variation.fourth / variation.second**2 - 1 / trials
    unsteady = kurtosis - variation.third**2 / variation.second**3
    most = np.minimum(trials, variation.replicates) - 1
    return np.asarray(np.fmin(2 / np.where(unsteady > 0, unsteady, 0), most).clip(1))


def normal_quantile(level: float) -> float:
    """The number of standard errors that a two-sided interval at this level reaches."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def _student(z: float, freedom: Array) -> Array:
    """The t quantile, by Wallace's approximation, which errs wide for few degrees of freedom."""
    stretched = z * (8 * freedom + 3) / (8 * freedom + 1)
    return np.asarray(np.sqrt(freedom * np.expm1(stretched**2 / freedom)))
