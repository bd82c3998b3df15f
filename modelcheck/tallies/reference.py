"""One column of the reference's rows, which a tally is fitted on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from modelcheck.arrays import Array, Groups, partition
from modelcheck.lazy import lazy


@dataclass(frozen=True)
class Distribution:
    """The numbers of one column in one slice of the reference."""

    values: Array  # rising, and at least one
    unit: float = 1  # what a difference of 1 stands for: times are in microseconds, not seconds

    def above(self, cutoff: Array, side: Literal["left", "right"]) -> Array:
        """The share of values above each cutoff; on the "left" side, at or above it."""
        return np.asarray(1 - self.values.searchsorted(cutoff, side) / len(self.values))

    def excess(self, top: Array, cutoff: Array) -> Array:
        """How far the largest values, which are the share `top` of all, exceed the cutoff."""
        size = len(self.values)
        whole = np.minimum((top * size).astype(np.intp), size - 1)
        rest = (top * size - whole) * (self.values[size - 1 - whole] - self._centre)
        excess = (self._running[whole] + rest) / size - top * (cutoff - self._centre)
        return np.asarray(excess * self.unit)

    @property
    def _centre(self) -> float:
        """Sums are taken from here, so that values far from zero do not cancel."""
        return float(self.values[len(self.values) // 2])

    @lazy
    def _running(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.values[::-1] - self._centre)])


@dataclass(frozen=True, eq=False)
class Reference:
    """All the values of the column, with the slice of each."""

    slices: Groups
    values: Any  # numbers, with NaN for none, or else a polars Series of keys
    partner: Array  # for each slice that is measured, the reference's slice, or -1
    of_times: bool = False

    @cached_property
    def distributions(self) -> list[Distribution | None]:
        """For each of the reference's slices, and then None for a slice that it lacks."""
        found: list[Distribution | None] = [None] * (self.slices.size + 1)
        whole = self.slices.codes is None
        for number, rows in [(0, slice(None))] if whole else partition(self.slices):
            values = np.sort(self.values[rows])
            if len(values := values[: values.searchsorted(np.nan)]):
                found[number] = Distribution(values, 1e-6 if self.of_times else 1)
        return found
