"""CSV and its kin, read in blocks of whole rows. Every cell is parsed, so no bad row can hide."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError, counted
from modelcheck.parts import in_threads
from modelcheck.tables.formats.layout import Layout, find_layout, rows_of, with_decimal_dots
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan, flag_empty_rows
from modelcheck.tables.formats.totals import refuse_totals
from modelcheck.tables.header import is_header, repeated_header
from modelcheck.tables.raw import Selection

BLOCK_CHARS = 6 << 20
HEAD_CHARS = 1 << 20

Text = Callable[[], AbstractContextManager[IO[str]]]


class _Irregular(Exception):
    """A block holds a row that is at fault. Only a slow reading from the top can give its line."""


def scan_delimited(
    name: str, text: Text, size: int, options: ReadOptions, wanted: frozenset[str]
) -> Scan:
    """`text` opens the file, with every kind of line end read as one. `size` is roughly its own."""
    with text() as stream:
        head = stream.read(HEAD_CHARS // 16) + stream.readline(HEAD_CHARS)
    layout = find_layout(name, head, options.separator, wanted)

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        numbers = selection.numbers & with_decimal_dots(head, layout, options.decimal)
        with text() as stream:
            for _ in range(layout.lines_above):
                stream.readline()
            try:
                yield from in_threads(
                    lambda block: _selected(
                        _parsed(block, layout, options.reader, numbers), layout, selection
                    ),
                    _blocks(stream),
                )
            except _Irregular:
                raise _fault(text, layout) from None

    def place(index: int) -> str:
        return f"line {next(islice(_rows(text, layout), index, None))[0]:,}"

    notes = [f"separator {layout.separator!r}"] if layout.separator != "," else []
    if layout.titles:
        notes.append(f"{counted(layout.titles, 'line')} above the header passed over")
    rows = size * head.count("\n") // len(head)
    return Scan(
        layout.header,
        frames,
        rows,
        False,
        separator=layout.separator,
        notes=tuple(notes),
        place=place,
    )


def _blocks(stream: IO[str]) -> Iterator[str]:
    """Runs of whole rows: a line end between quotes does not end a row."""
    while block := stream.read(BLOCK_CHARS):
        lines = [block, stream.readline()]
        quotes = sum(text.count('"') for text in lines if '"' in text)
        extra = 0
        while quotes % 2 and extra < BLOCK_CHARS and (line := stream.readline()):
            lines.append(line)
            quotes += line.count('"')
            extra += len(line)
        if not lines[-1].endswith("\n") and (lines[-1] or not lines[-2].endswith("\n")):
            lines.append("\n")
        yield "".join(lines)


def _names(layout: Layout) -> list[str]:
    return [str(index) for index in range(len(layout.header))]


def _parsed(block: str, layout: Layout, reader: str, numbers: frozenset[str]) -> pl.DataFrame:
    """Every cell of a block, as text or, in `numbers`, as floats if that can be done."""
    table = f"{layout.separator.join(_names(layout))}\n{block}".encode()
    if b"\0" in table:
        raise _Irregular
    if b'"' not in table or _is_well_quoted(table, layout.separator):
        parse = _with_pandas if reader == "pandas" else _with_polars
        if (frame := parse(table, layout, numbers)) is not None:
            return frame.rechunk()
    return _with_care(block, layout)


def _is_well_quoted(table: bytes, separator: str) -> bool:
    """Quotes enclose whole cells. With any other, the quick parsers may run rows together."""
    codes = np.frombuffer(table, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and not outside.tobytes().translate(
        None, f'"\n{separator}'.encode()
    )


def _with_polars(table: bytes, layout: Layout, numbers: frozenset[str]) -> pl.DataFrame | None:
    for floats in dict.fromkeys([numbers, frozenset()]):
        dtypes = (pl.Float64 if column in floats else pl.String for column in layout.header)
        schema = dict(zip(_names(layout), dtypes, strict=True))
        with suppress(pl.exceptions.ComputeError):
            return pl.read_csv(table, separator=layout.separator, schema=schema)
    return None


def _with_pandas(table: bytes, layout: Layout, numbers: frozenset[str]) -> pl.DataFrame | None:
    import pandas as pd

    with suppress(pd.errors.ParserError):
        frame = pd.read_csv(
            io.BytesIO(table),
            sep=layout.separator,
            header=None,  # or a first row that is too long would become an index
            dtype=str,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
        )
        return pl.from_pandas(frame).slice(1).cast(pl.String)
    return None


def _with_care(block: str, layout: Layout) -> pl.DataFrame:
    """For what the quick parsers refuse: a quote inside a cell, as in `5" disk`, is just text."""
    width = len(layout.header)
    try:
        rows = list(rows_of(io.StringIO(block), layout.separator))
    except csv.Error:
        raise _Irregular from None
    if any(_too_long(cells, width) for cells in rows):
        raise _Irregular
    return pl.DataFrame(
        {
            name: [(cells[index] or None) if index < len(cells) else None for cells in rows]
            for index, name in enumerate(_names(layout))
        },
        schema=dict.fromkeys(_names(layout), pl.String),
    )


def _too_long(cells: Sequence[str], width: int) -> bool:
    return len(cells) > width and any(cell.strip() for cell in cells)


def _selected(block: pl.DataFrame, layout: Layout, selection: Selection) -> pl.DataFrame:
    columns = block.get_columns()
    if repeated_header(columns, layout.header) is not None:
        raise _Irregular
    refuse_totals(layout.name, columns)
    chosen = [
        columns[layout.header.index(column)].alias(name)
        for column, name in zip(selection.columns, selection.names, strict=True)
    ]
    frame = pl.DataFrame(chosen) if chosen else pl.DataFrame(height=block.height)
    quickest_first = sorted(columns, key=lambda column: column.dtype == pl.String)
    return flag_empty_rows(frame, quickest_first) if len(columns) > 1 else frame


def _rows(text: Text, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    with text() as stream:
        reader = rows_of(islice(stream, layout.lines_above, None), layout.separator)
        line = layout.lines_above + 1
        try:
            for cells in reader:
                yield line, cells
                line = layout.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise ModelcheckError(
                f"{layout.name}, line {line:,}: a quote is not closed at the end of its cell "
                f'({error}). A quote inside a quoted cell is written twice ("").'
            ) from None


def _fault(text: Text, layout: Layout) -> ModelcheckError:
    header = layout.header
    for line, cells in _rows(text, layout):
        place = f"{layout.name}, line {line:,}"
        if any("\0" in cell for cell in cells):
            return ModelcheckError(f"{place}: there are zero bytes, so the file is damaged.")
        if _too_long(cells, len(header)):
            return ModelcheckError(
                f"{place}: the row has too many cells: {len(cells)}, under a header of "
                f"{len(header)}. Quote cells that hold {layout.separator!r}, and name every column."
            )
        if is_header(cells, header):
            return ModelcheckError(f"{place}: the header is repeated among the rows. Remove it.")
    return ModelcheckError(
        f"{layout.name}: stray quotes hide where the rows end. "
        'Quote the cells that hold one, and write it twice ("").'
    )
