"""How far a column has moved from the reference. These are sizes, not tests of significance."""

from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Literal

import numpy as np

from modelcheck.lazy import lazy
from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import metric
from modelcheck.metrics.tallies import Shares, Steps

EMPTY_BIN = 0.0001


@dataclass(frozen=True)
class Distribution:
    """The numbers of one column in one slice of the reference."""

    values: Values  # rising, and at least one

    def above(self, cutoff: Values, side: Literal["left", "right"]) -> Values:
        """The share of values above each cutoff; on the "left" side, at or above it."""
        return 1 - self.values.searchsorted(cutoff, side) / len(self.values)

    def excess(self, top: Values, cutoff: Values) -> Values:
        """How far the largest values, which are the share `top` of all, exceed the cutoff."""
        size = len(self.values)
        whole = np.minimum((top * size).astype(np.intp), size - 1)
        rest = (top * size - whole) * (self.values[size - 1 - whole] - self._centre)
        return (self._running[whole] + rest) / size - top * (cutoff - self._centre)

    @property
    def _centre(self) -> float:
        """Sums are taken from here, so that values far from zero do not cancel."""
        return float(self.values[len(self.values) // 2])

    @lazy
    def _running(self) -> Values:
        return np.concatenate([[0], np.cumsum(self.values[::-1] - self._centre)])


of_drift = partial(metric, family="Drift", better="lower", interval=False, needs_reference=True)
BINNED = [Param("column", "column", reads="bins")]
NUMBERS = [Param("column", "column")]


def _stability(current: Values, reference: Values) -> Values:
    current, reference = (np.where(share > 0, share, EMPTY_BIN) for share in (current, reference))
    return (current - reference) * np.log(current / reference)


PSI = Shares(_stability)


@of_drift(PSI, bounds=(0, inf), params=BINNED)
def psi(total: Values) -> Values:
    """The population stability index: by custom, 0.1 is a small shift and 0.25 a large one.

    Σ (current - reference) ln(current / reference) over the shares of the bins, where an empty bin
    has the share 0.0001
    """
    return total


def _divergence(current: Values, reference: Values) -> Values:
    middle = (current + reference) / 2
    first, second = (p * np.log2(np.where(p > 0, p / middle, 1)) for p in (current, reference))
    return (first + second) / 2


@of_drift(Shares(_divergence), bounds=(0, 1), params=BINNED)
def js_distance(total: Values) -> Values:
    """The Jensen-Shannon distance: 0 for the same shares, and 1 for nothing in common.

    the root of the Jensen-Shannon divergence of the shares of the bins, in base 2
    """
    return np.sqrt(total.clip(0))


def _column(column: Values) -> Values:
    return column


def _gap(
    cutoff: Values, tp: Values, tp_above: Values, positives: Values, reference: Distribution
) -> Values:
    at = abs(tp / positives - reference.above(cutoff, "left"))
    return np.maximum(at, abs(tp_above / positives - reference.above(cutoff, "right")))


@of_drift(Steps(_column, largest={"gap": _gap}), bounds=(0, 1), params=NUMBERS)
def ks_distance(gap: Values) -> Values:
    """The Kolmogorov-Smirnov distance: the largest gap between the two cumulative shares.

    the largest |F(x) - G(x)|, for the shares of the current and the reference rows up to x
    """
    return gap


def _work(
    cutoff: Values, tp: Values, tp_above: Values, positives: Values, reference: Distribution
) -> Values:
    """What it takes to move each step's rows onto the reference's rows of the same ranks."""
    first, last = tp_above / positives, tp / positives
    crossing = reference.above(cutoff, "right").clip(first, last)
    before, at, after = (reference.excess(top, cutoff) for top in (first, crossing, last))
    return (at - before) + (at - after)


@of_drift(Steps(_column, terms={"work": _work}), bounds=(0, inf), params=NUMBERS)
def wasserstein(work: Values) -> Values:
    """The earth mover's distance: how far the values have moved on average, in their own units.

    the area between the two cumulative shares
    """
    return work
