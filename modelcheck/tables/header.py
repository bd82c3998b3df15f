"""Finding the header among a table's first lines, and the needed columns in the header."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.table import Need

TITLE_LINES = 100  # the most that may stand above a header
_WRAPPING = '\ufeff" \t'


def folded(name: str) -> str:
    return normalize("NFC", name.strip().casefold())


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
    used = sorted(filter(None, widths))
    usual = used[len(used) // 2] if used else 0
    for index, cells in enumerate(lines):
        named = sum(bool(cell.strip()) for cell in cells)
        # A spreadsheet pads a title to the table's width. An index column has no name.
        wide = len(cells) >= usual and (named > usual / 2 or 0 < named == widths[index] - 1)
        if wide and not _stands_apart(lines[index + 1 : index + 3], usual):
            if _has_numbers(cells):  # so the lines above were no titles
                break
            return index, 0
    return next((index for index, width in enumerate(widths) if width), 0), 0


def refuse_rows_above(name: str, lines: Sequence[Sequence[str]], header: int) -> None:
    """A line is no title if most of its cells are numbers, or are found below the header too."""
    width = _filled_width(lines[header])
    below = {cell.strip() for cells in lines[header + 1 :] for cell in cells} - {""}
    for cells in lines[:header]:
        alike = sum(cell.strip() in below or _has_numbers([cell]) for cell in cells)
        if _filled_width(cells) == width and alike > width / 2:
            raise ModelcheckError(
                f"{name}: what looks like a row of the table ({some(cells)}) stands above the "
                "header. Move the header to the top, or remove that line."
            )


def _stands_apart(after: Sequence[Sequence[str]], usual: int) -> bool:
    """Whether an empty line and then a line of names follow, as they follow a title."""
    widths = [_filled_width(cells) for cells in after]
    return usual > 1 and widths == [0, usual] and not _has_numbers(after[1])


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(r"\s*-?\.?\d[\d.,]*([eE][-+]\d+|%)?\s*", cell) for cell in cells)


def _filled_width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def is_header(cells: Sequence[str | None], header: Sequence[str]) -> bool:
    """Whether the row is the header again, in whatever case and order."""
    named = [cell for cell, name in zip(cells, header, strict=False) if name.strip()]
    own, names = (
        sorted(filter(None, (folded((cell or "").strip(_WRAPPING)) for cell in row)))
        for row in (named, header)
    )
    return bool(names) and own == names


def repeated_header(columns: Sequence[pl.Series], header: Sequence[str]) -> int | None:
    """The first row that is the header again, as when files were joined end to end."""
    names = [name.strip() for name in header if name.strip()]
    named = [cells for cells, name in zip(columns, header, strict=True) if name.strip()]
    if not named or any(cells.dtype != pl.String for cells in named):
        return None
    rows = named[0].str.contains_any(names, ascii_case_insensitive=True).arg_true()
    if rows.is_empty():
        return None
    for cells in named:
        bare = cells.gather(rows).str.strip_chars(_WRAPPING).str.to_lowercase()
        rows = rows.filter(bare.is_in([name.lower() for name in names]))
    suspects = pl.DataFrame({str(n): cells.gather(rows) for n, cells in enumerate(named)})
    firsts = suspects.to_struct().is_first_distinct()
    found = zip(rows.filter(firsts), suspects.filter(firsts).iter_rows(), strict=True)
    return next((row for row, cells in found if is_header(cells, names)), None)
