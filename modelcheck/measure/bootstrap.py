"""A seeded bootstrap, for plain functions and the metrics that have no closed form.

What it draws depends on a slice's values alone: not on the order of the rows, the names of the
clusters, the scale of the weights or the other slices. So neither does a verdict.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from modelcheck.arrays import ODD, Array, Groups, dense, starts_of
from modelcheck.measure.passes import values_in
from modelcheck.measure.quantiles import QuantileMoments, order_statistics
from modelcheck.measure.statistic import Comparison, Statistic
from modelcheck.parts import PART_ROWS, in_threads
from modelcheck.progress import step
from modelcheck.rows import Batch, Subset, fingerprints
from modelcheck.tallies import OTHER, OWN, Contrast, Dataset, Moments, Units

REPLICATES = (50, 400)  # fewer for large tables; the degrees of freedom allow for that
BUDGET = 40_000_000  # rows over all replicates
MOST_UNDEFINED = 0.1  # of the replicates; beyond it there is no interval
# A cutoff that is chosen as the best on a sample flatters the model. Replicates show only a part of
# that bias, so what they show is multiplied by this.
OPTIMISM = 4
FEW_OUTCOMES = 3  # replicates count as at least so many, which leaves two degrees of freedom


def resample(dataset: Dataset, comparisons: Collection[Comparison]) -> Mapping[Comparison, Moments]:
    """What stands in for their moments. Comparisons on the same rows share the draws."""
    alike: dict[tuple[Subset, bool], list[Comparison]] = {}
    for comparison in comparisons:
        alike.setdefault((comparison.subset, comparison.is_with_overall), []).append(comparison)
    batches = dataset.gather({subset for subset, _ in alike}, "a bootstrap")
    found = dict.fromkeys(comparisons, Moments())
    for (subset, pooled), asked in alike.items():
        if not len(batch := batches[subset]):
            continue
        drawn = [c for c in asked if len(c.statistics) > 1 or not c.own.is_quantile]
        moves = {}
        if statistics := list(dict.fromkeys(s for c in drawn for s in c.statistics)):
            with step(f"Resampling {statistics[0].metric.name}"):
                moves = _moves(_Strata.of(batch, subset, pooled), statistics)
        sizes = Units.of(subset, batch).sizes
        for comparison in asked:
            powers = _powers(comparison, moves) if comparison in drawn else {}
            found[comparison] = Moments(powers) + sizes
            if comparison.own.is_quantile:
                with np.errstate(all="ignore"):
                    sides = [order_statistics(own, batch) for own in comparison.statistics]
                found[comparison] = QuantileMoments(powers, sizes.sizes, sides=sides)
    return found


def _powers(comparison: Comparison, moves: Mapping[Statistic, Array]) -> dict[Contrast, Array]:
    own, other = moves[comparison.own], moves[comparison.statistics[-1]]
    # No replicate goes past a maximum, so a bootstrap shows nothing of what lies beyond it.
    is_extreme = (_is_one_sided(own) | _is_one_sided(other)) & bool(comparison.own.metric.plugin)
    powers = {}
    for a, b in comparison.contrasts:
        mixed = own if (a, b) == OWN else other if (a, b) == OTHER else a * own + b * other
        powers[a, b] = np.where(is_extreme, np.nan, _summary(mixed, comparison.own.is_quantile))
    return powers


def _is_one_sided(moves: Array) -> Array:
    """For each slice, whether some replicates moved, and all of those the same way."""
    rounding = 1e-9 * np.fmax.reduce(abs(moves))
    return np.asarray((moves > rounding).any(axis=0) != (moves < -rounding).any(axis=0))


def _moves(strata: "_Strata", statistics: list[Statistic]) -> dict[Statistic, Array]:
    """How far each statistic's value moves, by replicate and slice."""
    batch = strata.batch
    seeds = range(int(np.clip(BUDGET // len(batch), *REPLICATES)))
    at_once = max(PART_ROWS // len(batch), 1)

    def measured(draws: list[Array]) -> Array:
        """The draws are measured together, as the slices of one table."""
        drawn = batch.take(np.concatenate(draws))
        blocks = Groups(len(draws), len(drawn), np.arange(len(draws)).repeat([*map(len, draws)]))
        slices = blocks.within(drawn.slices.indices, batch.slices.size)
        stacked = replace(drawn, slices=slices, blocks=len(draws))
        values = values_in(stacked, statistics)
        shape = len(draws), batch.slices.size  # `overall` has one value for all the slices
        return np.stack([np.broadcast_to(v.reshape(len(draws), -1), shape) for v in values])

    def resampled(first: int) -> Array:
        return measured([strata.draw(seed) for seed in seeds[first : first + at_once]])

    values = np.hstack([*in_threads(resampled, seeds[::at_once])])
    return dict(zip(statistics, values - measured([np.arange(len(batch))]), strict=True))


def _summary(moves: Array, is_quantile: bool) -> Array:
    """The rows of `Moments.powers`, from how far each replicate's value moved.

    They are the second, third and fourth moments, the bias, and the number of distinct replicates.
    """
    defined = np.isfinite(moves)
    count = defined.sum(axis=0)
    count = np.where(count >= (1 - MOST_UNDEFINED) * len(moves), count, np.nan)
    mean = moves.sum(axis=0, where=defined) / count
    second, third = (((moves - mean) ** n).sum(axis=0, where=defined) / count for n in (2, 3))
    # Keep only the skew that stands out from the noise of the draws themselves.
    third = np.sign(third) * (abs(third) - np.sqrt(6 * second**3 / count)).clip(0)
    # A value that hangs on a few rows, such as a recall, jumps among a few outcomes. Those are
    # all the replicates that it has in effect, and their skew shows only where the rows fell.
    outcomes = count**2 / [(np.unique(own, return_counts=True)[1] ** 2).sum() for own in moves.T]
    third = np.where(is_quantile | (outcomes < FEW_OUTCOMES), 0, third)
    bias = mean * (0 if is_quantile else OPTIMISM)
    fourth = np.zeros(len(mean))  # the degrees of freedom come from the outcomes instead
    return np.stack([second, third, fourth, bias, outcomes.clip(FEW_OUTCOMES)])


@dataclass(frozen=True)
class _Strata:
    """The units to draw from: a stratum for each slice, or one for all if `overall` needs that."""

    batch: Batch  # by stratum, and then by unit
    unit: Array  # of each row
    first: Array  # for each unit, the first of its stratum
    size: Array  # and how many its stratum holds

    @staticmethod
    def of(batch: Batch, subset: Subset, pooled: bool) -> "_Strata":
        stratum = batch.slices.indices * (not pooled)
        values = [
            _as_numbers(column)
            for key, column in batch.columns.items()
            if key not in (subset.weight, subset.cluster)
        ]
        values += [batch.slices.indices] * pooled
        # An order that looks random, so that equal seeds do not make all slices err alike.
        mark = _scrambled(values)
        keys = [*([] if batch.weight is None else [batch.weight]), *values, mark]
        unit = None
        if subset.cluster:
            clusters = dense(batch.columns[subset.cluster])
            units = dense(clusters.within(stratum, batch.slices.size).indices)
            unit = units.indices  # a cluster takes its place by what it holds, not by its name
            keys += [unit, *(units.each(units.sum(x)) for x in (batch.weight, mark))]
        order = np.lexsort([*keys, stratum])
        starts = np.arange(len(batch)) if unit is None else starts_of(unit[order])
        strata = Groups(batch.slices.size, len(starts), stratum[order[starts]])
        sizes = strata.sum().astype(np.intp)
        unit = np.arange(len(starts)).repeat(np.diff(starts, append=len(batch)))
        return _Strata(
            batch.take(order), unit, strata.each(sizes.cumsum() - sizes), strata.each(sizes)
        )

    def draw(self, seed: int) -> Array:
        """The rows of one replicate."""
        chances = np.random.default_rng(seed).random(self.size.max())
        place = np.arange(len(self.first)) - self.first
        drawn = self.first + (chances.take(place) * self.size).astype(np.intp)
        times = np.bincount(drawn, minlength=len(drawn))
        return np.arange(len(self.unit)).repeat(times.take(self.unit))


def _as_numbers(column: Any) -> Array:
    return (fingerprints(column) >> np.uint64(40)) if isinstance(column, pl.Series) else column


def _scrambled(columns: list[Array]) -> Array:
    """32 bits for each row. They ignore the last digits, which file formats do not all keep."""
    mark = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        with np.errstate(over="ignore"):
            mark = (mark + (column.astype(np.float32) + 0).view(np.uint32) + 1) * ODD
        mark ^= mark >> 29
    return (mark * ODD >> 32).astype(float)
