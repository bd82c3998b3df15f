"""A miss, as rows that each do some harm."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np

from modelcheck.arrays import Array, Groups, dense
from modelcheck.explain.blame import Gauge
from modelcheck.explain.findings import Slice
from modelcheck.explain.sheet import Sheet
from modelcheck.measure.batch import Sample
from modelcheck.measure.influence import Question
from modelcheck.metrics.tallies import Sums
from modelcheck.results import Result
from modelcheck.rules.suite import Rule
from modelcheck.verdict.judge import holds

SLACK = 1e-9  # of a value, below which a change in it is rounding


@dataclass(frozen=True)
class Case:
    """Its units are rows, or the queries of a ranking."""

    measured: str
    sample: Sample
    positions: Array  # of its rows in the table
    harm: Array  # how hard each unit pushes the value the wrong way, for each unit of weight
    badness: Array  # the worst unit has the most
    # The exact figures of some rows, and what the value gains without them.
    describe: Callable[[str, Array], tuple[Slice, float]]
    weight: Array | None = None
    queries: Groups | None = None
    values: Array | None = None  # of each query


def of_value(
    sheet: Sheet, rule: Rule, result: Result, question: Question, number: int, upward: bool
) -> Case:
    """The value in the slice `number` is too low, if `upward`, and else too high."""
    check, passes = rule.check, sheet.work.passes
    sample = replace(passes.samples[question.own.study.sample], cluster=None)
    batch, positions = sheet.used(sample, number)
    gauge, sign = Gauge(sample, passes.label_values), -1 if upward else 1
    paired = check.anchor == "baseline" and not check.spread
    measures = question.measures if paired else (question.own,)
    factor = next((limit.factor for limit in check.limits if limit.anchor), 1.0)

    def net(own: Array | float, baseline: Array | float = 0.0) -> Array:
        return np.asarray(sign * (own - factor * baseline))

    def meets(values: Array, baseline: float = np.nan) -> Array:
        limits = [
            holds(limit, values, limit.number + limit.factor * baseline if follows else at or 0.0)
            for limit, at in zip(check.limits, result.limits, strict=True)
            for follows in [limit.anchor and isfinite(baseline)]
        ]
        return np.asarray(np.logical_and.reduce(limits))

    whole = [gauge.value(measure, batch) for measure in measures]

    def describe(where: str, inside: Array) -> tuple[Slice, float]:
        own, rest = (
            [gauge.value(measure, some) for measure in measures]
            for some in (batch.take(np.flatnonzero(side)) for side in (inside, ~inside))
        )
        figures = [x if isfinite(x) else None for pair in zip(own, rest, strict=True) for x in pair]
        found = Slice(where, int(inside.sum()), *figures)  # type: ignore[arg-type]
        if None not in figures[1::2] and not check.spread and check.anchor != "overall":
            found = replace(found, meets_limit_without=bool(meets(np.array(rest[0]), *rest[1:])))
        if paired and net(*own) <= min(
            lost := float(net(*whole)), lost / 4
        ):  # both are as bad there
            return found, -np.inf
        return found, float(net(*whole) - net(*rest)) + SLACK * abs(whole[0])

    tally = check.metric.tally
    if isinstance(tally, Sums) and tally.largest:  # an extreme: each row may miss on its own
        count = len(batch)
        alone = gauge.values(
            measures[0], replace(batch, slices=Groups(count, count, np.arange(count)))
        )
        badness = np.nan_to_num(sign * alone, nan=-np.inf)
        harm = 1.0 * (~meets(alone) & ~np.isnan(alone))
        return Case(check.metric.name, sample, positions, harm, badness, describe)

    blames = [gauge.blame(measure, batch) for measure in measures]
    harm = net(*(blame.pull for blame in blames))
    misses = [blame.miss for blame in blames if blame.miss is not None]
    badness = harm * (1 if batch.weight is None else batch.weight)
    if misses:
        badness = misses[0] - sum(misses[1:])
    case = Case(check.metric.name, sample, positions, harm, badness, describe, batch.weight)
    if "query" not in tally.roles:
        return case
    queries = dense(batch.columns[sample.together])
    # A ranking metric is a mean, so each query's pull on it gives the query's own value back.
    values = (whole[0] + blames[0].pull * queries.size).round(9)
    return replace(case, queries=queries, values=values)


def of_lost_rows(sheet: Sheet, sample: Sample, number: int) -> Case:
    """Some rows in the slice `number` lack a value, or have an infinite one."""
    positions = sheet.within(sample, number)
    lost = 1.0 * ~np.isin(positions, sheet.used(sample, number)[1], kind="table")

    def describe(where: str, inside: Array) -> tuple[Slice, float]:
        own, rest = float(lost[inside].mean()), float(lost[~inside].mean())
        return Slice(where, int(inside.sum()), own, rest), lost.mean() - rest

    return Case("unusable share", sample, positions, lost, lost, describe)
