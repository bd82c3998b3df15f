"""The intervals of one comparison, in each of its slices."""

from dataclasses import dataclass, replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.intervals import wilson
from modelcheck.intervals.sample_size import EffectiveSampleSize
from modelcheck.intervals.wilson import Ends, Variation
from modelcheck.intervals.windows import Spread
from modelcheck.measure import Measurement
from modelcheck.measure.quantiles import QuantileMoments
from modelcheck.tallies import OTHER, OWN, Contrast

MILD_SKEW = 0.16  # below it, two models' difference gets the usual even interval, such as DeLong's
MILD_CURVATURE = 0.25  # of a half-width; so much is within the lean that every interval has
OUT_OF_SCALE = 10  # if no row differs, an unseen one may lie so many times as far off as the limit
ONE_STANDARD_ERROR = 0.6827  # the level of an interval that reaches so far
ROUNDING = 1e-10  # a standard error below this share of the value or the limit is none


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
            if (ordered := self._of_quantile(level, side)) is None:
                down, up = wilson.half_widths(variation, level, room)
                down, up = np.array([down, up]) + self._curvature(variation, level, side)
            else:
                down, up = value - ordered[0], ordered[1] - value
                variation = replace(variation, varying=np.where(down + up > 0, np.inf, 0))
            unseen = _unseen(variation, size, level)
            scale = self._scale(value, variation, abs(self.limit - abs(value)))
            far_down, far_up = (np.where(np.isinf(ahead), scale, ahead) for ahead in room)
            down, up = np.maximum(down, unseen * far_down), np.maximum(up, unseen * far_up)
            plain = self._is_plain_proportion(value, variation)
            general = _formed(size, (value - down).clip(low), (value + up).clip(max=high))
            lower, upper = np.where(plain, wilson.wilson(value, variation.trials, level), general)
            if self.found.comparison.subset.impute:
                noise = self._from_reference(OTHER if side else OWN, level)
                lower = (value - np.hypot(value - lower, noise)).clip(low)
                upper = (value + np.hypot(upper - value, noise)).clip(max=high)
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
            widths = np.array(wilson.half_widths(variation, level, room, mild))
            # The other value's curvature is taken to be of the same size, and to go either way.
            widths += self._curvature(self._variation(units, OWN), level, 0).max(axis=0)
            scale = np.maximum(*(self._scale(x, variation, self.limit) for x in (own, other)))
            least = _unseen(variation, size, level) * (1 if high - low < np.inf else scale)
            down, up = np.hypot(np.hypot(widths, least), self._from_reference((1, -factor), level))
        moved = sorted(factor * bound if factor else 0 for bound in (low, high))
        centre = own - factor * other
        for side in (0, 1):  # a bootstrap would not notice that a quantile's tail is too thin
            if (of_side := self._of_quantile(level, side)) is not None:
                centre = np.where(np.isnan(of_side).any(axis=0), np.nan, centre)
        ends = np.clip([centre - down, centre + up], low - moved[1], high - moved[0])
        return _formed(size, *ends)

    def spread(self) -> Spread:
        """What a sequential test needs of each window."""
        with np.errstate(all="ignore"):
            value, size = self.found.values(), self._size(0)
            variation = self._variation(size.behind_value(), OWN)
            variance = np.where(size.units > 1 + 1e-9, variation.variance, np.nan)
            if (ends := self._of_quantile(ONE_STANDARD_ERROR, 0)) is not None:
                variance = ((ends[1] - ends[0]) / 2) ** 2
            return Spread(variation.trials, variance, self._is_plain_proportion(value, variation))

    def _of_quantile(self, level: float, side: int) -> Ends | None:
        if not isinstance(self.found.moments, QuantileMoments):
            return None
        own = self.found.moments.sides[side]
        with np.errstate(all="ignore"):
            lower, upper = wilson.shares_around(own.q, own.rows, own.freedom, level)
            return own.at(lower, -1), own.at(upper, 1)

    def _curvature(self, variation: Variation, level: float, side: int) -> Array:
        """How much further down and up a plugin's formula goes than its gradient foretells.

        A square near 0 or a step does. Where the formula is flat its gradient tells nothing, so
        the result is NaN.
        """
        statistic, value = self.found.comparison.statistics[side], self.found.values(side)
        if not (statistic.metric.plugin and statistic.metric.tally.traits.influence):
            return np.zeros((2, 1))
        reach = wilson.normal_quantile(level) * np.sqrt(variation.variance)
        moves = statistic.after_steps(self.found.totals[side], reach) - value
        beyond = np.array([-np.fmin(*moves), np.fmax(*moves)]) - reach
        return np.where(beyond <= MILD_CURVATURE * reach + ROUNDING * abs(value), 0, beyond)

    def _from_reference(self, contrast: Contrast, level: float) -> Array | float:
        """How far an estimate may be off because the scores' meaning was learnt from a sample."""
        if not self.found.moments or (slopes := self.found.moments.slopes) is None:
            return 0
        moves = contrast[0] * slopes[0] + contrast[1] * slopes[-1].sum(axis=0)  # the overall one
        return np.asarray(wilson.normal_quantile(level) * np.linalg.norm(moves, axis=1))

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
        """The moments tell, and so find micro averages, equal weights and a mean of 0s and 1s."""
        own, trials = self.found.comparison.own, variation.trials
        variance = value * (1 - value)
        is_binomial = np.isclose(variation.second * trials, variance, 1e-6, 1e-20)
        if not (own.average == "micro" or (own.metric.trials and not own.average)):
            third = np.isclose(variation.third * trials**2, variance * (1 - 2 * value), 1e-6, 1e-12)
            is_binomial &= third & (variance > 1e-12)
        return np.asarray(is_binomial & (not self.found.comparison.subset.cluster))


def _unseen(variation: Variation, size: EffectiveSampleSize, level: float) -> Array:
    """In a macro average, a rare label may hide much behind the variance of the others."""
    unseen = wilson.unseen(variation.trials, variation.varying, level)
    if (each := size.behind_each_label()) is None:
        return unseen
    # Nothing counts each label's varying units. Suppose one mistake in ten; scores vary far more.
    supposed = each / (10 if size.statistic.metric.tally.traits.by_label else 3)
    by_label = np.where(each > 0, wilson.unseen(each, supposed, level), 0)
    return np.asarray(np.fmax(unseen, np.hypot.reduce(by_label) / (each > 0).sum(axis=0)))


def _formed(size: EffectiveSampleSize, lower: Array, upper: Array) -> Ends:
    """One unit shows nothing of how a value varies."""
    is_enough = size.units > 1 + 1e-9
    return np.where(is_enough, lower, np.nan), np.where(is_enough, upper, np.nan)
