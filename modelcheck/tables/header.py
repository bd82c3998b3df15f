"""Finding the header among a table's first lines, and the needed columns in the header."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.table import Need

TITLE_LINES = 100  # the most that may stand above a header


def folded(name: str) -> str:
    return name.strip().casefold()


def find_column(name: str, header: Sequence[str], table: str) -> str | None:
    """The column that a name means: an exact match first, then whatever its spaces and case."""
    for spelt in (str, str.strip, folded):
        found = [column for column in header if spelt(column) == spelt(name)]
        if len(found) > 1:
            raise ModelcheckError(
                f"{table}: the column {name!r} occurs {len(found)} times in the header. "
                "Rename or remove all but one."
            )
        if found:
            return found[0]
    return None


def fitting(pattern: Need, header: Iterable[str]) -> list[Need]:
    """The columns that fit a name such as `p_{label}`, each as a need under its own name."""
    before, _, after = pattern.name.strip().partition("{label}")
    shape = re.compile(f"{re.escape(before)}.+{re.escape(after)}", re.IGNORECASE | re.DOTALL)
    return [
        Need(column.strip(), pattern.kind, pattern.of_baseline)
        for column in header
        if shape.fullmatch(column.strip())
    ]


def header_among(lines: Sequence[Sequence[str]], wanted: frozenset[str]) -> tuple[int, int]:
    """The index of the first line that holds the most wanted names, and how many it holds.

    If none holds any, it is the first that does not look like a title.
    """
    held = [len(wanted.intersection(map(folded, cells))) for cells in lines]
    if any(held):
        return held.index(max(held)), max(held)
    widths = [_filled_width(cells) for cells in lines]
    usual = sorted(filter(None, widths))[sum(map(bool, widths)) // 2] if any(widths) else 0
    for index, cells in enumerate(lines):
        named = sum(bool(cell.strip()) for cell in cells)
        # An index column has no name, but a title that a spreadsheet padded has just one.
        if named and len(cells) >= usual and (named > usual / 2 or named == widths[index] - 1):
            return index, 0
    return next((index for index, width in enumerate(widths) if width), 0), 0


def _filled_width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def repeats_header(columns: Sequence[pl.Series], header: Sequence[str]) -> pl.Series:
    """Which rows are the header again, as when files were joined end to end."""
    named = [
        (cells, name.strip()) for cells, name in zip(columns, header, strict=True) if name.strip()
    ]
    same = pl.Series([bool(named) and all(cells.dtype == pl.String for cells, _ in named)])
    for cells, name in named:
        if not same.any():
            break
        same = same & cells.str.contains(name, literal=True)
        if same.any():
            same = same & (cells.str.strip_chars('\ufeff" \t') == name)
    return same
