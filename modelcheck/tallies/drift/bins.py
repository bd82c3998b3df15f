"""A column's histogram against the reference's, slice by slice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, one_row_of_each
from modelcheck.rows import factorise, numbered
from modelcheck.tallies.base import Aggregation, Finished, Influence, Notes, Tally, Totals, Traits
from modelcheck.tallies.binding import Binding, Rows
from modelcheck.tallies.dataset import Dataset
from modelcheck.tallies.drift.pooling import MOST_CODES, pooled
from modelcheck.tallies.reference import Reference
from modelcheck.tallies.terms import Term

NO_VALUE = 255  # the bin of missing numbers


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins that the reference sets. Text has one for each value, and needs no edges."""

    reference: Reference
    # For each of the reference's slices, where each bin but the first begins; infinity fills the
    # rest. A bin that holds just one value ends at the very next float.
    edges: Array
    is_past: Array  # whether an edge is such a next float

    def counts(self, slices: Groups, values: Array | pl.Series, partner: Any) -> pl.DataFrame:
        """The rows in each slice and bin. `partner` picks the edges of each of these slices."""
        if isinstance(values, pl.Series):
            bins, names = factorise(values)
        else:
            bins, names = np.zeros(len(values), np.uint8), pl.Series(np.arange(NO_VALUE + 1))
            for edge in self.edges[partner].T:
                bins += (values >= slices.each(edge)).view(np.uint8)
            bins[np.isnan(values)] = NO_VALUE
        cells = slices.within(bins, len(names)).indices
        if slices.size * len(names) <= max(len(cells), 1 << 16):
            rows = np.bincount(cells)
            cell, rows = np.flatnonzero(rows), rows[rows > 0]
        else:
            filled = numbered(cells)
            cell = cells[one_row_of_each(filled)].astype(np.intp)
            rows = filled.sum().astype(np.intp)
        slice_, bin_ = np.divmod(cell, len(names))
        return pl.DataFrame({"slice": slice_, "bin": names.gather(bin_), "rows": rows})

    def name(self, number: int, bin: int) -> str:
        """A bin of numbers or times in one slice, in words."""
        if bin == NO_VALUE:
            return "no value"
        own = self.reference.partner[number]
        edges = np.where(self.is_past[own], np.nextafter(self.edges[own], -np.inf), self.edges[own])
        distinct = set(edges.tolist())
        digits = next(
            (n for n in range(4, 17) if len({f"{e:.{n}g}" for e in distinct}) == len(distinct)), 17
        )
        low, high = (self._spelt(e, digits) for e in [-np.inf, *edges, np.inf][bin : bin + 2])
        if low and high:
            start = "above" if self.is_past[own, bin - 1] else "from"
            return low if low == high else f"{start} {low} up to {high}"
        return f"above {low}" if low else f"below {high}" if high else "any value"

    def _spelt(self, edge: float, digits: int) -> str:
        if np.isinf(edge):
            return ""
        is_time = self.reference.of_times
        return str(np.datetime64(int(edge), "us"))[:16] if is_time else f"{edge + 0.0:.{digits}g}"


@dataclass(frozen=True)
class Histograms:
    """The rows in each slice and bin, of the table and of the reference."""

    bins: Bins
    current: pl.DataFrame

    @cached_property
    def reference(self) -> pl.DataFrame:
        rows = self.bins.reference
        return self.bins.counts(rows.slices, rows.values, slice(None))

    @cached_property
    def shares(self) -> pl.DataFrame:
        """The columns slice, bin, current and reference, in the order of the first two."""
        own, theirs = (
            counts.group_by("slice", "bin").agg(pl.col("rows").sum().cast(float).alias(name))
            for name, counts in (("current", self.current), ("reference", self.reference))
        )
        used = own["slice"].unique().to_numpy()
        pairs = pl.DataFrame({"slice": used, "partner": self.bins.reference.partner[used]})
        theirs = pairs.join(theirs.rename({"slice": "partner"}), "partner").drop("partner")
        rows = pl.col("current", "reference")
        both = own.join(theirs, ["slice", "bin"], "full", nulls_equal=True, coalesce=True)
        both = both.with_columns(rows.fill_null(0)).sort("slice", "bin")
        if both["bin"].dtype == pl.String:
            both = pooled(both)
        return both.with_columns((rows / rows.sum().over("slice")).fill_nan(0))

    def moved_most(self, number: int) -> str:
        """The three bins of one slice whose shares changed most."""
        start, end = self._slices.searchsorted([number, number + 1])
        bins = self.shares[int(start) : int(end)].rows()
        most = sorted(bins, key=lambda row: -abs(row[2] - row[3]))[:3]
        return "moved most: " + "; ".join(
            f"{bin if isinstance(bin, str) else self.bins.name(number, bin)}, "
            f"{was:.1%} to {now:.1%}"
            for _, bin, now, was in most
        )

    @cached_property
    def _slices(self) -> Array:
        return self.shares["slice"].to_numpy()


