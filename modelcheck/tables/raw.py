"""A table before its cells are typed: what a source has to supply."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from modelcheck.parts import Parts

EMPTY_ROW = "empty row"  # a flag that a part may carry: every cell of the row is empty
FILE = "file"  # a UInt32 column in the parts of a table of several files: the file of each row

FieldPath = tuple[str | int, ...]  # the keys and positions that lead to a nested field
Spans = tuple[tuple[datetime, datetime], ...]  # each from its start to just before its end


@dataclass(frozen=True)
class Selection:
    """The columns to read, by their names in the header. The rest are hints for speed."""

    columns: tuple[str, ...]
    numbers: frozenset[str] = frozenset()  # read as nothing but numbers
    any_width: frozenset[str] = frozenset()  # their integers may come in a narrower type
    categories: frozenset[str] = frozenset()  # their text may come as a categorical
    spans: tuple[str, Spans] | None = None  # other times may be left out, nulls not
    streamed: bool = False  # the table is too large to keep, so read a little at a time
    # Of these columns, only these fields are of use.
    fields: Mapping[str, tuple[FieldPath, ...]] = field(default_factory=dict)
    head: int | None = None  # only this many of the first rows are of use

    @property
    def names(self) -> list[str]:
        """What each column is called in a part: no header is a pattern to polars this way."""
        return [raw_name(column) for column in self.columns]


def raw_name(column: str) -> str:
    return f"raw:{column}"


def broken_in(name: str) -> str:
    """A column that a part may carry beside a field's: the text, where it is broken JSON."""
    return f"broken {name}"


def numbered_row(index: int) -> str:
    return f"row {index + 1:,}"


@dataclass(frozen=True)
class Raw:
    """A source that is open. Its parts hold `Selection.names`, in any type, not always the same."""

    name: str  # safe to show
    header: tuple[str, ...]
    read: Callable[[Selection], Parts[pl.DataFrame]]
    rows: int | None = None  # if it is known; a source that uses `Selection.spans` must know,
    count: Callable[[], int] | None = None  # or else count when it is asked to
    decimal: str | None = None  # the decimal mark, if it was stated
    # Of each file, by its number in `FILE`. It is None unless the file is delimited text.
    separators: tuple[str | None, ...] = (None,)
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = numbered_row  # where the row with this index is, for a message
    # The message for each wanted nested field that no record has, by its name as written.
    absent: Mapping[str, str] = field(default_factory=dict)
    timeless: bool = False  # the format has numbers, but holds times as text, as JSON does
    untyped: frozenset[str] = frozenset()  # columns that are text in any format, as Hive's folders
    # Whether a column comes as text, though some of its cells are stored as other types.
    is_mixed: Callable[[str], bool] = lambda column: False
    matrices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # their columns' names

    def is_untyped(self, column: str) -> bool:
        """Whether the column's text may stand for any type, as that of delimited text does."""
        return any(self.separators) or column in self.untyped

    @property
    def distinct_columns(self) -> tuple[str, ...]:
        """The columns that can be selected, since no other has the same name."""
        return tuple(column for column, count in Counter(self.header).items() if count == 1)
