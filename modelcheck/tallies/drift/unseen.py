"""The rows whose value the reference lacks."""

from dataclasses import dataclass

import polars as pl

from modelcheck.arrays import Array
from modelcheck.lazy import lazy
from modelcheck.tables.cells.text import as_text, as_text_by_value
from modelcheck.tallies.base import Tally, Totals, Traits
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.reference import Reference


@dataclass(frozen=True, eq=False)
class _Seen:
    values: pl.Series  # distinct, and as the reference stores them

    @lazy
    def texts(self) -> pl.Series:
        return as_text(self.values)


@dataclass(frozen=True)
class Unseen(Tally):
    """`unseen`, the rows whose `column` is in no slice of the reference, and `weight`, all rows."""

    def declare(self) -> Traits:
        return Traits(pools_reference=True)

    def fit(self, reference: Reference) -> _Seen:
        return _Seen(reference.values.unique())

    def add_up(self, rows: Rows) -> Totals:
        return Totals({"unseen": rows.groups.sum(self.blame(rows)), "weight": rows.groups.sum()})

    def blame(self, rows: Rows) -> Array:
        column: pl.Series = rows("column")
        seen: _Seen = rows.binding.fitted
        if column.dtype.is_integer() and column.dtype == seen.values.dtype:
            return (~column.is_in(seen.values.implode())).to_numpy()
        return (~as_text_by_value(column).is_in(seen.texts.implode())).to_numpy()
