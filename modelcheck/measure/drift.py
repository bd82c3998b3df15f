"""A column against the same column of the reference table, slice by slice."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, partition
from modelcheck.measure.part import examples, factorise, numbered
from modelcheck.measure.study import Totals
from modelcheck.metrics.drift import Distribution
from modelcheck.metrics.tallies import Shares

NO_VALUE = 255  # the bin of missing numbers
CUTS = 22  # at most: two for each of the eleven edges


@dataclass(frozen=True)
class Reference:
    slices: Groups
    values: Array | pl.Series  # numbers, with NaN for none, or else keys
    partner: Array  # for each current slice, the reference's slice, or -1
    of_times: bool = False

    @cached_property
    def distributions(self) -> list[Distribution | None]:
        """For each of the reference's slices, and then None for a slice that it lacks."""
        found: list[Distribution | None] = [None] * (self.slices.size + 1)
        whole = self.slices.codes is None
        for number, rows in [(0, slice(None))] if whole else partition(self.slices):
            values = np.sort(np.asarray(self.values)[rows])
            values = values[: values.searchsorted(np.nan)]
            found[number] = Distribution(values) if len(values) else None
        return found

    @cached_property
    def cuts(self) -> Array:
        """Where each slice's bins begin, but for the first; infinity fills the rest."""
        cuts = np.full((self.slices.size + 1, CUTS), np.inf)
        of_numbers = not isinstance(self.values, pl.Series)
        for number, distribution in enumerate(self.distributions if of_numbers else ()):
            if distribution:
                own = _decile_cuts(distribution.values)
                cuts[number, : len(own)] = own
        return cuts[:, : int(np.isfinite(cuts).sum(axis=1).max())]


def bin_counts(slices: Groups, values: Array | pl.Series, cuts: Array) -> pl.DataFrame:
    """The rows in each slice and bin. Text is binned by value, and numbers at the slice's cuts."""
    if isinstance(values, pl.Series):
        bins, names = factorise(values)
    else:
        bins, names = np.zeros(len(values), np.uint8), pl.Series(np.arange(NO_VALUE + 1))
        for cut in cuts.T:
            bins += (values >= slices.each(cut)).view(np.uint8)
        bins[np.isnan(values)] = NO_VALUE
    cells = slices.within(bins, len(names)).indices
    if slices.size * len(names) <= max(len(cells), 1 << 16):
        rows = np.bincount(cells)
        cell, rows = np.flatnonzero(rows), rows[rows > 0]
    else:
        filled = numbered(cells)
        cell, rows = cells[examples(filled)].astype(np.intp), filled.sum().astype(np.intp)
    slice_, bin_ = np.divmod(cell, len(names))
    return pl.DataFrame({"slice": slice_, "bin": names.gather(bin_), "rows": rows})


@dataclass(frozen=True)
class Comparison:
    """Each bin's share of the current rows and of the reference's, in each current slice."""

    reference: Reference
    current: pl.DataFrame  # from `bin_counts`

    @cached_property
    def shares(self) -> pl.DataFrame:
        reference = self.reference
        theirs = _shares(
            bin_counts(reference.slices, reference.values, reference.cuts), "reference"
        )
        mine = _shares(self.current, "current")
        used = mine["slice"].unique().to_numpy()
        pairs = pl.DataFrame({"slice": used, "partner": reference.partner[used]})
        theirs = pairs.join(theirs.rename({"slice": "partner"}), "partner").drop("partner")
        both = mine.join(theirs, ["slice", "bin"], "full", nulls_equal=True, coalesce=True)
        return both.with_columns(pl.col("current", "reference").fill_null(0)).sort("slice", "bin")

    def add_up(self, tally: Shares) -> Totals:
        slices, current, reference = (
            self.shares[name].to_numpy() for name in ("slice", "current", "reference")
        )
        groups = Groups(len(self.reference.partner), len(slices), slices)
        with np.errstate(all="ignore"):
            total = groups.sum(tally.term(current, reference))
        sums: dict[Hashable, Array] = {"total": np.where(groups.sum(reference) > 0, total, np.nan)}
        return Totals(sums)

    def moved(self, number: int) -> str:
        """The bins of one slice whose shares changed most."""
        start, end = self._slices.searchsorted([number, number + 1])
        bins = self.shares[int(start) : int(end)].rows()
        most = sorted(bins, key=lambda row: -abs(row[2] - row[3]))[:3]
        return "moved most: " + "; ".join(
            f"{self._name(number, bin)}, {was:.1%} to {now:.1%}" for _, bin, now, was in most
        )

    @cached_property
    def _slices(self) -> Array:
        return self.shares["slice"].to_numpy()

    def _name(self, number: int, bin: str | int | None) -> str:
        if bin is None or bin == NO_VALUE:
            return "no value"
        if isinstance(bin, str):
            return repr(bin[:60])
        cuts = [-np.inf, *self.reference.cuts[self.reference.partner[number]], np.inf]
        low, high = (
            ""
            if np.isinf(cut)
            else str(np.datetime64(int(cut), "us"))[:16]
            if self.reference.of_times
            else f"{cut:.4g}"
            for cut in cuts[bin : bin + 2]
        )
        if low and high:
            return low if low == high else f"from {low} up to {high}"
        return f"above {low}" if low else f"below {high}" if high else "any value"


def _shares(counts: pl.DataFrame, name: str) -> pl.DataFrame:
    rows = counts.group_by("slice", "bin").agg(pl.col("rows").sum())
    return rows.select(
        "slice", "bin", (pl.col("rows") / pl.col("rows").sum().over("slice")).alias(name)
    )


def _decile_cuts(rising: Array) -> Array:
    """A value that fills a decile gets its own bin, or a column of mostly zeros would have one."""
    places = np.arange(11) * (len(rising) - 1) / 10
    low, high = rising[np.floor(places).astype(int)], rising[np.ceil(places).astype(int)]
    edges = low + (high / 2 - low / 2) * (places % 1) * 2  # halves cannot overflow
    closed = [*edges[1:][edges[1:] == edges[:-1]], edges[-1]]
    return np.unique([*edges[:-1], *np.nextafter(closed, np.inf)])
