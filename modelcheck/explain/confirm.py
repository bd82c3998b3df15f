"""A slice is believed only if it also stands out among rows that had no part in finding it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from modelcheck.arrays import Array, dense
from modelcheck.explain.bins import SEED, Binned
from modelcheck.explain.search import Search, Shares, Terms, inside

MOST_SLICES = 4
CANDIDATES = 3  # that each half may put forward
MOST_SEARCHED = 200_000  # units; all of the other half still confirms
FEWEST_UNITS = 20
MINOR = 0.15  # of the harm in the largest slice; less is most likely that slice's fringe
OUTLIERS = 20  # so many units at either end are made equal, or they would be all that is seen


@dataclass(frozen=True)
class Units:
    harm: Array
    weight: Array
    family: Array  # random bits, which units that are not independent share

    def take(self, chosen: Array) -> "Units":
        return Units(self.harm[chosen], self.weight[chosen], self.family[chosen])

    @property
    def excess(self) -> Array:
        """Each unit's weighted harm, beyond what is usual."""
        return np.asarray(self.weight * (self.harm - np.average(self.harm, weights=self.weight)))


def confirmed(columns: Sequence[Binned], units: Units, false_alarms: float) -> list[Terms]:
    """Each slice is sought among the rows that the earlier ones leave, so none repeats another."""
    threshold = NormalDist().inv_cdf(1 - false_alarms / (2 * CANDIDATES))
    tamed = Units(_tamed(units.harm), units.weight, units.family)
    left = np.flatnonzero(_count(units))
    found: dict[Terms, float] = {}
    taken = np.zeros(len(units.harm), bool)
    while len(found) < MOST_SLICES and len(left) >= FEWEST_UNITS and columns:
        best = next(_standing_out(columns, tamed, left, threshold), None)
        if best is None:
            break
        rows = inside(columns, best)
        harm = units.take(left).excess[rows[left]].sum()
        if harm <= MINOR * max(found.values(), default=0):
            break
        if taken[rows].mean() < 0.5:
            found[best] = harm
        taken |= rows
        left = left[~rows[left]]
    return [terms for terms, harm in found.items() if harm > MINOR * max(found.values())]


def _count(units: Units) -> Array:
    """Rows that cannot move a ratio, as negatives for recall, would only thin the search."""
    weighted, scale = units.harm * units.weight, abs(units.harm).max(initial=0)
    is_ratio = abs(weighted.sum()) < 1e-6 * abs(weighted).sum()
    return np.asarray((units.weight > 0) & ((abs(units.harm) > 1e-12 * scale) | ~is_ratio))


def _tamed(harm: Array) -> Array:
    """From -1 to 1. Where few units lie on one side of the mean, fewer count as outliers."""
    harm = harm - harm.mean()
    sides = (-harm[harm < 0], harm[harm > 0])
    low, high = (np.quantile(x, max(1 - OUTLIERS / len(x), 0.9)) if len(x) else 0 for x in sides)
    return np.asarray(harm.clip(-low, high) / (max(low, high) or 1))


def _standing_out(
    columns: Sequence[Binned], units: Units, left: Array, threshold: float
) -> Iterator[Terms]:
    """What one half finds and the other confirms; failing that, the other way round."""
    side = units.family[left] >> np.uint64(63) == 0
    for searched, held_out in ((left[side], left[~side]), (left[~side], left[side])):
        if len(searched) > MOST_SEARCHED:
            searched = np.sort(
                np.random.default_rng([SEED, 2]).choice(searched, MOST_SEARCHED, False)
            )
        some, others = units.take(searched), units.take(held_out)
        if not (len(searched) and len(held_out)) or np.ptp(some.harm) < 1e-9:
            continue
        excess, size = some.excess / np.linalg.norm(some.excess), some.weight**2
        shares = Shares(excess, excess**2, size / size.sum())
        search = Search([column.take(searched) for column in columns], shares)
        for terms in search.best(CANDIDATES):
            if _standard_errors(others, inside(columns, terms)[held_out]) > threshold:
                yield terms


def _standard_errors(units: Units, chosen: Array) -> float:
    """By how many the chosen units do more harm than the rest.

    The variance is the larger of two estimates. That from the units' own harm allows for clusters
    and uneven noise, and that from all units for a small slice that happens to be all alike.
    """
    contrast, excess = chosen - np.average(chosen, weights=units.weight), units.excess
    own = (dense(units.family).sum(contrast * excess) ** 2).sum()
    pooled = (excess**2).sum() * np.average(contrast**2, weights=units.weight**2)
    variance = max(own, pooled)
    return float((contrast * excess).sum() / np.sqrt(variance)) if variance > 1e-18 else 0.0
