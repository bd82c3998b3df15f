"""What the checker asks of a source, and the typed table that it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import polars as pl

from modelcheck.parts import Parts
from modelcheck.tables.contract import ColumnContract, ColumnType, ContractKey
from modelcheck.tables.raw import Spans

Kind = Literal["number", "time", "key", "natural", "text", "list", "stored", "condition", "breach"]
"""How a column is read. A missing value is null, or NaN among floats.

number   Float64, or as narrow as it is stored. Booleans are 0 and 1. Other text is an error.
         Only an empty cell is null: a missing word, or a bad cell that is let pass, is NaN.
         A stored matrix stays one Array of floats, whose width is in `Table.widths`.
time     Datetime in microseconds, UTC. Other text is an error.
key      For labels, slices and ids: an integer, boolean, float, text or categorical column that
         `cells.as_text` spells as the table does. `007` and `NA` are text.
natural  As a number if nine values in ten are numbers, likewise as a time, or else as a key.
text     String: the cell as it is, with its spaces. A stored empty string is not null.
list     List(String), from a stored list or a cell such as `["a", "b"]`. Any other cell is a list
         of its one text. `Table.kinds` says "key" if no cell is a list, and "text" if some are.
         For "key" the parts have no column. A 0/1 matrix gives the positions that hold 1, and
         has its width in `Table.widths`. A list that lacks one of its items is null.
stored   The cells as the source holds them, in a type that may differ from part to part.

Two kinds are computed from other columns. Both are Boolean.

condition  The need's name is a SQL condition. It is null where SQL says NULL.
breach     Whether the row breaks one key of the column's contract. It is never null.
"""
Side = Literal["data", "targets", "baseline"]
MISSING_WORDS = frozenset(
    ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>", "\\N", "-"]
)


@dataclass(frozen=True)
class Need:
    """One column, read one way."""

    name: str  # as the rule file spells it
    kind: Kind
    of_baseline: bool = False  # a prediction or score in the baseline's own table
    of_data: bool = False  # the model's own, though `targets` has a target of the same name
    quoted: bool = field(default=False, compare=False)  # in `where`, so perhaps meant as text
    key: ContractKey | None = None  # which key of the contract a breach is of
    lenient: bool = False  # a cell that is no number, or no time, is missing and not a fault

    @property
    def column(self) -> str:
        """Its name in a part, which polars cannot take for a pattern."""
        owner = "baseline " * self.of_baseline + "model " * self.of_data + "lenient " * self.lenient
        return f"{owner}{self.key or self.kind}:{self.name}"

    @property
    def unknown(self) -> str:
        """A flag in joined parts: the model left the row out, and no other table has the column."""
        return f"unknown {self.column}"


def found_in(side: Side) -> str:
    """A flag in joined parts: that table has the row. Absent if every row is in every table."""
    return f"in {side}"


@dataclass(frozen=True)
class Request:
    needs: frozenset[Need]
    # Needs whose name holds `{label}`. Each column that fits becomes a need under its own name.
    patterns: frozenset[Need] = frozenset()
    everything: bool = False  # also every other column, as a natural one and as a key
    optional: frozenset[Need] = frozenset()  # read if the table has them
    timezone: str = "UTC"
    time_format: str | None = None
    # Rows whose time lies in none of the spans are dropped unread. Rows with no time are kept.
    spans: tuple[Need, Spans] | None = None
    missing: frozenset[str] = MISSING_WORDS
    contract: tuple[ColumnContract, ...] = ()
    derive: tuple[tuple[str, str], ...] = ()  # each column's name and its expression, in order
    derived_at: tuple[tuple[str, str], ...] = ()  # each one's name and `file:line`, for messages
    now: datetime | None = None  # what `now()` stands for
    roles: frozenset[str] = frozenset()  # the columns of targets, predictions and scores
    labels: tuple[str, ...] | None = None  # of the columns of a matrix, in their order

    def missing_in(self, column: str) -> frozenset[str]:
        """The words for no value in a column. One that its contract lists is a value."""
        return self.missing.difference(*(terms.values or () for terms in self.contracts_of(column)))

    def type_of(self, column: str) -> ColumnType | None:
        """The type that the contract gives a column."""
        return next((terms.type for terms in self.contracts_of(column) if terms.type), None)

    def contracts_of(self, column: str) -> list[ColumnContract]:
        """What the contract says of a column, under any spelling of its name."""
        name = column.strip().casefold()
        return [terms for terms in self.contract if terms.column.strip().casefold() == name]


@dataclass(frozen=True)
class Origin:
    """One source that was read, for reports."""

    role: str  # data, targets, baseline or reference
    name: str  # safe to show: no password, and no value from the environment
    rows: int
    notes: tuple[str, ...] = ()  # what was decided while reading, unless it is the plain case


@dataclass(frozen=True)
class Table:
    parts: Parts[pl.DataFrame]  # at least one, of about PART_ROWS rows; a column for each need
    kinds: Mapping[Need, Kind]  # every need that was met, and what a natural one turned out to be
    origins: tuple[Origin, ...]
    sides: Mapping[Need, Side] = field(default_factory=dict)  # needs that `data` did not supply
    header: tuple[str, ...] = ()  # every stored column of `data`, whether it was read or not
    # Why a need was not met, as for an absent column or a bad cell. The others are still read.
    faults: Mapping[Need, str] = field(default_factory=dict)
    # Why `targets` or the baseline's table could not be read or joined, and so was left out.
    side_faults: Mapping[Side, str] = field(default_factory=dict)
    widths: Mapping[Need, int] = field(default_factory=dict)  # of the needs that are a matrix
    untyped: frozenset[Need] = frozenset()  # "stored" needs from delimited text, which has no types
    timeless: frozenset[Need] = frozenset()  # "stored" needs from a format with no type for times
    mixed: frozenset[Need] = frozenset()  # "stored" needs under `type: text` that hold other types
