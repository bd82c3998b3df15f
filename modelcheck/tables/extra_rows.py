"""Totals and notes that show only in columns which no rule reads, and would count as rows."""

from collections.abc import Collection, Iterator

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.footnotes import refuse_footnotes
from modelcheck.tables.cells.numbers import may_hold_numbers, plain_numbers
from modelcheck.tables.cells.options import by_file, runs_of
from modelcheck.tables.cells.totals import Column, EdgeSum, edge_sums, refuse_totals
from modelcheck.tables.raw import Raw, Selection, raw_name
from modelcheck.tables.table import MISSING_WORDS

FEW_CELLS = 100_000  # Reading this many once more takes a few hundredths of a second.


def refuse_extra_rows(raw: Raw, rows: int, is_read: bool, summed: Collection[str]) -> None:
    """Read every column, where that is cheap, or where no rule reads any of them.

    `summed` are the columns that were searched for totals already. In the others that a rule
    reads, such a row lacks a value or holds an odd one, so it seldom goes unseen.
    """
    is_text, is_small = any(raw.separators), rows * len(raw.header) <= FEW_CELLS
    is_parsed_whole = is_text or raw.timeless  # Another format's unread cells may hold images.
    if not ((is_parsed_whole and is_small) if is_read else (is_parsed_whole or is_small)):
        return
    names = raw.distinct_columns
    has_dots = raw.decimal != "," and set(raw.separators) == {","}

    def sums(part: pl.DataFrame) -> Iterator[tuple[tuple[Column, int], EdgeSum]]:
        for name in set(names).difference(summed):
            values = part.get_column(raw_name(name))
            if has_dots and values.dtype == pl.String:
                numbers = plain_numbers(values, MISSING_WORDS)
                values = values if numbers is None else numbers
            if values.dtype.is_numeric() or may_hold_numbers(values):
                for file, cells in by_file(values, runs_of(part)):
                    yield from (
                        (((name, mark), file), own) for mark, own in edge_sums(cells, False)
                    )

    try:
        parts = raw.read(Selection(names))
        parts = parts.keep() if is_small else parts
        found = parts.total(sums, EdgeSum.plus)
    except ModelcheckError:  # A column that cannot be read must not stop the rules on the others.
        return
    by_column: dict[Column, dict[int, EdgeSum]] = {}
    for (column, file), own in found.items():
        by_column.setdefault(column, {})[file] = own
    refuse_totals(raw, by_column)
    if is_parsed_whole and parts.local:
        refuse_footnotes(raw, parts)
