"""What a condition, a derived column and a contract's breach have in common."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from modelcheck.tables.table import Kind, Need, Table


class Columns:
    """The columns of one part, by name, while the computed ones are added to them."""

    def __init__(self, part: pl.DataFrame) -> None:
        self.named = {column.name: column for column in part}
        self.height = part.height
        self._distinct: dict[Need, pl.Series | None] = {}

    def __getitem__(self, need: Need) -> pl.Series:
        return self.named[need.column]

    def distinct(self, need: Need) -> pl.Series | None:
        """A column's values, found once for all who ask. None if too few repeat to save work."""
        if need not in self._distinct:
            repeats = (first := self[need].head(2048)).n_unique() < 0.98 * len(first)
            # In order, polars finds them on this thread alone, which is much less work.
            values = self[need].unique(maintain_order=True).drop_nulls() if repeats else None
            self._distinct[need] = values
        return self._distinct[need]


@dataclass(frozen=True)
class Formula:
    """How a need is computed from others, in each part."""

    kind: Kind  # what the need turned out to be
    inputs: frozenset[Need]
    compute: Callable[[Columns], pl.Series] | None = None  # None for a copy of its one input


class InputFault(Exception):
    """A need that a formula rests on was not met."""

    def __init__(self, fault: str | None) -> None:
        self.fault = fault  # None if that need was optional, and the table lacks its column


def require(table: Table, need: Need) -> Need:
    """The need, if the table has met it."""
    if need not in table.kinds:
        raise InputFault(table.faults.get(need))
    return need
