"""How a delimited file is laid out: its separator, and where its header is."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.numbers import proofs
from modelcheck.tables.header import TITLE_LINES, header_among, refuse_rows_above

SEPARATORS = ",;\t|"
MOST_CELL_CHARS = 50_000_000


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    header: tuple[str, ...]
    lines_above: int  # above the first row, so with the header
    titles: int


def find_layout(name: str, head: str, stated: str | None, wanted: frozenset[str]) -> Layout:
    if not head.strip():
        raise ModelcheckError(f"{name}: the file is empty, so there are no rows.")
    if "\0" in head:
        raise ModelcheckError(
            f"{name}: this is not UTF-8 text. If it is text, name its `encoding`, such as utf-16; "
            "if not, give the file the ending of its format."
        )
    lines = io.StringIO(head).readlines()
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t ]*\n', lines[0], re.IGNORECASE)
    if declared:
        lines[0] = "\n"
    stated = "\t" if stated in ("\\t", "tab") else stated
    if stated is not None and (len(stated.encode()) != 1 or stated in '"\r\n'):
        raise ModelcheckError(f"{name}: `separator` must be one ASCII character, not {stated!r}.")

    def under(separator: str) -> tuple[tuple[int, bool, bool, int], Layout, list[list[str]], int]:
        reader = rows_of(lines, separator, strict=False)
        rows = [(reader.line_num, cells) for cells in islice(reader, TITLE_LINES + 1)]
        top = [cells for _, cells in rows]
        index, held = header_among(top, wanted)
        end, header = rows[index]
        even = all(len(cells) <= len(header) for _, cells in rows[index:])
        titles = rows[index - 1][0] if index else 0
        rank = (held, len(header) > 1 and even, len(header) > 1 or even, len(header))
        return rank, Layout(name, separator, tuple(header), end, titles), top, index

    separators = stated or (declared[1] if declared else SEPARATORS)
    _, layout, top, index = max(map(under, separators), key=lambda ranked: ranked[0])
    refuse_rows_above(name, top, index)
    return layout


def with_decimal_dots(head: str, layout: Layout, decimal: str | None) -> frozenset[str]:
    """The columns that the parser may read as floats at once, since a dot can mean nothing else."""
    if decimal or layout.separator == ",":
        return frozenset(() if decimal == "," else layout.header)
    lines = islice(io.StringIO(head), layout.lines_above, None)
    columns = zip_longest(*islice(rows_of(lines, layout.separator, strict=False), 8))
    return frozenset(
        name
        for name, cells in zip(layout.header, columns, strict=False)
        if len(proofs(pl.Series(cells, dtype=pl.String), "."))
    )


def rows_of(lines: Iterator[str] | Sequence[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CELL_CHARS))
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=separator != " ")
