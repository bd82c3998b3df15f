"""How many independent units a value rests on, in effect.

For plain rows these are counts. Uneven weights and clusters make them fewer, by Kish's formula.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure.census import Census
from modelcheck.measure.formula import Measure
from modelcheck.measure.study import Totals
from modelcheck.metrics.tallies import Confusion, Sums

MOST_LEVERAGE = 3  # it is a first-order figure, which one giant unit would blow up


@dataclass(frozen=True)
class Trials:
    measure: Measure
    totals: Totals  # the measure's
    census: Census
    sizes: Totals  # from `Units.sizes`

    @cached_property
    def units(self) -> Array:
        """All of them, whatever their label."""
        sizes = self.sizes.sums.get("sizes")
        return self.census.rows if sizes is None else _kish(sizes)

    @property
    def leverage(self) -> Array:
        """How many units' worth of variance is lost by measuring from their own mean."""
        weight, squares, cubes = self.sizes.sums.get("sizes", np.ones((3, 1)))
        return np.asarray(np.fmin(2 * (cubes / squares) * (weight / squares) - 1, MOST_LEVERAGE))

    def behind_value(self) -> Array:
        measure, metric = self.measure, self.measure.metric
        if isinstance(metric.tally, Sums) or "positives" not in self.census.counts:
            return self.units
        if measure.label is not None:
            return self._behind_label(measure.label)
        if metric.trials or measure.average:
            return self.units
        # What sets labels against each other, such as kappa, learns little from the commonest.
        rarer = self._by_label.sum(axis=1) - self._by_label.max(axis=1)
        return np.where(rarer > 0, np.minimum(rarer, self.units), self.units)

    def behind_each_label(self) -> Array | None:
        """If all labels count alike, however rare: a row for each, with 0 where it is absent."""
        if self.measure.average != "macro" and self.measure.metric.name != "balanced_accuracy":
            return None  # balanced accuracy is the macro average of recall
        return np.stack([self._behind_label(n) for n in range(self._by_label.shape[1])])

    def _behind_label(self, label: int) -> Array:
        metric = self.measure.metric
        if not (metric.per_label and isinstance(metric.tally, Confusion)):
            count = self._counts.support("rarer class", label)
        elif (of := metric.trials or metric.support) != "rows":
            count = self._counts.support(of, label)
        else:
            count = self.units
        return np.asarray(np.minimum(count, self.units))

    @cached_property
    def _by_label(self) -> Array:
        if (sizes := self.sizes.sums.get("sizes by label")) is not None:
            return _kish(sizes)
        worth = np.nan_to_num(self.units / self.census.rows)
        return np.asarray(self.census.counts["positives"] * worth[:, None])

    @cached_property
    def _counts(self) -> Census:
        """A census in units. A baseline has hits and false alarms of its own, so use its sums."""
        positives, sums = self._by_label, self.totals.sums
        rows = positives.sum(axis=1)
        if not isinstance(self.measure.metric.tally, Confusion):
            return Census({"rows": rows, "positives": positives})
        tp = positives * np.nan_to_num(sums["tp"] / (sums["tp"] + sums["fn"]))
        fp = (rows[:, None] - positives) * np.nan_to_num(sums["fp"] / (sums["fp"] + sums["tn"]))
        return Census({"rows": rows, "positives": positives, "tp": tp, "fp": fp})


def _kish(sizes: Array) -> Array:
    weight, squares, _ = sizes
    return np.asarray(np.nan_to_num(weight**2 / squares))
