"""A spreadsheet's row of totals. Taken for a prediction, it would bring r2 close to 1."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.numbers import read_numbers

LAST_ROWS = 10  # empty rows and notes may follow it
_WORD = re.compile(r"\s*((grand |sub)?total[es]?|totaal|sum|summe|gesamt(ergebnis)?):?\s*", re.I)


def refuse_totals(name: str, columns: Sequence[pl.Series]) -> None:
    """One of the last rows has a word for a total, and a number that adds up those above it."""
    start = max(len(columns[0]) - LAST_ROWS, 0)
    for cells in (column for column in columns if column.dtype == pl.String):
        for row, word in enumerate(cells[start:].to_list(), start):
            is_marked = word and _WORD.fullmatch(word) and (cells == word).sum() == 1
            if is_marked and any(_adds_up(column, row) for column in columns):
                raise ModelcheckError(
                    f"{name}: the row {word.strip()!r} looks like the total of the rows above it. "
                    "Remove it, or rename it if it is a prediction to check."
                )


def _adds_up(column: pl.Series, row: int) -> bool:
    """Many rows may be only the last of a long file, whose total is larger than theirs."""
    for decimal in ".,":
        numbers = read_numbers(column.cast(pl.String), decimal).to_numpy()
        total, above = abs(numbers[row]), abs(np.nansum(numbers[:row]))
        is_new = numbers[row] not in numbers[:row]  # a label may equal the sum of a few others
        if is_new and 0 < 0.99 * above <= total and (total <= 1.01 * above or row > 1000):
            return True
    return False
