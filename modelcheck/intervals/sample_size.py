"""How many independent units a value rests on, in effect.

For plain rows these are counts. Uneven weights and clusters make them fewer, by Kish's formula.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure import Statistic
from modelcheck.rows import RowCounts
from modelcheck.tallies import Moments, Totals

MOST_LEVERAGE = 3  # it is a first-order figure, which one giant unit would blow up


@dataclass(frozen=True)
class EffectiveSampleSize:
    """Each array has an entry for each slice."""

    statistic: Statistic
    totals: Totals  # the statistic's
    counts: RowCounts
    moments: Moments

    @cached_property
    def units(self) -> Array:
        """All the units, whatever their label."""
        return self.counts.rows if self.moments.sizes is None else _kish(self.moments.sizes)

    @property
    def leverage(self) -> Array:
        """How many units' worth of variance is lost by measuring from their own mean."""
        weight, squares, cubes = (
            np.ones((3, 1)) if self.moments.sizes is None else self.moments.sizes
        )
        return np.asarray(np.fmin(2 * (cubes / squares) * (weight / squares) - 1, MOST_LEVERAGE))

    def behind_value(self) -> Array:
        """The units that tell something of the value, such as the positives for recall."""
        statistic, metric = self.statistic, self.statistic.metric
        if not metric.tally.traits.rests_on_classes or self.counts.positives is None:
            return self.units
        if statistic.label is not None:
            return self._behind_label(statistic.label)
        if metric.trials or statistic.average:
            return self.units
        # A metric that sets labels against each other, as kappa does, learns little from the
        # commonest label.
        rarer = self._by_label.sum(axis=1) - self._by_label.max(axis=1)
        return np.where(rarer > 0, np.minimum(rarer, self.units), self.units)

    def behind_each_label(self) -> Array | None:
        """If all labels count alike, however rare: a row for each, with 0 where it is absent."""
        if self.statistic.average != "macro" and not self.statistic.metric.averages_labels:
            return None
        return np.stack([self._behind_label(n) for n in range(self._by_label.shape[1])])

    def _behind_label(self, label: int) -> Array:
        metric = self.statistic.metric
        if not (metric.per_label and metric.tally.traits.by_label):
            count = self._in_units.support("rarer class", label)
        elif (of := metric.trials or metric.support) != "rows":
            count = self._in_units.support(of, label)
        else:
            count = self.units
        return np.asarray(np.minimum(count, self.units))

    @cached_property
    def _by_label(self) -> Array:
        if self.moments.sizes_by_label is not None:
            return _kish(self.moments.sizes_by_label)
        assert self.counts.positives is not None
        worth = np.nan_to_num(self.units / self.counts.rows)
        return np.asarray(self.counts.positives * worth[:, None])

    @cached_property
    def _in_units(self) -> RowCounts:
        """The counts in units. They come from the sums, since a baseline has hits of its own."""
        positives, sums = self._by_label, self.totals.sums
        rows = self.units if self.moments.sizes_by_label is None else positives.sum(axis=1)
        if not self.statistic.metric.tally.traits.by_label:
            return RowCounts(rows, positives=positives)
        tp = positives * np.nan_to_num(sums["tp"] / (sums["tp"] + sums["fn"]))
        fp = (rows[:, None] - positives) * np.nan_to_num(sums["fp"] / (sums["fp"] + sums["tn"]))
        return RowCounts(rows, positives=positives, tp=tp, fp=fp)


def _kish(sizes: Array) -> Array:
    weight, squares, _ = sizes
    return np.asarray(np.nan_to_num(weight**2 / squares))
