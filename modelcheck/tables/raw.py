"""A table before its cells are typed: what a source has to supply."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from modelcheck.parts import Parts

EMPTY_ROW = "empty row"  # a flag that a part may carry: every cell of the row is empty


@dataclass(frozen=True)
class Selection:
    """The columns to read, by their names in the header. The rest are hints for speed."""

    columns: tuple[str, ...]
    numbers: frozenset[str] = frozenset()  # read as nothing but numbers
    span: tuple[str, datetime, datetime] | None = None  # other times may be left out, nulls not
    streamed: bool = False  # the table is too large to keep, so read a little at a time

    @property
    def names(self) -> list[str]:
        """What each column is called in a part: no header is a pattern to polars this way."""
        return [raw_name(column) for column in self.columns]


def raw_name(column: str) -> str:
    return f"raw:{column}"


def numbered_row(index: int) -> str:
    return f"row {index + 1:,}"


@dataclass(frozen=True)
class Raw:
    """A source that is open. Its parts hold `Selection.names`, in any type, not always the same."""

    name: str  # safe to show
    header: tuple[str, ...]
    read: Callable[[Selection], Parts[pl.DataFrame]]
    rows: int | None = None  # if it is known; a source that uses `Selection.span` must know,
    count: Callable[[], int] | None = None  # or else count when it is asked to
    decimal: str | None = None  # the decimal mark, if it was stated
    separator: str | None = None  # of delimited text
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = numbered_row  # where the row with this index is, for a message
