"""A seeded bootstrap, for plain functions and the metrics that have no closed form."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array, Groups, partition
from modelcheck.measure.batch import Batch, Sample
from modelcheck.measure.influence import Question, Units
from modelcheck.measure.passes import values_in
from modelcheck.measure.study import Totals
from modelcheck.parts import PART_ROWS, in_threads
from modelcheck.progress import step

SEED = 0
REPLICATES = (50, 400)  # fewer for large tables; the degrees of freedom allow for that
BUDGET = 40_000_000  # rows over all replicates
MOST_UNDEFINED = 0.1  # of the replicates; beyond it there is no interval


def moments(question: Question, sample: Sample, batch: Batch, label_values: Array | None) -> Totals:
    """For each contrast, its variance and the number of replicates behind that, by slice."""
    batch = batch.take(_canonical_order(batch))
    units = Units.of(sample, batch)
    if not len(batch):
        return Totals()
    members = [rows for _, rows in partition(units.clusters)] if units.clusters else None
    replicates = int(np.clip(BUDGET // len(batch), *REPLICATES))
    at_once = min(max(PART_ROWS // len(batch), 1), replicates)
    plain = replace(sample, cluster=None)

    def resampled(first: int) -> list[Array]:
        random = np.random.default_rng([SEED, first])
        draws = [_draw(random, len(batch), members) for _ in range(at_once)]
        drawn = batch.take(np.concatenate(draws))
        blocks = np.repeat(np.arange(at_once), list(map(len, draws)))
        slices = Groups(at_once, len(drawn), blocks).within(drawn.slices.indices, batch.slices.size)
        stacked = replace(drawn, slices=slices, blocks=at_once)
        values = values_in(stacked, plain, question.measures, label_values)
        return [one.reshape(at_once, -1) for one in values]

    with step(f"Resampling {question.own.metric.name}"):
        blocks = list(in_threads(resampled, range(0, replicates, at_once)))
    own, other = (np.concatenate([block[side] for block in blocks]) for side in (0, -1))
    sums: dict[Hashable, Array] = dict(units.sizes)
    for a, b in question.contrasts:
        values = np.ma.masked_invalid(a * own + b * other if b else own)
        defined = values.count(axis=0)
        variance = values.var(axis=0, ddof=1).filled(np.nan)
        enough = defined >= (1 - MOST_UNDEFINED) * len(values)
        sums["resampled", a, b] = np.stack([np.where(enough, variance, np.nan), defined])
    return Totals(sums)


def _draw(random: np.random.Generator, rows: int, members: list[Array] | None) -> Array:
    if members is None:
        return np.repeat(
            np.arange(rows), np.bincount(random.integers(0, rows, rows), minlength=rows)
        )
    return np.concatenate([members[n] for n in random.integers(0, len(members), len(members))])


def _canonical_order(batch: Batch) -> Array:
    """An order that does not depend on that of the table, so that a verdict cannot either."""
    return np.lexsort([batch.slices.indices, *batch.columns.values()])
