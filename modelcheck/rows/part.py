"""One part of a table, with its key columns as small integers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from modelcheck.arrays import ODD, Array, Groups, dense, narrow, one_row_of_each
from modelcheck.tables.cells.lists import items_of
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.table import Need

T = TypeVar("T")


class Factor(NamedTuple):
    """Labels and slices are settled on the few distinct values, never row by row."""

    codes: Array
    texts: pl.Series  # by code; two codes may be spelt alike

    def among(self, rows: Array | None) -> pl.Series:
        """The texts that occur in the chosen rows."""
        if rows is None:
            return self.texts
        return self.texts.filter(np.bincount(self.codes[rows], minlength=len(self.texts)) > 0)


@dataclass
class Part:
    """The rows of one part, and what has been derived from them and is worth keeping."""

    frame: pl.DataFrame
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def __getitem__(self, need: Need) -> pl.Series:
        return self.frame.get_column(need.column)

    def flag(self, name: str) -> Array | None:
        """One of a join's flags, if the part has it."""
        return self.frame.get_column(name).to_numpy() if name in self.frame else None

    def numbers(self, need: Need, position: int | None = None) -> Array:
        """Floats as they are stored, and NaN for none. A time is microseconds since 1970.

        Of a matrix, they are those of the column at `position`.
        """
        values = (self[need] if position is None else self[need].arr.get(position)).to_numpy()
        if values.dtype.kind == "M":
            return np.where(np.isnat(values), np.nan, values.view(np.int64))
        return values if values.dtype.kind == "f" else values.astype(float)

    def factor(self, need: Need) -> Factor:
        """That of a column, or of the items of a column of lists."""
        column = self[need]
        return self.once(
            need, lambda: factorise(items_of(column) if need.kind == "list" else column)
        )

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep something that is small and that every pass needs."""
        if key not in self._kept:
            self._kept[key] = compute()
        kept: T = self._kept[key]
        return kept


def factorise(column: pl.Series) -> Factor:
    """A small code for each row, and the text of each code."""
    groups = numbered(_integers(column))
    rows = one_row_of_each(groups)
    if column.dtype.is_integer() and 0 < len(rows) <= 2 and not column.has_nulls():
        texts = pl.Series([str(column.item(int(row))) for row in rows])  # faster than a query
    else:
        texts = as_text(column.gather(rows))
    return Factor(narrow(groups.indices, groups.size), texts)


def numbered(keys: Array) -> Groups:
    """`dense`, with a short cut for the commonest column: one of two adjacent values."""
    if len(keys) and (span := int(keys.max()) - int(low := keys.min())) < 2:
        return Groups(span + 1, len(keys), (keys != low).view(np.uint8))
    return dense(keys)


def fingerprints(column: pl.Series) -> Array:
    """64 well-mixed bits a row, which are equal for values of this column that are spelt alike.

    Different numbers never share their bits. Two different texts do so once in 2**64 times.
    """
    if column.dtype.is_float():
        return np.asarray((column.to_numpy().astype(float) + 0.0).view(np.uint64) * ODD)
    if column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128):
        whole = (column.fill_null(0) if column.has_nulls() else column).to_numpy()
        return np.asarray(np.multiply(whole, ODD, dtype=np.uint64, casting="unsafe"))
    if column.head(256).n_unique() > 250:  # to number values that hardly repeat would gain nothing
        return as_text(column).hash().to_numpy()
    codes, texts = factorise(column)
    return texts.hash().to_numpy().take(codes)


def paired(first: Array, second: Array) -> Array:
    """The fingerprint of each pair, from a fingerprint and any other 64 bits."""
    return np.asarray((first ^ (first >> np.uint64(29))) * ODD + second)


def _integers(column: pl.Series) -> Array:
    """Integers that are equal just where the values are, and close together if that is cheap."""
    if column.dtype in (pl.Int64, pl.Int32, pl.Int16, pl.Int8) and not column.has_nulls():
        return column.to_numpy()
    if column.dtype == pl.String and len(column) > 4096:
        first, *others = column.head(256).unique()
        if len(others) == 1:  # most likely two classes, and comparing is faster than hashing
            second = column.eq_missing(others[0])
            if (second | column.eq_missing(first)).all():
                return np.asarray(second.to_numpy()).view(np.uint8)
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical(pl.Categories.random()))
    values = column.to_physical()
    if values.dtype == pl.Null:
        return values.hash().to_numpy()
    whole = values.cast(pl.Int32, strict=False)
    exact = not values.dtype.is_float() or values.eq_missing(whole).all()
    if not exact or whole.null_count() > values.null_count():
        return values.hash().to_numpy()
    if whole.has_nulls():
        lowest: Any = whole.min()
        whole = whole.cast(pl.Int64).fill_null((lowest or 0) - 1)
    return whole.to_numpy()
