"""One block of rows as a frame, by the quickest parser that is sure to read it rightly."""

import io
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from modelcheck.tables.formats.csv.blocks import BLANK, is_well_quoted
from modelcheck.tables.formats.csv.layout import Layout
from modelcheck.tables.formats.csv.rows import UnclosedQuote, lines_of, rows_of
from modelcheck.tables.formats.header_line import may_be_header, repeated_header
from modelcheck.tables.formats.scans import flag_empty_rows
from modelcheck.tables.formats.text import count
from modelcheck.tables.raw import EMPTY_ROW, Selection


class Irregular(Exception):
    """A block holds a row that is at fault. Only a slow reading from the top can give its line."""


def parse_block(
    layout: Layout, selection: Selection, floats: frozenset[str], reader: str, block: bytes
) -> pl.DataFrame:
    """The selected cells, as text or, in the columns `floats`, as floats if that can be done."""
    if b"\0" in block:
        raise Irregular
    places = [layout.header.index(column) for column in selection.columns]
    whole = None
    if is_well_quoted(block, layout.separator):
        if reader == "pandas":
            whole = _with_pandas(block, layout)
        elif (needed := _only_needed(block, layout, places, floats)) is not None:
            return _selected(needed, places, selection)
        else:
            whole = _with_polars(_with_names(block, layout), layout, floats, has_header=True)
    # Where blanks separate, a row that lacks a cell has its others under the wrong names.
    if whole is None or (layout.separator == BLANK and whole.to_series(-1).has_nulls()):
        whole = _with_care(block, layout)
    columns = whole.get_columns()
    if repeated_header(columns, layout.header) is not None:
        raise Irregular
    frame = _selected(whole, places, selection)
    return flag_empty_rows(frame, _floats_first(columns)) if len(columns) > 1 else frame


def misfit(cells: Sequence[str], layout: Layout) -> str | None:
    """What is wrong with the number of a row's cells, if anything is."""
    width = len(layout.header)
    if not any(cell.strip() for cell in cells):
        return None
    if len(cells) > width:
        return (
            f"the row has too many cells: {len(cells)}, under a header of {width}. "
            f"Quote cells that hold {layout.separator!r}, and name every column."
        )
    if len(cells) < width and layout.separator == BLANK:
        return (
            f"the row has too few cells: {len(cells)}, under a header of {width}. "
            'Where blanks separate, write an empty cell as "".'
        )
    return None


def _only_needed(
    block: bytes, layout: Layout, places: list[int], floats: frozenset[str]
) -> pl.DataFrame | None:
    """The needed columns and the last, or None if it takes the others to check the rows.

    polars overlooks a row that is too long unless it reads every column. But if every row has a
    last cell, none is too short, and then the number of separators shows whether any is too long.
    """
    last = len(layout.header) - 1
    chosen = sorted({*places, last})
    if len(chosen) > last or block.startswith(b"\n"):
        return None
    frame = _with_polars(block, layout, floats, has_header=False, columns=chosen)
    if frame is None or frame.get_column(str(last)).has_nulls():
        return None
    if count(block, layout.separator) != frame.height * last:
        return None
    columns = _floats_first(frame.get_columns())
    named = [column for column in columns if layout.header[int(column.name)].strip()]
    if may_be_header(named, layout.header) or EMPTY_ROW in flag_empty_rows(frame, columns):
        return None
    return frame


def _floats_first(columns: list[pl.Series]) -> list[pl.Series]:
    """A check that any one column can settle is quickest on these."""
    return sorted(columns, key=lambda column: column.dtype == pl.String)


def _selected(frame: pl.DataFrame, places: list[int], selection: Selection) -> pl.DataFrame:
    chosen = [
        frame.get_column(str(place)).alias(name)
        for place, name in zip(places, selection.names, strict=True)
    ]
    return pl.DataFrame(chosen) if chosen else pl.DataFrame(height=frame.height)


def _names(layout: Layout) -> list[str]:
    return [str(index) for index in range(len(layout.header))]


def _with_names(block: bytes, layout: Layout) -> bytes:
    """Under a header, a first row that is short or blank is read like any other."""
    return f"{layout.separator.join(_names(layout))}\n".encode() + block


def _with_polars(
    table: bytes,
    layout: Layout,
    floats: frozenset[str],
    has_header: bool,
    columns: list[int] | None = None,
) -> pl.DataFrame | None:
    for as_floats in dict.fromkeys([floats, frozenset()]):
        dtypes = (pl.Float64 if column in as_floats else pl.String for column in layout.header)
        schema = dict(zip(_names(layout), dtypes, strict=True))
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                table,
                separator=layout.separator,
                quote_char='"' if b'"' in table else None,  # It is quicker without.
                schema=schema,
                has_header=has_header,
                columns=columns,
            )
    return None


def _with_pandas(block: bytes, layout: Layout) -> pl.DataFrame | None:
    import pandas as pd

    with suppress(pd.errors.ParserError):
        frame = pd.read_csv(
            io.BytesIO(_with_names(block, layout)),
            sep=layout.separator,
            header=None,  # Otherwise a first row that is too long would become an index.
            dtype=str,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
        )
        return pl.from_pandas(frame).slice(1).cast(pl.String)
    return None


def _with_care(block: bytes, layout: Layout) -> pl.DataFrame:
    """For what the quick parsers refuse: a quote inside a cell, as in `5" disk`, is just text."""
    try:
        rows = [cells for _, cells in rows_of(lines_of([block]), layout.separator)]
    except UnclosedQuote:
        raise Irregular from None
    if any(len(cells) != len(layout.header) and misfit(cells, layout) for cells in rows):
        raise Irregular
    return pl.DataFrame(
        {
            name: [(cells[index] or None) if index < len(cells) else None for cells in rows]
            for index, name in enumerate(_names(layout))
        },
        schema=dict.fromkeys(_names(layout), pl.String),
    )
