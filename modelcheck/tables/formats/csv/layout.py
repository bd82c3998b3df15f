"""How a delimited file is laid out: its separator, and where its header is."""

import re
from dataclasses import dataclass
from itertools import islice, zip_longest

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.numbers import proofs
from modelcheck.tables.formats.csv.blocks import row_blocks
from modelcheck.tables.formats.csv.rows import lines_of, rows_of
from modelcheck.tables.formats.header_line import (
    TITLE_LINES,
    header_among,
    refuse_false_header,
    refuse_unfit,
)
from modelcheck.tables.formats.options import ReadOptions

SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Layout:
    """What the top of a file shows. `name` is for messages."""

    name: str
    separator: str
    header: tuple[str, ...]
    lines_above: int  # above the first row, so with the header
    titles: int
    first_rows: list[list[str]]


def find_layout(name: str, head: bytes, options: ReadOptions, wanted: frozenset[str]) -> Layout:
    """The separator and the header under which the file's first lines have the wanted columns."""
    if not head.strip():
        raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
    if b"\0" in head:
        raise ModelcheckError(
            f"{name}: there are zero bytes, so the file is damaged or is not UTF-8 text. Name its "
            "`encoding`, such as utf-16, or give it the ending of its format."
        )
    if head.lstrip().startswith(b"```"):  # The closing fence would count as a row.
        raise ModelcheckError(f"{name}: the table is inside a Markdown fence. Remove both ```.")
    if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t ]*(?=\n)', head, re.IGNORECASE):
        head = head[declared.end() :]
    stated = "\t" if options.separator in ("\\t", "tab") else options.separator
    if stated is not None and (len(stated.encode()) != 1 or stated in '"\r\n'):
        raise ModelcheckError(f"{name}: `separator` must be one ASCII character, not {stated!r}.")
    separators = stated or (declared[1].decode() if declared else SEPARATORS)
    tops = {separator: _top(head, separator) for separator in separators}
    if options.header is not None:
        return _under_given_header(name, tops, options.header, bool(declared))

    def rank(separator: str) -> tuple[int, bool, bool, int]:
        rows = [cells for _, cells in tops[separator]]
        index, held = header_among(rows, wanted)
        width = len(rows[index])
        is_even = all(len(cells) <= width for cells in rows[index:])
        return held, width > 1 and is_even, width > 1 or is_even, width

    separator = max(separators, key=rank)
    ends, rows = map(list, zip(*tops[separator], strict=True))
    index, _ = header_among(rows, wanted)
    refuse_false_header(name, rows, index, wanted)
    titles = ends[index - 1] if index else 0
    return Layout(name, separator, tuple(rows[index]), ends[index], titles, rows[index + 1 :])


def _top(head: bytes, separator: str) -> list[tuple[int, list[str]]]:
    rows = rows_of(lines_of(row_blocks([head], separator)), separator, strict=False)
    return list(islice(rows, TITLE_LINES + 1))


def _under_given_header(
    name: str, tops: dict[str, list[tuple[int, list[str]]]], header: tuple[str, ...], skip: bool
) -> Layout:
    filled = {separator: [row for _, row in top if row] for separator, top in tops.items()}
    firsts = {separator: rows[0] if rows else [] for separator, rows in filled.items()}

    def fits(first: list[str]) -> bool:
        return len(first) >= len(header) and not any(first[len(header) :])

    separator = max(tops, key=lambda own: (fits(firsts[own]), len(firsts[own])))
    if fits(firsts[separator]):  # Some programs end every line with a separator.
        header += ("",) * (len(firsts[separator]) - len(header))
    refuse_unfit(name, header, filled[separator])
    return Layout(name, separator, header, int(skip), 0, filled[separator])


def with_decimal_dots(layout: Layout, decimal: str | None) -> frozenset[str]:
    """The columns that the parser may read as floats at once, since a dot can mean nothing else."""
    if decimal or layout.separator == ",":
        return frozenset(() if decimal == "," else layout.header)
    return frozenset(
        name
        for name, cells in zip(layout.header, zip_longest(*layout.first_rows[:8]), strict=False)
        if len(proofs(pl.Series(cells, dtype=pl.String), "."))
    )
