"""The intervals of one question, in each of its slices."""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure import intervals
from modelcheck.measure.census import Census
from modelcheck.measure.influence import OTHER, OWN, Contrast, Question
from modelcheck.measure.intervals import Spread
from modelcheck.measure.passes import Passes

Ends = tuple[Array, Array]
OUT_OF_SCALE = 10  # for a value of zero: an unseen row may be so many times as far off as the limit


@dataclass(frozen=True)
class Uncertainty:
    question: Question
    passes: Passes
    limit: float  # the size of the check's limit, which lends a scale to a value that has none

    def of_value(self, level: float, side: Contrast = OWN) -> Ends:
        measure = self.question.measures[side == OTHER]
        metric, value = measure.metric, self.passes.values(measure)
        spread = self._spread(side)
        with np.errstate(all="ignore"):
            if self._is_plain_proportion:
                trials = self._census.support(metric.trials or "rows", measure.label)
                if "query" in metric.roles or side == OTHER:
                    trials = np.where(
                        value % 1, value * (1 - value) / self._second(side), spread.trials
                    )
                return intervals.wilson(value, trials, intervals.normal_quantile(level))
            return intervals.around(value, spread, level, metric.bounds, self._scale(value))

    def of_difference(self, level: float, factor: float) -> Ends:
        """That of `value - factor * other`, where the two are measured on the same rows."""
        own, other = map(self.passes.values, self.question.measures)
        low, high = self.question.own.metric.bounds
        scale = self._scale(np.fmax(abs(own), abs(other)))
        if np.isfinite(high - low):
            scale = np.ones(len(own))
        with np.errstate(all="ignore"):
            spread = self._spread((1, -factor))
            return intervals.around_difference(own - factor * other, spread, level, scale)

    @property
    def _census(self) -> Census:
        return self.passes.censuses[self.question.own.study.sample]

    @property
    def _is_plain_proportion(self) -> bool:
        measure = self.question.own
        sample = self.passes.samples[measure.study.sample]
        return bool(measure.metric.trials) and not (
            sample.weight or sample.cluster or measure.average
        )

    def _scale(self, value: Array) -> Array:
        return np.where(value != 0, abs(value), OUT_OF_SCALE * self.limit or 1)

    def _second(self, contrast: Contrast) -> Array:
        sums = self.passes.moments[self.question].sums
        return sums[contrast][0] if contrast in sums else np.full(len(self._census.rows), np.nan)

    def _spread(self, contrast: Contrast) -> Spread:
        measure, census = self.question.own, self._census
        sums = self.passes.moments[self.question].sums
        nothing = np.full((3, len(census.rows)), np.nan)
        with np.errstate(all="ignore"):
            weight = sums.get("weight", nothing[0])
            rows, units = (
                weight**2 / sums.get(name, np.nan) for name in ("row squares", "unit squares")
            )
            rests_on = census.support(
                measure.metric.trials or measure.metric.support, measure.label
            )
            trials = np.minimum(units, rows * rests_on / census.rows)
            if measure.has_closed_form:
                return Spread.of(sums.get(contrast, nothing), units, trials)
            variance, replicates = sums.get(("resampled", *contrast), nothing[:2])
            freedom = np.fmin(units, replicates).clip(2) - 1
            return Spread(variance * units / (units - 1), freedom, trials / 3, units, trials)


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
