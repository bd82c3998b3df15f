"""The passes that scores in order take: deal, weigh, sort and add up, and then find influence."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import add
from random import SystemRandom
from typing import Any, NamedTuple

import numpy as np

from modelcheck.arrays import Array, added
from modelcheck.parts import Parts
from modelcheck.rows import Batch
from modelcheck.tallies.base import Aggregation, Finished, Influence, Totals
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.dataset import Dataset
from modelcheck.tallies.influence import Moments, Units
from modelcheck.tallies.terms import parameters
from modelcheck.tallies.thresholds.dealing import (
    Sort,
    class_weights,
    deal,
    mostly_tied,
    range_edges,
)
from modelcheck.tallies.thresholds.sorted_range import Offsets, Slopes, SortedRange, StepTerms

ALMOST_NOTHING = 1e-9  # of the whole weight


class Place(NamedTuple):
    """The key of one range of one sort. Spark needs keys to be numbers."""

    sort: int
    range: int


# Beside the ranges travel the Units of the batches, under Place(UNITS, the batch's name).
UNITS = -1
Work = Mapping[Aggregation, tuple[Sort, StepTerms]]


def sort_and_add_up(
    work: Work, samples: Mapping[Sort, list[Array]], dataset: Dataset, requests: Sequence[Influence]
) -> Finished:
    """`samples` has a few of the scores of each sort."""
    numbers = {sort: number for number, sort in enumerate(samples)}
    steps = {key: (numbers[sort], terms) for key, (sort, terms) in work.items()}
    differentiated = {key for request in requests for key in request.aggregations}
    sent_back = {work[key][0] for r in requests if _goes_back(r) for key in r.aggregations}

    dealt = _deal(samples, {work[key][0] for key in differentiated}, sent_back, dataset)
    offsets, whole = _weigh(dealt, list(samples), dataset)
    with_cutoffs = {sort for sort, terms in steps.values() if _reads_cutoffs(terms)}

    def in_order(item: tuple[Place, list[Any]]) -> list[tuple[Place, Any]]:
        place, pieces = item
        if place.sort == UNITS:
            return [(place, pieces[0])]
        return [(place, SortedRange(pieces, offsets[place], place.sort in with_cutoffs))]

    ranges = dealt.expand(in_order).keep() if requests else dealt.expand(in_order)
    jobs = [(sort, terms, key in differentiated) for key, (sort, terms) in steps.items()]

    def look(item: tuple[Place, Any]) -> Iterator[tuple[tuple[int, int | None], Any]]:
        place, own = item
        for sort, terms, wants_slopes in jobs:
            if sort == place.sort:
                yield (terms.number, None), own.add_up(terms)
                if wants_slopes:
                    yield (terms.number, place.range), own.summed_slopes(terms)

    found = ranges.total(look, added)
    totals = {
        key: _no_steps(terms, whole[sort]) + found.pop((terms.number, None), Totals())
        for key, (sort, terms) in steps.items()
    }
    if not requests:
        return Finished(totals)
    return Finished(totals, _moments(ranges, requests, steps, totals, _slopes_below(found)))


def _goes_back(request: Influence) -> bool:
    """Whether a row's influence must meet something that only its batch has: that on another
    model or label, that of its cluster's other rows, or the number of rows that it stands for.
    """
    binding = request.aggregations[0].binding
    subset, is_paired = binding.subset, len(request.aggregations) > 1
    return bool(is_paired or len(binding.labels) > 1 or subset.cluster or subset.impute)


def _deal(
    samples: Mapping[Sort, list[Array]],
    differentiated: Collection[Sort],
    sent_back: Collection[Sort],
    dataset: Dataset,
) -> Parts[tuple[Place, list[Any]]]:
    by_subset: dict[int, list[tuple[int, Sort, Array, bool, bool]]] = {}
    for number, (sort, pieces) in enumerate(samples.items()):
        scores = np.concatenate(pieces)
        merge = sort not in differentiated and mostly_tied(scores)
        how = number, sort, range_edges(scores), merge, sort in sent_back
        by_subset.setdefault(dataset.numbers[sort.binding.subset], []).append(how)

    def split(item: tuple[int, Batch]) -> Iterator[tuple[Place, Any]]:
        sorts, batch = by_subset[item[0]], item[1]
        name = SystemRandom().getrandbits(62)  # it tells batches apart, and affects no result
        for number, sort, edges, merge, goes_back in sorts:
            rows = Rows(sort.binding, batch, order_only=sort.order_only)
            for which, piece in deal(sort, rows, edges, merge, name if goes_back else None):
                yield Place(number, which), piece
        if any(goes_back for *_, goes_back in sorts):
            yield Place(UNITS, name), Units.of(sort.binding.subset, batch)

    return dataset.batches(sort.binding.subset for sort in samples).regroup(split)


def _weigh(
    dealt: Parts[tuple[Place, list[Any]]], sorts: Sequence[Sort], dataset: Dataset
) -> tuple[dict[Place, Offsets], list[Array]]:
    """The offsets of each range, and for each sort the whole weight of each group's classes."""
    weights = dealt.total(
        lambda item: [] if item[0].sort == UNITS else [(item[0], class_weights(item[1]))], add
    )
    offsets: dict[Place, Offsets] = {}
    whole = []
    for number, (binding, *_) in enumerate(sorts):
        counts = dataset.counts[binding.subset]
        fractional = np.zeros(len(counts.rows)) if counts.fractional is None else counts.fractional
        if binding.overall:
            fractional = fractional.reshape(dataset.blocks, -1).sum(axis=1)
        fractional = np.repeat(fractional, 1 if binding.micro else len(binding.labels) or 1)
        places = sorted(place for place in weights if place.sort == number)
        with np.errstate(over="ignore"):
            above = np.cumsum([np.zeros((len(fractional), 2)), *map(weights.get, places)], axis=0)
        whole.append(above[-1])
        unit = np.where(fractional, ALMOST_NOTHING * above[-1][:, 1], 1)
        offsets |= {place: Offsets(above[n], above[-1], unit) for n, place in enumerate(places)}
    return offsets, whole


