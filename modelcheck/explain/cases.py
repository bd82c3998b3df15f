"""A miss, as rows that each do some harm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isfinite

import numpy as np

from modelcheck.arrays import Array, Groups, dense
from modelcheck.explain.blame import blame_of, value_in
from modelcheck.explain.findings import Slice
from modelcheck.explain.sheet import Sheet
from modelcheck.measure import Comparison, Statistic, values_in
from modelcheck.results import Result
from modelcheck.rows import Batch, Subset
from modelcheck.rules.suite import Check
from modelcheck.verdict import holds

SLACK = 1e-9  # of a value, below which a change in it is rounding


@dataclass(frozen=True)
class Case:
    """Its units are rows, or the queries of a ranking."""

    measured: str
    subset: Subset
    positions: Array  # of its rows in the table
    harm: Array  # how hard each unit pushes the value the wrong way, for each unit of weight
    badness: Array  # the worst unit has the most
    # The exact figures of some rows, and what the value gains without them: below 0 is a veto.
    describe: Callable[[str, Array], tuple[Slice, float]]
    weight: Array | None = None
    queries: Groups | None = None
    values: Array | None = None  # of each query


@dataclass(frozen=True)
class _Recheck:
    """A result's rows, on which its check can be tried again. Values come as (own, baseline's)."""

    check: Check
    result: Result
    sign: int  # 1 if the value is too high, and -1 if it is too low
    statistics: Sequence[Statistic]
    batch: Batch

    def values(self, batch: Batch) -> list[float]:
        return [value_in(batch, statistic) for statistic in self.statistics]

    def harm(self, own: Array | float, baseline: Array | float = 0.0) -> Array:
        factor = next((limit.factor for limit in self.check.limits if limit.anchor), 1.0)
        return np.asarray(self.sign * (own - factor * baseline))

    def meets(self, own: Array | float, baseline: float | None = None) -> Array:
        met = np.ones(np.shape(own), bool)
        for limit, threshold in zip(self.check.limits, self.result.limits, strict=True):
            if limit.anchor and baseline is not None:
                threshold = limit.number + limit.factor * baseline
            met &= holds(limit, np.asarray(own), threshold or 0.0)
        return met

    @cached_property
    def whole(self) -> list[float]:
        return self.values(self.batch)

    def describe(self, where: str, inside: Array) -> tuple[Slice, float]:
        own, rest = (self.values(self.batch.take(np.flatnonzero(x))) for x in (inside, ~inside))
        found = Slice(where, int(inside.sum()), _defined(own[0]), _defined(rest[0]))
        if np.isfinite(rest).all() and not self.check.aggregate and self.check.anchor != "overall":
            found = replace(found, meets_limit_without=bool(self.meets(*rest)))
        harm = float(self.harm(*self.whole))
        gain = harm - float(self.harm(*rest)) + SLACK * abs(self.whole[0])
        if len(own) == 1:
            return found, gain
        found = replace(found, baseline=_defined(own[1]), baseline_without=_defined(rest[1]))
        is_draw = self.harm(*own) <= min(harm, harm / 4)  # both models are about as bad there
        return found, -np.inf if is_draw else gain


def of_value(
    sheet: Sheet, check: Check, result: Result, comparison: Comparison, number: int, too_low: bool
) -> Case:
    """The value in the slice `number` is on the wrong side of its limit."""
    subset, traits = comparison.subset, comparison.own.metric.tally.traits
    batch, positions = sheet.used(subset, number)
    paired = check.anchor == "baseline" and check.aggregate not in ("gap", "ratio")
    statistics = comparison.statistics if paired else (comparison.own,)
    recheck = _Recheck(check, result, -1 if too_low else 1, statistics, batch)
    case = partial(Case, check.metric.name, subset, positions, describe=recheck.describe)

    if traits.is_extreme:  # each row may miss on its own
        apart = Groups(len(batch), len(batch), np.arange(len(batch)))
        alone = values_in(replace(batch, slices=apart), [comparison.own])[0]
        harm = 1.0 * (~recheck.meets(alone) & ~np.isnan(alone))
        return case(harm, np.nan_to_num(recheck.harm(alone), nan=-np.inf))

    blames = [blame_of(batch, statistic) for statistic in statistics]
    harm = recheck.harm(*(blame.pull for blame in blames))
    if traits.per_query:
        # A ranking metric is a mean, so each query's pull on it gives the query's own value back.
        values = (recheck.whole[0] + blames[0].pull * len(harm)).round(9)
        return case(harm, harm, queries=dense(batch.columns[subset.together]), values=values)
    misses = [blame.miss for blame in blames if blame.miss is not None]
    if len(misses) == len(blames):  # One model's misses say nothing of the difference.
        return case(harm, misses[0] - sum(misses[1:]), weight=batch.weight)
    return case(harm, harm * (1 if batch.weight is None else batch.weight), weight=batch.weight)


def of_lost_rows(sheet: Sheet, subset: Subset, number: int) -> Case:
    """Some rows in the slice `number` lack a value, or have an infinite one."""
    positions = sheet.within(subset, number)
    lost = 1.0 * ~np.isin(positions, sheet.used(subset, number)[1], kind="table")

    def describe(where: str, inside: Array) -> tuple[Slice, float]:
        own, rest = float(lost[inside].mean()), float(lost[~inside].mean())
        return Slice(where, int(inside.sum()), own, rest), lost.mean() - rest

    return Case("unusable share", subset, positions, lost, lost, describe)


def _defined(value: float) -> float | None:
    return value if isfinite(value) else None
