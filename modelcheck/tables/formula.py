"""What a condition, a derived column and a contract's breach have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from modelcheck.tables.table import Kind, Need, Table

Columns = Mapping[str, pl.Series]  # those of one part, by their names


@dataclass(frozen=True)
class Formula:
    """How a need is computed from others, in each part."""

    kind: Kind  # what the need turned out to be
    inputs: frozenset[Need]
    # From a part's columns and its height. None if the need is its one input under another name.
    compute: Callable[[Columns, int], pl.Series] | None = None


class InputFault(Exception):
    """A need that a formula rests on was not met."""

    def __init__(self, fault: str | None) -> None:
        self.fault = fault  # None if that need was optional, and the table lacks its column


def require(table: Table, need: Need) -> Need:
    """The need, if the table has met it."""
    if need not in table.kinds:
        raise InputFault(table.faults.get(need))
    return need
