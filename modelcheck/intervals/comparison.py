"""The intervals of one comparison, in each of its slices."""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array
from modelcheck.intervals import wilson
from modelcheck.intervals.sample_size import EffectiveSampleSize
from modelcheck.intervals.wilson import Ends, Variation
from modelcheck.measure import Measurement
from modelcheck.tallies import OTHER, OWN, Contrast

MILD_SKEW = 0.16  # below it, two models' difference gets the usual even interval, such as DeLong's
OUT_OF_SCALE = 10  # if no row differs, an unseen one may lie so many times as far off as the limit
ROUNDING = 1e-10  # a standard error below this share of the value or the limit is none
TAIL_UNITS = 1.3  # times z², the units that must lie beyond a quantile: 5 at the 95% level


@dataclass(frozen=True)
class ComparisonIntervals:
    """Side 0 is the rule's own statistic, and side 1 the baseline's or the overall one."""

    found: Measurement
    limit: float  # the size of the check's limit, which lends a scale to a value that has none

    def of_value(self, level: float, side: int = 0) -> Ends:
        value, (low, high) = self.found.values(side), self.found.comparison.own.metric.bounds
        with np.errstate(all="ignore"):
            size, room = self._size(side), (value - low, high - value)
            variation = self._variation(size.behind_value(), OTHER if side else OWN)
            down, up = wilson.half_widths(variation, level, room)
            unseen = _unseen(variation, size, level)
            scale = self._scale(value, variation, abs(self.limit - abs(value)))
            far_down, far_up = (np.where(np.isinf(ahead), scale, ahead) for ahead in room)
            down, up = np.maximum(down, unseen * far_down), np.maximum(up, unseen * far_up)
            ends = _formed(size, level, (value - down).clip(low), (value + up).clip(max=high))
            plain = self._is_plain_proportion(value, variation)
            lower, upper = np.where(plain, wilson.wilson(value, variation.trials, level), ends)
        return lower, upper

    def of_difference(self, level: float, factor: float) -> Ends:
        """That of `own - factor * other`, where the two are measured on the same rows."""
        own, other = self.found.values(0), self.found.values(1)
        low, high = self.found.comparison.own.metric.bounds
        with np.errstate(all="ignore"):
            size = self._size(0)
            if self.found.comparison.is_with_overall:
                # The rest of the table varies, but that shows nothing of the slice's own rows.
                units, room = size.behind_value(), (own - low, high - own)
                mild, telling = 0.0, OWN
            else:
                # Models that agree show nothing of how they may differ, whatever the factor.
                units = np.minimum(size.behind_value(), self._size(1).behind_value())
                room = (np.full(len(own), high - low),) * 2
                mild, telling = MILD_SKEW, (1, -1)
            variation = self._variation(units, (1, -factor), telling)
            widths = wilson.half_widths(variation, level, room, mild)
            scale = np.maximum(*(self._scale(x, variation, self.limit) for x in (own, other)))
            least = _unseen(variation, size, level) * (1 if high - low < np.inf else scale)
            down, up = np.hypot(widths, least)
        moved = sorted(factor * bound if factor else 0 for bound in (low, high))
        centre = own - factor * other
        ends = np.clip([centre - down, centre + up], low - moved[1], high - moved[0])
        return _formed(size, level, *ends)

    def _size(self, side: int) -> EffectiveSampleSize:
        found = self.found
        assert found.moments
        statistic = found.comparison.statistics[side]
        return EffectiveSampleSize(statistic, found.totals[side], found.counts, found.moments)

    def _variation(self, units: Array, contrast: Contrast, *telling: Contrast) -> Variation:
        """That of a contrast. No more units count as varying than do in the `telling` ones."""
        assert self.found.moments
        unknown = np.full((3, len(units)), np.nan)
        powers = [self.found.moments.powers.get(key, unknown) for key in (contrast, *telling)]
        size, varying = np.fmax(abs(self.found.values()), self.limit), units
        for second, _, fourth, *_ in powers:
            # A bootstrap cannot count them. Among normal errors, they are a third of the units.
            is_closed = self.found.comparison.own.metric.tally.traits.influence
            count = second**2 / fourth if is_closed else units / 3
            varying = np.minimum(varying, np.where(second > (ROUNDING * size) ** 2, count, 0))
        return Variation(units, varying, self._size(0).leverage, *powers[0])

    def _scale(self, value: Array, variation: Variation, to_limit: Array | float) -> Array:
        """How far off an unseen row may be, on a side on which the metric has no bound."""
        origin = next(filter(np.isfinite, self.found.comparison.own.metric.bounds), 0)
        scale = np.maximum(abs(value - origin), OUT_OF_SCALE * to_limit * (variation.varying == 0))
        return np.where(scale > 0, scale, 1)

    def _is_plain_proportion(self, value: Array, variation: Variation) -> Array:
        """The variance tells, and so finds micro averages and equal weights too."""
        own = self.found.comparison.own
        may_be = own.average == "micro" or (own.metric.trials and not own.average)
        binomial = np.isclose(variation.second * variation.trials, value * (1 - value), 1e-6, 1e-20)
        return np.asarray(binomial & bool(may_be and not self.found.comparison.subset.cluster))


def _unseen(variation: Variation, size: EffectiveSampleSize, level: float) -> Array:
    """In a macro average, a rare label may hide much behind the variance of the others."""
    unseen = wilson.unseen(variation.trials, variation.varying, level)
    if (each := size.behind_each_label()) is None:
        return unseen
    # Nothing counts each label's varying units. Suppose one mistake in ten; scores vary far more.
    supposed = each / (10 if size.statistic.metric.tally.traits.by_label else 3)
    by_label = np.where(each > 0, wilson.unseen(each, supposed, level), 0)
    return np.asarray(np.fmax(unseen, np.hypot.reduce(by_label) / (each > 0).sum(axis=0)))


def _formed(size: EffectiveSampleSize, level: float, lower: Array, upper: Array) -> Ends:
    """One unit shows nothing of how a value varies, nor do a few beyond a quantile of its tail."""
    is_enough = size.units > 1 + 1e-9
    if (tail := size.statistic.metric.tally.tail(dict(size.statistic.arguments))) is not None:
        is_enough &= size.units * tail >= TAIL_UNITS * wilson.normal_quantile(level) ** 2
    return np.where(is_enough, lower, np.nan), np.where(is_enough, upper, np.nan)
