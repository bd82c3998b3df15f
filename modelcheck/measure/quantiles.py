"""What a quantile's interval is made of: the values in order, and the rows that they are worth.

The interval is Woodruff's. The share of the rows below the quantile is a proportion, and the ends
of that proportion's interval are turned back into values. It assumes no shape of the tail.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelcheck.arrays import Array, Groups, dense, descending, one_row_of_each
from modelcheck.measure.statistic import Statistic
from modelcheck.rows import Batch
from modelcheck.tallies import Moments, Rows, Thresholds, call


@dataclass(frozen=True)
class OrderStatistics:
    """The first two arrays have an entry for each row, and the others one for each slice."""

    values: Array  # rising within each slice
    places: Array  # the slice's number, plus the share of its weight up to the middle of the row
    q: float
    rows: Array  # how many independent rows the share below the quantile is worth
    freedom: Array  # the degrees of freedom of that figure, which is exact for plain rows
    is_tied: Array  # most values repeat, so the true quantile is not between two of them

    def at(self, shares: Array, outward: int) -> Array:
        """Each slice's value at a share of its weight, or NaN if that lies beyond its rows."""
        slices, last = np.arange(len(shares)), len(self.places) - 1
        above = self.places.searchsorted(slices + shares).clip(1, max(last, 1))
        neighbours = self.places.take([above - 1, above], mode="clip")
        is_inside = (neighbours.astype(int) == slices).all(axis=0)
        is_inside &= (neighbours[0] <= slices + shares) & (slices + shares <= neighbours[1])
        between = np.interp(slices + shares, self.places, self.values)
        outer = self.values.take(above - (outward < 0), mode="clip")
        return np.where(is_inside, np.where(self.is_tied, outer, between), np.nan)


@dataclass(frozen=True)
class QuantileMoments(Moments):
    """`sides` has an entry for each statistic. Only their difference needs a bootstrap's powers."""

    sides: Sequence[OrderStatistics] = ()


def order_statistics(statistic: Statistic, batch: Batch) -> OrderStatistics:
    """From all the rows of a quantile's subset."""
    tally, binding = statistic.aggregation
    rows = Rows(binding, batch)
    assert isinstance(tally, Thresholds)
    values, slices = np.asarray(call(tally.score, rows), float), rows.groups
    weight: Array = np.ones(len(batch)) if batch.weight is None else batch.weight
    if batch.weight is None:
        order = descending(-values, slices)[0]
    else:  # the order of tied rows must not be that of the table
        order = np.lexsort([weight, values, slices.indices])
        order = order[weight[order] > 0]
    values, weight, slices = values[order], weight[order], slices.take(order)
    weight = weight / slices.each(slices.sum(weight))
    # Each slice that has rows adds 1 to the running sum.
    is_empty = slices.sum() == 0
    places = weight.cumsum() - weight / 2 + slices.each(is_empty.cumsum())

    q: Any = dict(statistic.arguments).get("q", 0.5)
    quantile = np.interp(np.arange(slices.size) + q, places, values)
    side = np.sign(values - slices.each(quantile))
    side -= slices.each(slices.sum(side, weight))
    clusters = batch.columns[cluster][order] if (cluster := binding.subset.cluster) else None
    worth, freedom = _effective_rows(side, weight, slices, clusters)
    repeats = slices.sum(np.append(False, values[1:] == values[:-1]))
    return OrderStatistics(values, places, q, worth, freedom, 2 * repeats > slices.sum())


def _effective_rows(
    side: Array, weight: Array, slices: Groups, clusters: Array | None
) -> tuple[Array, Array]:
    """How many independent rows each slice is worth, and the degrees of freedom of that figure.

    `side` tells on which side of the quantile each row is, less its mean in the slice.
    """
    units, of_units = Groups(len(side), len(side), np.arange(len(side))), slices
    if clusters is not None:
        units = dense(dense(clusters).within(slices.indices, slices.size).indices)
        of_units = slices.take(one_row_of_each(units))
    in_effect, squares = 1 / of_units.sum(units.sum(weight) ** 2), units.sum(side, weight) ** 2
    worth = slices.sum(side**2, weight) / of_units.sum(squares)
    # That figure is itself unsure, and too high, if a few clusters or heavy rows make it up.
    is_plain = in_effect > slices.sum() * (1 - 1e-9)
    freedom = np.fmin(2 * of_units.sum(squares) ** 2 / of_units.sum(squares**2), in_effect - 1)
    freedom = np.where(is_plain, np.inf, in_effect - 1 if clusters is None else freedom)
    worth *= np.where(is_plain, 1, (1 - 1 / in_effect) ** 2)
    # Rows that all tie show nothing of how alike a cluster's rows are, so each cluster counts once.
    worth = np.where(slices.sum(side**2) > 1e-9, worth, in_effect)
    return np.minimum(worth, 1 / slices.sum(weight**2)), freedom
