"""The passes over one table. Each serves every rule at once, so their number does not grow.

1. Count the rows, and give each tally its first look at them.
2. If a rule needs it, bring together the rows of each query, add those up, and bring together the
   rows of each cluster.
3. Let each kind of tally finish. Tallies that need the order of the scores split them into ranges
   and sort each range. `Distinct` sorts its values, a user's function gathers its rows, and terms
   that need the mean are added up in a second pass.
4. With the values known, add up each row's influence on them, for intervals.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from modelcheck.arrays import Array
from modelcheck.measure.statistic import Comparison, Statistic
from modelcheck.rows import Batch, RowCounts, count_rows
from modelcheck.tallies import Aggregation, Dataset, Influence, Moments, Rows, Totals, Units
from modelcheck.tallies.dataset import Job


@dataclass(frozen=True)
class Measurement:
    """What the passes found for one comparison."""

    comparison: Comparison
    counts: RowCounts
    totals: tuple[Totals, ...]  # of each of its statistics
    moments: Moments | None = None  # if it wants an interval

    def values(self, which: int = 0) -> Array:
        """`which` is 0 for the rule's own statistic, and 1 for the one that it is compared to."""
        return self.comparison.statistics[which].values(self.totals[which])


def run_passes(
    dataset: Dataset, comparisons: Collection[Comparison]
) -> tuple[Dataset, dict[Comparison, Measurement]]:
    """The dataset with its counts, and the measurements, but for the moments of a bootstrap."""
    statistics = [statistic for comparison in comparisons for statistic in comparison.statistics]
    aggregations = list(dict.fromkeys(statistic.aggregation for statistic in statistics))
    of_queries = [key for key in aggregations if key.tally.traits.per_query]
    requests = {
        comparison: _request(comparison)
        for comparison in comparisons
        if comparison.contrasts and comparison.own.aggregation.tally.traits.influence
    }

    jobs: dict[Hashable, Job] = {s: (s, partial(count_rows, s)) for s in dataset.numbers}
    jobs |= {key: _add_up(key) for key in aggregations if not key.tally.traits.per_query}
    results: dict[Any, Any] = dataset.visit(jobs)
    counted = replace(dataset, counts={subset: results[subset] for subset in dataset.numbers})

    dataset = _as_queries(counted, of_queries)
    results |= dataset.visit({key: _add_up(key) for key in of_queries})
    subsets = {comparison.subset for comparison in requests}
    dataset = dataset.regrouped({subset: subset.cluster for subset in subsets if subset.cluster})

    totals: dict[Aggregation, Totals] = {}
    moments: dict[Influence, Moments] = {}
    for kind in dict.fromkeys(type(key.tally) for key in aggregations):
        of_kind = {key: results[key] for key in aggregations if type(key.tally) is kind}
        asked = [request for request in requests.values() if request.aggregations[0] in of_kind]
        finished = kind.finish(of_kind, dataset, asked)
        totals |= finished.totals
        moments |= finished.moments

    by_row = [request for request in requests.values() if request not in moments]
    moments |= dataset.visit({request: _moments(request, totals) for request in by_row})
    return counted, {
        comparison: Measurement(
            comparison,
            counted.counts[comparison.subset],
            tuple(totals[statistic.aggregation] for statistic in comparison.statistics),
            moments[requests[comparison]] if comparison in requests else None,
        )
        for comparison in comparisons
    }


def totals_in(batch: Batch, statistics: Sequence[Statistic]) -> list[Totals]:
    """The totals of some statistics of one subset, on rows that are at hand, sliced in any way."""
    comparisons = [Comparison((statistic,)) for statistic in statistics]
    _, measurements = run_passes(Dataset.of(comparisons[0].subset, batch), comparisons)
    return [measurements[comparison].totals[0] for comparison in comparisons]


def values_in(batch: Batch, statistics: Sequence[Statistic]) -> list[Array]:
    """Likewise, their values."""
    totals = totals_in(batch, statistics)
    return [
        statistic.values(its_totals)
        for statistic, its_totals in zip(statistics, totals, strict=True)
    ]


def _add_up(aggregation: Aggregation) -> Job:
    tally, binding = aggregation
    return binding.subset, lambda batch: tally.add_up(Rows(binding, batch))


def _as_queries(dataset: Dataset, aggregations: Sequence[Aggregation]) -> Dataset:
    by_subset: dict[int, list[Aggregation]] = {}
    for aggregation in aggregations:
        by_subset.setdefault(dataset.numbers[aggregation.binding.subset], []).append(aggregation)

    def as_units(number: int, batch: Batch) -> Batch:
        return by_subset[number][0].tally.as_units(by_subset[number], batch)

    subsets = (aggregation.binding.subset for aggregation in aggregations)
    return dataset.regrouped({s: s.together for s in subsets if s.together}, as_units)


def _request(comparison: Comparison) -> Influence:
    statistics = comparison.statistics
    gradients = tuple(statistic.gradient for statistic in statistics)
    return Influence(tuple(s.aggregation for s in statistics), gradients, comparison.contrasts)


def _moments(request: Influence, totals: Mapping[Aggregation, Totals]) -> Job:
    last = request.aggregations[-1].binding
    work = [
        (key.tally, key.binding, totals[key], gradient(totals[key]))
        for key, gradient in zip(request.aggregations, request.gradients, strict=True)
    ]
    contrasts = request.contrasts

    def of_batch(batch: Batch) -> Moments:
        influences = [
            tally.influence(Rows(binding, batch), its_totals, gradient)
            for tally, binding, its_totals, gradient in work
        ]
        return Units.of(last.subset, batch).moments(contrasts, influences, last.overall)

    return last.subset, of_batch
