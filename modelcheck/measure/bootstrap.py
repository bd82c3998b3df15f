"""A seeded bootstrap, for plain functions and the metrics that have no closed form.

What it draws depends on a slice's values alone: not on the order of the rows, the names of the
clusters, the scale of the weights or the other slices. So neither does a verdict.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np

from modelcheck.arrays import Array, Groups, dense, starts_of
from modelcheck.measure.batch import Batch, Sample
from modelcheck.measure.formula import Measure
from modelcheck.measure.influence import OTHER, OWN, Question, Units
from modelcheck.measure.passes import Passes, values_in
from modelcheck.measure.queries import ODD
from modelcheck.measure.study import Totals
from modelcheck.metrics.tallies import Steps
from modelcheck.parts import PART_ROWS, in_threads
from modelcheck.progress import step

REPLICATES = (50, 400)  # fewer for large tables; the degrees of freedom allow for that
BUDGET = 40_000_000  # rows over all replicates
MOST_UNDEFINED = 0.1  # of the replicates; beyond it there is no interval
OPTIMISM = 4  # a bootstrap finds only a part of the bias of a best cutoff, so it counts for more
FEW_OUTCOMES = 3  # the fewest that are counted, which leaves two degrees of freedom


def resample(passes: Passes, questions: Collection[Question]) -> dict[Question, Totals]:
    """What stands in for their moments. Questions about the same rows share the draws."""
    alike: dict[tuple[int, bool], list[Question]] = {}
    for one in questions:
        alike.setdefault((one.own.study.sample, one.measures[-1].study.overall), []).append(one)
    batches = passes.gather({number for number, _ in alike}, "a bootstrap")
    found = dict.fromkeys(questions, Totals())
    for (number, pooled), asked in alike.items():
        sample, batch = passes.samples[number], batches[number]
        if not len(batch):
            continue
        measures = list(dict.fromkeys(measure for one in asked for measure in one.measures))
        with step(f"Resampling {measures[0].metric.name}"):
            moves = _moves(_Urns.of(batch, sample, pooled), sample, measures, passes.label_values)
        for one in asked:
            own, other, tally = moves[one.own], moves[one.measures[-1]], one.own.study.tally
            sums: dict[Hashable, Array] = dict(Units.of(sample, batch).sizes)
            for a, b in one.contrasts:
                mixed = own if (a, b) == OWN else other if (a, b) == OTHER else a * own + b * other
                sums[a, b] = _summary(mixed, isinstance(tally, Steps) and not tally.largest)
            found[one] = Totals(sums)
    return found


def _moves(
    urns: "_Urns", sample: Sample, measures: list[Measure], label_values: Array | None
) -> dict[Measure, Array]:
    """How far each measure's value moves, by replicate and slice."""
    batch, plain = urns.batch, replace(sample, cluster=None)
    seeds = range(int(np.clip(BUDGET // len(batch), *REPLICATES)))
    at_once = max(PART_ROWS // len(batch), 1)

    def measured(draws: list[Array]) -> Array:
        """The draws are measured together, as the slices of one table."""
        drawn = batch.take(np.concatenate(draws))
        blocks = Groups(len(draws), len(drawn), np.arange(len(draws)).repeat([*map(len, draws)]))
        slices = blocks.within(drawn.slices.indices, batch.slices.size)
        stacked = replace(drawn, slices=slices, blocks=len(draws))
        values = values_in(stacked, plain, measures, label_values)
        shape = len(draws), batch.slices.size  # `overall` has one value for all the slices
        return np.stack([np.broadcast_to(one.reshape(len(draws), -1), shape) for one in values])

    def resampled(first: int) -> Array:
        return measured([urns.draw(seed) for seed in seeds[first : first + at_once]])

    values = np.hstack([*in_threads(resampled, seeds[::at_once])])
    return dict(zip(measures, values - measured([np.arange(len(batch))]), strict=True))


def _summary(moves: Array, is_quantile: bool) -> Array:
    """The last fields of a `Spread`, from how far each replicate's value moved."""
    defined = np.isfinite(moves)
    count = defined.sum(axis=0)
    count = np.where(count >= (1 - MOST_UNDEFINED) * len(moves), count, np.nan)
    mean = moves.sum(axis=0, where=defined) / count
    second, third = (((moves - mean) ** n).sum(axis=0, where=defined) / count for n in (2, 3))
    # Keep only the skew that stands out from the noise of the draws themselves.
    third = np.sign(third) * (abs(third) - np.sqrt(6 * second**3 / count)).clip(0)
    # A value that hangs on a few rows, as a maximum does, jumps among a few outcomes. Those are
    # all the replicates that it has in effect, and their skew shows only where the rows fell.
    outcomes = count**2 / [(np.unique(one, return_counts=True)[1] ** 2).sum() for one in moves.T]
    third = np.where(is_quantile | (outcomes < FEW_OUTCOMES), 0, third)
    bias = mean * (0 if is_quantile else OPTIMISM)
    return np.stack([second, third, np.zeros(len(mean)), bias, outcomes.clip(FEW_OUTCOMES)])


@dataclass(frozen=True)
class _Urns:
    """The units to draw from: an urn for each slice, or one for all if `overall` needs that."""

    batch: Batch  # by urn, and then by unit
    unit: Array  # of each row
    first: Array  # for each unit, the first of its urn
    size: Array  # and how many its urn holds

    @staticmethod
    def of(batch: Batch, sample: Sample, pooled: bool) -> "_Urns":
        urn = batch.slices.indices * (not pooled)
        values = [
            v for key, v in batch.columns.items() if key not in (sample.weight, sample.cluster)
        ]
        values += [batch.slices.indices] * pooled
        # An order that looks random, so that equal seeds do not make all slices err alike.
        mark = _scrambled(values)
        keys = [*([] if batch.weight is None else [batch.weight]), *values, mark]
        unit = None
        if sample.cluster:
            clusters = dense(batch.columns[sample.cluster])
            units = dense(clusters.within(urn, batch.slices.size).indices)
            unit = units.indices  # a cluster takes its place by what it holds, not by its name
            keys += [unit, *(units.each(units.sum(one)) for one in (batch.weight, mark))]
        order = np.lexsort([*keys, urn])
        starts = np.arange(len(batch)) if unit is None else starts_of(unit[order])
        urns = Groups(batch.slices.size, len(starts), urn[order[starts]])
        sizes = urns.sum().astype(np.intp)
        unit = np.arange(len(starts)).repeat(np.diff(starts, append=len(batch)))
        return _Urns(batch.take(order), unit, urns.each(sizes.cumsum() - sizes), urns.each(sizes))

    def draw(self, seed: int) -> Array:
        """The rows of one replicate."""
        chances = np.random.default_rng(seed).random(self.size.max())
        place = np.arange(len(self.first)) - self.first
        drawn = self.first + (chances.take(place) * self.size).astype(np.intp)
        times = np.bincount(drawn, minlength=len(drawn))
        return np.arange(len(self.unit)).repeat(times.take(self.unit))


def _scrambled(columns: list[Array]) -> Array:
    """32 bits for each row. They ignore the last digits, which file formats do not all keep."""
    mark = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        with np.errstate(over="ignore"):
            mark = (mark + (column.astype(np.float32) + 0).view(np.uint32) + 1) * ODD
        mark ^= mark >> 29
    return (mark * ODD >> 32).astype(float)
