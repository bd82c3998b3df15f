"""Which of a file's first lines is its header, and whether a later row repeats it."""

import re
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from modelcheck.errors import ModelcheckError, counted, some
from modelcheck.tables.header import folded
from modelcheck.tables.table import MISSING_WORDS

TITLE_LINES = 100  # the most that may stand above a header
_DATE = re.compile(r"\s*\d{1,4}[-/.]\d\d?[-/.]\d")
_NO_NAMES = MISSING_WORDS | {"", "inf", "-inf"}
_WRAPPING = '\ufeff" \t'


def header_among(lines: Sequence[Sequence[str]], wanted: frozenset[str]) -> tuple[int, int]:
    """The index of the first line that holds the most wanted names, and how many it holds.

    If none holds any, it is the first that does not look like a title.
    """
    held = [count_wanted(cells, wanted) for cells in lines]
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


def count_wanted(cells: Sequence[str], wanted: frozenset[str]) -> int:
    """How many wanted columns a line names. `meta.tier` may be a field of the column `meta`."""
    return len(_with_starts(wanted).intersection(map(folded, cells)))


@lru_cache(maxsize=8)
def _with_starts(wanted: frozenset[str]) -> frozenset[str]:
    starts = (re.match(r"[^.\[\d][^.\[]*", name) for name in wanted)
    return wanted.union(start[0] for start in starts if start)


def refuse_false_header(
    name: str, lines: Sequence[Sequence[str]], header: int, wanted: frozenset[str]
) -> None:
    """No row of the table may be taken for its header, or for a title above that."""
    _refuse_rows_above(name, lines, header)
    if not count_wanted(lines[header], wanted) and _looks_like_a_row(
        lines[header], lines[header + 1 :]
    ):
        raise ModelcheckError(
            f"{name}: the first line ({some(lines[header])}) looks like a row, not a header. "
            "Name the columns of a file that has no header: `{path: FILE, header: [NAME, ...]}`. "
            "If it is the header, use one of its columns in the rules."
        )


def refuse_unfit(name: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The `header` that a rule file gives must be as wide as the rows, and the only one."""
    if rows and len(rows[0]) != len(header):
        raise ModelcheckError(
            f"{name}: `header` names {counted(len(header), 'column')}, but the first row has "
            f"{counted(len(rows[0]), 'cell')} ({some(rows[0])}). Name every column, and give the "
            '`separator`, which is " " for blanks.'
        )
    if rows and (
        is_header(rows[0], header)
        or (_has_word_above_numbers(rows[0], rows[1:]) and not _has_numbers(rows[0]))
    ):
        raise ModelcheckError(
            f"{name}: the first line ({some(rows[0])}) looks like the file's own header. "
            "Remove `header`, which is for a file that has none."
        )


def _looks_like_a_row(line: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a cell is a number or a date, or occurs below too, and none is clearly a name."""
    is_of_pandas = list(line) == ["", *map(str, range(len(line) - 1))]
    if is_of_pandas or _has_word_above_numbers(line, below):
        return False
    return any(
        _has_numbers([cell]) or _DATE.match(cell) or cell.strip() in _filled_below(place, below)
        for place, cell in enumerate(line)
    )


def _has_word_above_numbers(line: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    return any(
        (cells := _filled_below(place, below)) and all(_has_numbers([own]) for own in cells)
        for place, cell in enumerate(line)
        if cell.strip() not in _NO_NAMES and not _has_numbers([cell])
    )


def _filled_below(place: int, lines: Sequence[Sequence[str]]) -> set[str]:
    return {cells[place].strip() for cells in lines if place < len(cells)} - _NO_NAMES


def _refuse_rows_above(name: str, lines: Sequence[Sequence[str]], header: int) -> None:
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


def may_be_header(columns: Sequence[pl.Series], header: Sequence[str]) -> bool:
    """Whether, going by only these of its cells, some row could be the header again."""
    names = [name.strip() for name in header if name.strip()]
    return all(
        cells.dtype == pl.String
        and cells.str.contains_any(names, ascii_case_insensitive=True).any()
        for cells in columns
    )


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
