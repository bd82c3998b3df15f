"""A delimited file, read in blocks of whole rows. Every row is checked, so no bad one can hide."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice

import polars as pl

from modelcheck.errors import ModelcheckError, counted
from modelcheck.parts import in_threads
from modelcheck.tables.formats import text as texts
from modelcheck.tables.formats.csv.blocks import row_blocks
from modelcheck.tables.formats.csv.layout import Layout, find_layout, with_decimal_dots
from modelcheck.tables.formats.csv.parsers import Irregular, misfit, parse_block
from modelcheck.tables.formats.csv.rows import UnclosedQuote, lines_of, rows_of
from modelcheck.tables.formats.header_line import is_header
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan
from modelcheck.tables.raw import Selection

HEAD_BYTES = 1 << 16


def scan_delimited(
    name: str, text: texts.Text, size: int, options: ReadOptions, wanted: frozenset[str]
) -> Scan:
    """`size` is roughly that of the text, and `wanted` are names to know the header by."""
    with closing(text(HEAD_BYTES)) as top:
        head = b"".join(islice(top, 2))
    layout = find_layout(name, head, options, wanted)

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        floats = selection.numbers & with_decimal_dots(layout, options.decimal)
        parse = partial(parse_block, layout, selection, floats, options.reader)
        blocks = _blocks(text, layout, HEAD_BYTES if selection.head else texts.BLOCK_BYTES)
        try:
            yield from in_threads(parse, blocks)
        except Irregular:
            raise _fault(text, layout) from None

    def place(index: int) -> str:
        return f"line {next(islice(_rows(text, layout), index, None))[0]:,}"

    notes = [f"separator {layout.separator!r}"] if layout.separator != "," else []
    if layout.titles:
        notes.append(f"{counted(layout.titles, 'line')} above the header passed over")
    return Scan(
        layout.header,
        frames,
        size * head.count(b"\n") // len(head),
        counted=False,
        separator=layout.separator,
        notes=tuple(notes),
        place=place,
    )


def _blocks(text: texts.Text, layout: Layout, size: int) -> Iterator[bytes]:
    return row_blocks(text(size), layout.separator, layout.lines_above)


def _rows(text: texts.Text, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    first = line = layout.lines_above + 1
    try:
        lines = lines_of(_blocks(text, layout, texts.BLOCK_BYTES))
        for end, cells in rows_of(lines, layout.separator):
            yield line, cells
            line = first + end
    except UnclosedQuote:
        raise ModelcheckError(
            f"{layout.name}, line {line:,}: a quote is not closed at the end of its cell. "
            'A quote inside a quoted cell is written twice ("").'
        ) from None


def _fault(text: texts.Text, layout: Layout) -> ModelcheckError:
    for line, cells in _rows(text, layout):
        place = f"{layout.name}, line {line:,}"
        if any("\0" in cell for cell in cells):
            return ModelcheckError(f"{place}: there are zero bytes, so the file is damaged.")
        if problem := misfit(cells, layout):
            return ModelcheckError(f"{place}: {problem}")
        if is_header(cells, layout.header):
            return ModelcheckError(f"{place}: the header is repeated among the rows. Remove it.")
    return ModelcheckError(
        f"{layout.name}: stray quotes hide where the rows end. "
        'Quote the cells that hold one, and write it twice ("").'
    )
