"""How far a column has moved from the reference. These are sizes, not tests of significance."""

from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import metric
from modelcheck.tallies import BinShares, Distribution, Thresholds

EMPTY_BIN = 0.0001

of_drift = partial(
    metric,
    family="Drift",
    better="lower",
    interval=False,
    describes_data=True,
    needs_reference=True,
    is_of_the_whole=True,
)
BINNED = [Param("column", "column", reads="number or category")]
NUMBERS = [Param("column", "column", reads="number or time")]


def _stability(current: Values, reference: Values) -> Values:
    current, reference = (np.where(share > 0, share, EMPTY_BIN) for share in (current, reference))
    return (current - reference) * np.log(current / reference)


PSI = BinShares(_stability)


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


@of_drift(BinShares(_divergence), bounds=(0, 1), params=BINNED)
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


@of_drift(
    Thresholds(_column, largest={"gap": _gap}), bounds=(0, 1), params=NUMBERS, explained_by=PSI
)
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


@of_drift(
    Thresholds(_column, terms={"work": _work}), bounds=(0, inf), params=NUMBERS, explained_by=PSI
)
def wasserstein(work: Values) -> Values:
    """The earth mover's distance: how far the values have moved on average, in their own units.

    the area between the two cumulative shares; for times, in seconds
    """
    return work
