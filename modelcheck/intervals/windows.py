"""How a window's value would vary if the model sat exactly at its limit.

A small window shows little of that, and its own variance rises and falls with its value. So the
variance is taken to be a known function of the value, times a dispersion that the windows before it
show together, over the window's units.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from modelcheck.arrays import Array

POOLED = 60  # windows
MOST_DISPERSION = 20  # times the median, so that one wild window does not blunt the test for weeks
FEW_UNITS = 30  # smaller windows may lie further from the median, as they do by chance
ENOUGH_FREEDOM = 30  # the degrees of freedom with which a pooled dispersion can be trusted

Bounds = tuple[float, float]


class Spread(NamedTuple):
    """What each window shows of its own noise. The variance is NaN if it has only one unit."""

    units: Array
    variance: Array
    is_proportion: Array

    def are_proportions(self, values: Array) -> bool:
        """Whether they all are. A mean whose rows are all 0, or all 1, does not show it alone."""
        is_constant = np.isin(values, (0, 1)) & ~(self.variance > 1e-20)
        return bool(self.is_proportion.any() and (self.is_proportion | is_constant).all())


def errors_at(limit: float, values: Array, spread: Spread, own: Array, bounds: Bounds) -> Array:
    """Each window's standard error at the limit. It is NaN where nothing tells.

    `own` is the one that its interval implies, which serves if the earlier windows tell too little.
    """
    dispersion = spread.variance * spread.units / _shape(values, bounds)
    known = pl.Series(np.where(np.isfinite(dispersion), dispersion, np.nan), nan_to_null=True)
    median = known.replace(0, None).rolling_median(POOLED, min_samples=1).fill_null(0)
    most = MOST_DISPERSION * median.to_numpy() * np.maximum(FEW_UNITS / spread.units, 1)
    capped = np.minimum(known.to_numpy(), most)
    each = np.where(np.isnan(capped), 0, spread.units - 1)
    total, freedom = (
        np.convolve(own, [0, *[1] * POOLED])[: len(values)]
        for own in (np.nan_to_num(capped) * each, each)
    )
    errors = np.sqrt(total / freedom * _shape(limit, bounds) / spread.units)
    if np.isfinite(bounds).all() and bounds[0] < limit < bounds[1]:
        # A tiny window's interval depends on its value. No bounded mean varies more than this.
        widest = np.sqrt(_shape(limit, bounds) / spread.units)
        own = np.where((spread.units < FEW_UNITS) & np.isfinite(own), widest, own)
    return np.where((freedom >= ENOUGH_FREEDOM) & (errors > 0), errors, own)


def _shape(value: Array | float, bounds: Bounds) -> Array:
    """The variance grows as a proportion's does between two bounds, and as a square beside one."""
    rooms = [np.abs(np.subtract(value, bound)) for bound in bounds if np.isfinite(bound)]
    return np.asarray(rooms[0] * rooms[-1] if rooms else 1, float)
