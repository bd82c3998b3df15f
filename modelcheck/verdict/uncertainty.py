"""The intervals of one question, in each of its slices."""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure import intervals
from modelcheck.measure.formula import Measure
from modelcheck.measure.influence import OTHER, OWN, Contrast, Question
from modelcheck.measure.intervals import Spread
from modelcheck.measure.passes import Passes
from modelcheck.measure.trials import Trials
from modelcheck.metrics.tallies import Confusion

Ends = intervals.Ends
MILD_SKEW = 0.16  # below it, two models' difference gets the usual even interval, such as DeLong's
OUT_OF_SCALE = 10  # if no row differs, an unseen one may lie so many times as far off as the limit
ROUNDING = 1e-10  # a standard error below this share of the value or the limit is none


@dataclass(frozen=True)
class Uncertainty:
    question: Question
    passes: Passes
    limit: float  # the size of the check's limit, which lends a scale to a value that has none

    def of_value(self, level: float, side: Contrast = OWN) -> Ends:
        measure = self.question.measures[side == OTHER]
        value, (low, high) = self.passes.values(measure), measure.metric.bounds
        with np.errstate(all="ignore"):
            trials, room = self._trials(measure), (value - low, high - value)
            spread = self._spread(trials.behind_value(), side)
            down, up = intervals.reach(spread, level, room)
            unseen = _unseen(spread, trials, level)
            scale = self._scale(value, spread, abs(self.limit - abs(value)))
            far_down, far_up = (np.where(np.isinf(one), scale, one) for one in room)
            down, up = np.maximum(down, unseen * far_down), np.maximum(up, unseen * far_up)
            ends = _formed(trials, (value - down).clip(low), (value + up).clip(max=high))
            plain = self._is_plain_proportion(value, spread)
            lower, upper = np.where(plain, intervals.wilson(value, spread.trials, level), ends)
        return lower, upper

    def of_difference(self, level: float, factor: float) -> Ends:
        """That of `value - factor * other`, where the two are measured on the same rows."""
        own, other = map(self.passes.values, self.question.measures)
        low, high = self.question.own.metric.bounds
        with np.errstate(all="ignore"):
            trials = self._trials(self.question.own)
            if (theirs := self.question.measures[-1]).study.overall:
                # The rest of the table varies, but that shows nothing of the slice's own rows.
                count, room = trials.behind_value(), (own - low, high - own)
                mild, telling = 0.0, OWN
            else:
                # Models that agree show nothing of how they may differ, whatever the factor.
                count = np.minimum(trials.behind_value(), self._trials(theirs).behind_value())
                room = (np.full(len(own), high - low),) * 2
                mild, telling = MILD_SKEW, (1, -1)
            spread = self._spread(count, (1, -factor), telling)
            reach = intervals.reach(spread, level, room, mild)
            scale = np.maximum(*(self._scale(one, spread, self.limit) for one in (own, other)))
            least = _unseen(spread, trials, level) * (1 if high - low < np.inf else scale)
            down, up = np.hypot(reach, least)
        moved = sorted(factor * bound if factor else 0 for bound in (low, high))
        centre = own - factor * other
        ends = np.clip([centre - down, centre + up], low - moved[1], high - moved[0])
        return _formed(trials, *ends)

    def _trials(self, measure: Measure) -> Trials:
        passes, study = self.passes, measure.study
        census = passes.censuses[study.sample]
        return Trials(measure, passes.totals[study], census, passes.moments[self.question])

    def _spread(self, trials: Array, contrast: Contrast, *telling: Contrast) -> Spread:
        """That of a contrast. It counts as having no more deviants than the `telling` ones."""
        sums = self.passes.moments[self.question].sums
        found = [sums.get(one, np.full((3, len(trials)), np.nan)) for one in (contrast, *telling)]
        size = np.fmax(abs(self.passes.values(self.question.own)), self.limit)
        deviants = trials
        for second, _, fourth, *_ in found:
            # A bootstrap cannot count them. Among normal errors, it is a third of the units.
            count = second**2 / fourth if self.question.own.has_closed_form else trials / 3
            deviants = np.minimum(deviants, np.where(second > (ROUNDING * size) ** 2, count, 0))
        return Spread(trials, deviants, self._trials(self.question.own).leverage, *found[0])

    def _scale(self, value: Array, spread: Spread, to_limit: Array | float) -> Array:
        """How far off an unseen row may be, on a side on which the metric has no bound."""
        origin = next(filter(np.isfinite, self.question.own.metric.bounds), 0)
        scale = np.maximum(abs(value - origin), OUT_OF_SCALE * to_limit * (spread.deviants == 0))
        return np.where(scale > 0, scale, 1)

    def _is_plain_proportion(self, value: Array, spread: Spread) -> Array:
        """The variance tells, and so finds micro averages and equal weights too."""
        measure = self.question.own
        may_be = measure.average == "micro" or (measure.metric.trials and not measure.average)
        clustered = self.passes.samples[measure.study.sample].cluster
        binomial = np.isclose(spread.second * spread.trials, value * (1 - value), 1e-6, 1e-20)
        return np.asarray(binomial & bool(may_be and not clustered))


def _unseen(spread: Spread, trials: Trials, level: float) -> Array:
    """In a macro average, a rare label may hide much behind the variance of the others."""
    unseen = intervals.unseen(spread.trials, spread.deviants, level)
    if (each := trials.behind_each_label()) is None:
        return unseen
    # Nothing counts each label's deviants. Suppose one mistake in ten; scores vary far more.
    supposed = each / (10 if isinstance(trials.measure.metric.tally, Confusion) else 3)
    by_label = np.where(each > 0, intervals.unseen(each, supposed, level), 0)
    return np.asarray(np.fmax(unseen, np.hypot.reduce(by_label) / (each > 0).sum(axis=0)))


def _formed(trials: Trials, lower: Array, upper: Array) -> Ends:
    """One row, or one cluster, shows nothing of how a value varies."""
    several = trials.units > 1 + 1e-9
    return np.where(several, lower, np.nan), np.where(several, upper, np.nan)


def independent_difference(
    own: Array, ends: Ends, other: Array, theirs: Ends, factor: float
) -> Ends:
    """That of `own - factor * other` for two separate samples, by Newcombe's method."""
    down, up = other - theirs[0], theirs[1] - other
    down, up = (down, up) if factor >= 0 else (up, down)
    difference = own - factor * other
    return (
        difference - np.hypot(own - ends[0], factor * up),
        difference + np.hypot(ends[1] - own, factor * down),
    )