@dataclass(frozen=True)
class BinShares(Tally):
    """`total`, the sum of a term over the bins of the input `column`.

    The term gets each bin's share of the `current` rows and of the `reference`'s.
    """

    term: Term

    def declare(self) -> Traits:
        return Traits()

    def fit(self, reference: Reference) -> Bins:
        distributions = [] if isinstance(reference.values, pl.Series) else reference.distributions
        known = {n: found.values for n, found in enumerate(distributions) if found}
        codes = _codes(list(known.values()))
        edges = np.full((reference.slices.size + 1, 2 * MOST_CODES), np.inf)
        is_past = np.zeros(edges.shape, bool)
        for number, rising in known.items():
            starts, alone = _deciles(rising) if codes is None else (codes, codes)
            own = np.unique([*starts, *np.nextafter(alone, np.inf)])
            edges[number, : len(own)], is_past[number, : len(own)] = own, ~np.isin(own, starts)
        used = int(np.isfinite(edges).sum(axis=1).max())
        return Bins(reference, edges[:, :used], is_past[:, :used])

    def add_up(self, rows: Rows) -> list[pl.DataFrame]:
        bins = rows.binding.fitted
        return [bins.counts(rows.groups, rows("column"), bins.reference.partner)]

    @classmethod
    def finish(
        cls, found: Mapping[Aggregation, Any], dataset: Dataset, requests: Sequence[Influence]
    ) -> Finished:
        totals = {}
        for (tally, binding), counts in found.items():
            assert isinstance(tally, BinShares)
            histograms = Histograms(binding.fitted, pl.concat(counts))
            slices, _, current, reference = histograms.shares
            groups = Groups(len(binding.fitted.reference.partner), len(slices), slices.to_numpy())
            with np.errstate(all="ignore"):
                total = groups.sum(tally.term(current.to_numpy(), reference.to_numpy()))
            total[groups.sum(reference.to_numpy()) == 0] = np.nan
            totals[Aggregation(tally, binding)] = Totals({"total": total}, details=histograms)
        return Finished(totals)

    def notes(self, binding: Binding, totals: Totals) -> Notes:
        return lambda number, missed: totals.details.moved_most(number) if missed else None


def _codes(slices: Sequence[Array]) -> Array | None:
    """The distinct numbers, if they are so few that they are codes. Each slice's are sorted."""
    codes = np.zeros(0)
    for stride in (1021, 1):  # a few values show most columns to have too many
        for rising in slices:
            if len(codes := np.union1d(codes, rising[::stride])) > MOST_CODES:
                return None
    return codes


def _deciles(rising: Array) -> tuple[Array, Array]:
    """Where bins start, and the values after which a bin ends: the largest, and any that fills a
    decile. Without a bin for such a value, a column of mostly zeros could show no shift.
    """
    places = np.arange(11) * (len(rising) - 1) / 10
    low, high = rising[np.floor(places).astype(int)], rising[np.ceil(places).astype(int)]
    edges = low + (high / 2 - low / 2) * (places % 1) * 2  # halves cannot overflow
    return edges[:-1], np.append(edges[1:][edges[1:] == edges[:-1]], edges[-1])
