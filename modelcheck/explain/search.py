"""The slices in which harm stands out most, found from histograms.

Every value and range of each column is tried, and every two columns are crossed on coarse bins.
The best crossings then have their edges moved, one column at a time, on the fine bins.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array
from modelcheck.explain.bins import Binned

MOST_CROSSED = 40  # columns: those that stand out most on their own
REFINED = 6
FEWEST_UNITS = 5
LARGEST_SHARE = 0.9
THRIFT = 0.93  # what a slice keeps of its merit for each bound that it takes to write


class Term(NamedTuple):
    """The rows whose code in one column lies between two codes, both included."""

    column: int
    first: int
    last: int


Terms = tuple[Term, ...]


class Options(NamedTuple):
    """The terms that a column offers."""

    first: Array
    last: Array
    bounds: Array
    cost: Array  # the more there are of a kind, the more the best of them owes to chance

    def sums(self, histogram: Array) -> Array:
        """From an entry for each code to one for each term, along the first axis."""
        running = np.zeros((len(histogram) + 1, *histogram.shape[1:]))
        np.cumsum(histogram, axis=0, out=running[1:])
        return np.asarray(running[self.last + 1] - running[self.first])


def inside(columns: Sequence[Binned], terms: Terms) -> Array:
    masks = [(columns[n].codes >= first) & (columns[n].codes <= last) for n, first, last in terms]
    return np.asarray(np.logical_and.reduce(masks))


@dataclass(frozen=True)
class Search:
    columns: Sequence[Binned]
    harm: Array  # weighted; it adds up to 0, and its squares to 1
    mass: Array  # each unit's share of the variance, if harm is spread evenly

    def best(self, most: int) -> list[Terms]:
        merits = dict(self._extended((), number) for number in range(len(self.columns)))
        leading = [
            terms[0].column for terms in sorted(merits, key=merits.__getitem__, reverse=True)
        ]
        crossed = dict(self._crossed(*pair) for pair in combinations(leading[:MOST_CROSSED], 2))
        for terms in sorted(crossed, key=crossed.__getitem__, reverse=True)[:REFINED]:
            merits.update([self._refined(terms)])
        for number in leading[:2]:  # a value too rare for the coarse bins may be half of a slice
            alone = self._extended((), number)[0]
            merits.update(self._extended(alone, other) for other in leading if other != number)
        ranked = sorted(merits, key=merits.__getitem__, reverse=True)
        return [terms for terms in ranked if merits[terms] > -np.inf][:most]

    def _refined(self, terms: Terms) -> tuple[Terms, float]:
        columns = [term.column for term in terms]
        for moved in columns * 2:
            terms, merit = self._extended(tuple(t for t in terms if t.column != moved), moved)
        return terms, merit

    def _extended(self, held: Terms, number: int) -> tuple[Terms, float]:
        """The best term of a column, among the rows of those that are held."""
        column = self.columns[number]
        options, rows = (
            _options(column),
            np.flatnonzero(inside(self.columns, held)) if held else slice(None),
        )
        codes = column.codes[rows].astype(np.intp)
        sums = [
            options.sums(np.bincount(codes, x[rows], column.size)) for x in (self.harm, self.mass)
        ]
        bounds, cost = options.bounds, options.cost
        for term in held:
            theirs = _options(self.columns[term.column])
            which = ((theirs.first == term.first) & (theirs.last == term.last)).argmax()
            bounds, cost = bounds + theirs.bounds[which], cost + theirs.cost[which]
        merits = self._merits(sums[0], sums[1], THRIFT**bounds, cost)
        best = merits.argmax()
        term = Term(number, int(options.first[best]), int(options.last[best]))
        return tuple(sorted((*held, term))), float(merits[best])

    def _crossed(self, *pair: int) -> tuple[Terms, float]:
        one, other = coarse = [self.columns[number].coarse for number in pair]
        down, across = _options(one), _options(other)
        cells = (one.codes * np.uint16(other.size) + other.codes).astype(np.intp)
        harm, mass = (
            across.sums(
                down.sums(np.bincount(cells, x, one.size * other.size).reshape(one.size, -1)).T
            )
            for x in (self.harm, self.mass)
        )
        kept = np.outer(THRIFT**across.bounds, THRIFT**down.bounds)
        merits = self._merits(harm, mass, kept, across.cost[:, None] + down.cost)
        place = np.unravel_index(merits.argmax(), merits.shape)
        terms = []
        for number, column, options, at in zip(
            pair, coarse, (down, across), place[::-1], strict=True
        ):
            if options.first[at] == column.missing:
                terms.append(Term(number, *[self.columns[number].missing] * 2))
            else:
                first, last = column.marks[options.first[at]][0], column.marks[options.last[at]][1]
                terms.append(Term(number, int(first), int(last)))
        return tuple(terms), float(merits[place])

    def _merits(self, harm: Array, mass: Array, kept: Array, cost: Array) -> Array:
        """The square of how many standard errors a slice stands out by, less its complexity."""
        allowed = (harm > 0) & (mass >= FEWEST_UNITS / len(self.harm)) & (mass <= LARGEST_SHARE)
        with np.errstate(all="ignore"):
            return np.where(allowed, harm**2 / (mass * (1 - mass)) * kept - cost, -np.inf)


def _options(column: Binned) -> Options:
    return _options_of(len(column.marks), column.ordered, column.kind == "value")


@cache
def _options_of(bins: int, ordered: bool, by_value: bool) -> Options:
    first, last = np.triu_indices(bins) if ordered else (np.arange(bins), np.arange(bins))
    first, last = np.append(first, bins + 1), np.append(last, bins + 1)  # the missing
    two_sided = ordered & (first > 0) & (last < bins - 1) & ~(by_value & (first == last))
    bounds = 1 + two_sided
    return Options(
        first, last, bounds, bounds * 2 * log(min(bins + 1, 10) if ordered else bins + 1)
    )