def _slopes_below(slopes: Mapping[Any, Slopes]) -> dict[tuple[int, int], Slopes]:
    """For each aggregation's number and each range, the summed slopes of the ranges below it."""
    below = {}
    for _, keys in groupby(sorted(slopes, reverse=True), key=lambda key: key[0]):
        running: Slopes = {}
        for key in keys:
            below[key], running = running, added(running, slopes[key])
    return below


def _moments(
    ranges: Parts[tuple[Place, Any]],
    requests: Sequence[Influence],
    steps: Mapping[Aggregation, tuple[int, StepTerms]],
    totals: Mapping[Aggregation, Totals],
    below: Mapping[tuple[int, int], Slopes],
) -> dict[Influence, Moments]:
    jobs = [
        (number, side, *steps[key], gradient(totals[key]), _goes_back(request))
        for number, request in enumerate(requests)
        for side, (key, gradient) in enumerate(zip(*request[:2], strict=True))
    ]
    designs = [
        (request.contrasts, len(request.aggregations), request.aggregations[-1].binding.overall)
        for request in requests
    ]

    def influences(item: tuple[Place, Any]) -> Iterator[tuple[Place, Any]]:
        """Influence goes to its batch's Units, or else becomes moments here."""
        place, own = item
        if place.sort == UNITS:
            yield place, own
        for request, side, sort, terms, gradient, goes_back in jobs:
            if sort != place.sort:
                continue
            influence = own.influence(terms, gradient, below[terms.number, place.range])
            if goes_back:
                for batch, rows, values in own.by_batch(influence):
                    yield Place(UNITS, batch), (request, side, rows, values)
            else:
                moments = own.units.moments(designs[request][0], [influence])
                yield Place(request, place.range), moments

    def summed(item: tuple[Place, list[Any]]) -> Iterator[tuple[int, Moments]]:
        place, arrivals = item
        if place.sort != UNITS:
            yield place.sort, arrivals[0]
            return
        units = next(arrival for arrival in arrivals if isinstance(arrival, Units))
        by_request: dict[int, Array] = {}
        for request, side, rows, values in (other for other in arrivals if other is not units):
            if request not in by_request:
                by_request[request] = np.zeros((designs[request][1], units.rows.rows))
            np.add.at(by_request[request][side], rows, values)
        for request, influence in by_request.items():
            contrasts, _, overall = designs[request]
            yield request, units.moments(contrasts, list(influence), overall)

    found = ranges.regroup(influences).total(summed, add)
    return {request: found.get(number, Moments()) for number, request in enumerate(requests)}


def _reads_cutoffs(own: StepTerms) -> bool:
    return bool(own.largest) or "cutoff" in parameters(*own.terms.values())


def _no_steps(own: StepTerms, whole: Array) -> Totals:
    """The totals before any step is added."""
    sums = {name: np.zeros(len(whole)) for name in own.terms}
    largest = {name: np.full(len(whole), -np.inf + 0j) for name in own.largest}
    return Totals(sums | {"negatives": whole[:, 0], "positives": whole[:, 1]}, largest)
