"""A note below a table, such as `Source: the ledger`, which `rows` would count."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Parts
from modelcheck.tables.cells.options import runs_of
from modelcheck.tables.cells.text import is_empty
from modelcheck.tables.raw import Raw, raw_name

_PROSE = r"^\s*#|\p{L}\S*\s+\S|\S\s+\S*\p{L}"  # a comment, or several words


class _Ending(NamedTuple):
    """Some rows of a file. Their body ends with the last that has a cell beside its first."""

    rows: int
    body: int
    has_prose: bool  # in the first column of the body
    below: tuple[int, str] | None  # the index of the next filled row, and its text if it is prose

    def plus(self, later: "_Ending") -> "_Ending":
        below = later.below and (self.rows + later.below[0], later.below[1])
        rows = self.rows + later.rows
        if later.body:
            return _Ending(rows, self.rows + later.body, self.has_prose or later.has_prose, below)
        return self._replace(rows=rows, below=self.below or below)


def refuse_footnotes(raw: Raw, parts: Parts[pl.DataFrame]) -> None:
    """Raise if a file ends in prose that stands apart, or below a column that has none.

    The parts are in order, and hold every column.
    """
    names = [raw_name(column) for column in raw.distinct_columns]

    def endings(part: pl.DataFrame) -> Iterator[tuple[int, _Ending]]:
        for file, start, length in runs_of(part):
            yield file, _ending([part.get_column(name).slice(start, length) for name in names])

    before = 0
    for _, ending in sorted(parts.total(endings, _Ending.plus).items()) if len(names) > 1 else ():
        row, text = ending.below or (0, "")
        if text and ending.body and not (ending.has_prose and row == ending.body):
            raise ModelcheckError(
                f"{raw.name}, {raw.place(before + row)}: {text[:60]!r} looks like a note below the "
                "table. Remove it, or move it between other rows if it is one to check."
            )
        before += ending.rows


def _ending(columns: list[pl.Series]) -> _Ending:
    first, *others = columns
    body = len(first)
    if is_empty(others[0].tail(1)).item():
        filled = pl.select(~pl.all_horizontal(map(is_empty, others))).to_series().arg_true()
        body = filled[-1] + 1 if len(filled) else 0
    if first.dtype != pl.String:
        return _Ending(len(first), body, False, None)
    is_prose = first.str.contains(_PROSE)
    rows = (~is_empty(first.slice(body))).arg_true() + body
    below = next(((row, first[row] if is_prose[row] else "") for row in rows), None)
    return _Ending(len(first), body, is_prose.head(body).any(), below)
