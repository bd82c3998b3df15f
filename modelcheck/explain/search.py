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
UNEVEN = 12  # times the usual variance, beyond which a slice is held to its own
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


class Shares(NamedTuple):
    """What is added up over a slice. There is an entry for each unit, or for each slice."""

    harm: Array  # weighted, and beyond the usual: that of all units adds up to 0
    squares: Array  # of the harm; they add up to 1
    size: Array  # squares of the weights; they add up to 1 too


@dataclass(frozen=True)
class Search:
    columns: Sequence[Binned]
    units: Shares

    def best(self, most: int) -> list[Terms]:
        merits = dict(self._extended((), number) for number in range(len(self.columns)))
        alone = _ranked(merits)
        leading = [terms[0].column for terms in alone]
        crossed = dict(self._crossed(*pair) for pair in combinations(leading[:MOST_CROSSED], 2))
        merits.update(map(self._refined, _ranked(crossed)[:REFINED]))
        for terms in alone[:2]:  # a value too rare for the coarse bins may be half of a slice
            merits.update(self._extended(terms, n) for n in leading if n != terms[0].column)
        return [terms for terms in _ranked(merits)[:most] if merits[terms] > -np.inf]

    def _refined(self, terms: Terms) -> tuple[Terms, float]:
        for moved in [term.column for term in terms] * 2:
            terms, merit = self._extended(tuple(t for t in terms if t.column != moved), moved)
        return terms, merit

    def _extended(self, held: Terms, number: int) -> tuple[Terms, float]:
        """The best term of a column, among the rows of those that are held."""
        column = self.columns[number]
        options = _options(column)
        rows = np.flatnonzero(inside(self.columns, held)) if held else slice(None)
        codes = column.codes[rows].astype(np.intp)
        sums = Shares(*(options.sums(np.bincount(codes, x[rows], column.size)) for x in self.units))
        bounds, cost = options.bounds, options.cost
        for term in held:
            theirs = _options(self.columns[term.column])
            which = ((theirs.first == term.first) & (theirs.last == term.last)).argmax()
            bounds, cost = bounds + theirs.bounds[which], cost + theirs.cost[which]
        merits = self._merits(sums, bounds, cost)
        best = merits.argmax()
        term = Term(number, int(options.first[best]), int(options.last[best]))
        return tuple(sorted((*held, term))), float(merits[best])

    def _crossed(self, one: int, other: int) -> tuple[Terms, float]:
        """The best slice of two columns' coarse bins."""
        left, top = self.columns[one].coarse, self.columns[other].coarse
        down, across = _options(left), _options(top)
        cells = (left.codes * np.uint16(top.size) + top.codes).astype(np.intp)
        grids = (np.bincount(cells, x, left.size * top.size) for x in self.units)
        sums = Shares(*(down.sums(across.sums(g.reshape(left.size, -1).T).T) for g in grids))
        merits = self._merits(
            sums, down.bounds[:, None] + across.bounds, down.cost[:, None] + across.cost
        )
        row, column = divmod(int(merits.argmax()), merits.shape[1])
        return (self._fine(one, row), self._fine(other, column)), float(merits[row, column])

    def _fine(self, number: int, option: int) -> Term:
        """One of a column's coarse terms, in its fine codes."""
        column = self.columns[number]
        coarse, options = column.coarse, _options(column.coarse)
        first, last = options.first[option], options.last[option]
        if first == coarse.missing:
            return Term(number, column.missing, column.missing)
        return Term(number, int(coarse.marks[first][0]), int(coarse.marks[last][1]))

    def _merits(self, sums: Shares, bounds: Array, cost: Array) -> Array:
        """The square of the standard errors by which a slice stands out, less its complexity."""
        harm, squares, size = sums
        # As if all units were alike, which places edges best, unless a few outliers are the slice.
        variance = np.maximum(size * (1 - size), (squares * (1 - 2 * size) + size**2) / UNEVEN)
        fits = (size >= FEWEST_UNITS / len(self.units.size)) & (size <= LARGEST_SHARE)
        with np.errstate(all="ignore"):
            return np.where(fits & (harm > 0), harm**2 / variance * THRIFT**bounds - cost, -np.inf)


def _ranked(merits: dict[Terms, float]) -> list[Terms]:
    return sorted(merits, key=merits.__getitem__, reverse=True)


def _options(column: Binned) -> Options:
    return _options_of(len(column.marks), column.ordered, column.kind == "value")


@cache
def _options_of(bins: int, ordered: bool, by_value: bool) -> Options:
    first, last = np.triu_indices(bins) if ordered else (np.arange(bins), np.arange(bins))
    first, last = np.append(first, bins + 1), np.append(last, bins + 1)  # the missing
    two_sided = ordered & (first > 0) & (last < bins - 1) & ~(by_value & (first == last))
    bounds = 1 + two_sided
    rivals = min(bins + 1, 10) if ordered else bins + 1  # ranges overlap, so few are independent
    return Options(first, last, bounds, 2 * log(rivals) * bounds)
