"""The one kind of table that every page uses. Where its columns do not fit, its rows stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from modelcheck.reports.html.plot import Tick

Kind = Literal["status", "key", "number", "text", "code", "gauge"]
"""Users' text (`key`, `text`, `code`) may break anywhere, and the rest only at a space."""

WRAPPED = 20  # the width, in characters, that long text may be wrapped to
GAUGE = 14
SIGN = 2  # of an outcome
GAP = 2


class Column(NamedTuple):
    """A heading, and the kind of cell below it. A gauge's cells are its positions."""

    heading: str
    kind: Kind = "number"
    ticks: Sequence[Tick] = ()


class Mark(NamedTuple):
    """A cell with the sign and colour of an outcome."""

    outcome: str
    text: str
    detail: str = ""


class Row(NamedTuple):
    """A cell for each column, and a remark that goes below them."""

    cells: Sequence[str | Mark]
    outcome: str = ""
    remark: str = ""
    printed: bool = True


@dataclass(frozen=True)
class Table:
    """What the macro `table` shows. Its text is printable, and not yet escaped."""

    columns: Sequence[Column]
    rows: Sequence[Row]

    def widths(self) -> list[int]:
        """The fewest characters in which each column is readable."""
        return [
            GAP + _width(column, {row.cells[index] for row in self.rows})
            for index, column in enumerate(self.columns)
        ]


def _width(column: Column, cells: set[str | Mark]) -> int:
    if column.kind == "gauge":
        return GAUGE
    heading = min(_longest_word(column.heading), WRAPPED) + 1  # and the arrow that sorts by it
    return max([heading, *(_cell_width(cell, column.kind) for cell in cells)])


def _cell_width(cell: str | Mark, kind: Kind) -> int:
    if isinstance(cell, Mark):
        return max(SIGN + _longest_word(cell.text), min(len(cell.detail), WRAPPED // 2))
    return _longest_word(cell) if kind == "number" else min(len(cell), WRAPPED)


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)
