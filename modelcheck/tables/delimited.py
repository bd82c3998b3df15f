"""CSV and its kin, read in blocks of whole rows. Every cell is parsed, so no bad row can hide."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import IO, Any

import polars as pl

from modelcheck.errors import ModelcheckError, counted
from modelcheck.parts import in_threads
from modelcheck.tables.header import TITLE_LINES, header_among, repeats_header
from modelcheck.tables.numbers import proofs
from modelcheck.tables.raw import Selection
from modelcheck.tables.scans import Scan, flag_empty_rows
from modelcheck.tables.source import Source

SEPARATORS = ",;\t|"
BLOCK_CHARS = 6 << 20
HEAD_CHARS = 1 << 20
MOST_BLOCKS_IN_A_ROW = 8

Text = Callable[[], AbstractContextManager[IO[str]]]


@dataclass(frozen=True)
class _Layout:
    name: str
    separator: str
    header: tuple[str, ...]
    lines_above: int  # above the first row, so with the header
    titles: int


class _Irregular(Exception):
    """A block holds a row that is at fault. Only a slow reading from the top can give its line."""


def scan_delimited(
    name: str, text: Text, size: int, source: Source, wanted: frozenset[str]
) -> Scan:
    """`text` opens the file, with every kind of line end read as one. `size` is roughly its own."""
    with text() as stream:
        head = stream.read(HEAD_CHARS // 16) + stream.readline(HEAD_CHARS)
    layout = _layout(name, head, source.separator, wanted)
    parse = _with_pandas if source.reader == "pandas" else _with_polars

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        numbers = selection.numbers & _with_decimal_dots(head, layout, source.decimal)
        with text() as stream:
            for _ in range(layout.lines_above):
                stream.readline()
            try:
                yield from in_threads(
                    lambda block: _selected(parse(block, layout, numbers), layout, selection),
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


def _layout(name: str, head: str, stated: str | None, wanted: frozenset[str]) -> _Layout:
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

    def under(separator: str) -> tuple[tuple[int, bool, bool, int], _Layout]:
        reader = _reader(lines, separator, strict=False)
        rows = [(reader.line_num, cells) for cells in islice(reader, TITLE_LINES + 1)]
        index, held = header_among([cells for _, cells in rows], wanted)
        end, header = rows[index]
        even = all(len(cells) <= len(header) for _, cells in rows[index:])
        titles = rows[index - 1][0] if index else 0
        rank = (held, len(header) > 1 and even, len(header) > 1 or even, len(header))
        return rank, _Layout(name, separator, tuple(header), end, titles)

    separators = stated or (declared[1] if declared else SEPARATORS)
    return max(map(under, separators), key=lambda ranked: ranked[0])[1]


def _with_decimal_dots(head: str, layout: _Layout, decimal: str | None) -> frozenset[str]:
    """The columns that the parser may read as floats at once, since a dot can mean nothing else."""
    if decimal or layout.separator == ",":
        return frozenset(() if decimal == "," else layout.header)
    lines = islice(io.StringIO(head), layout.lines_above, None)
    columns = zip_longest(*islice(_reader(lines, layout.separator, strict=False), 8))
    return frozenset(
        name
        for name, cells in zip(layout.header, columns, strict=False)
        if len(proofs(pl.Series(cells, dtype=pl.String), "."))
    )


def _reader(lines: Iterator[str] | Sequence[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), BLOCK_CHARS * MOST_BLOCKS_IN_A_ROW))
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=separator != " ")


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


def _names(layout: _Layout) -> list[str]:
    return [str(index) for index in range(len(layout.header))]


def _with_polars(block: str, layout: _Layout, numbers: frozenset[str]) -> pl.DataFrame:
    names = _names(layout)
    data = (layout.separator.join(names) + "\n" + block).encode()
    spaced_quotes = '"' in block and _has_spaced_quotes(data, layout.separator)
    for floats in () if spaced_quotes else dict.fromkeys([numbers, frozenset()]):
        schema = {
            name: pl.Float64 if column in floats else pl.String
            for name, column in zip(names, layout.header, strict=True)
        }
        try:
            return pl.read_csv(data, separator=layout.separator, schema=schema).rechunk()
        except pl.exceptions.ComputeError:
            continue
    return _with_care(block, layout)


def _has_spaced_quotes(data: bytes, separator: str) -> bool:
    """As in `1, "a"`, where polars would keep the quotes."""
    shape = rf'[\n\x{ord(separator):02x}] +"'
    return bool(pl.Series([data]).cast(pl.String).str.contains(shape).item())


def _with_pandas(block: str, layout: _Layout, numbers: frozenset[str]) -> pl.DataFrame:
    import pandas as pd

    if '"' in block:  # pandas lets bad quoting through
        return _with_care(block, layout)
    try:
        frame = pd.read_csv(
            io.StringIO(layout.separator.join(_names(layout)) + "\n" + block),
            sep=layout.separator,
            header=None,  # or a first row that is too long would become an index
            dtype=str,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
        )
    except pd.errors.ParserError:
        return _with_care(block, layout)
    return pl.from_pandas(frame).slice(1).cast(pl.String).rechunk()


def _with_care(block: str, layout: _Layout) -> pl.DataFrame:
    """For what the quick parsers refuse: a quote inside a cell, as in `5" disk`, is just text."""
    width = len(layout.header)
    try:
        rows = list(_reader(io.StringIO(block), layout.separator))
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


def _selected(block: pl.DataFrame, layout: _Layout, selection: Selection) -> pl.DataFrame:
    columns = block.get_columns()
    if repeats_header(columns, layout.header).any():
        raise _Irregular
    chosen = [
        columns[layout.header.index(column)].alias(name)
        for column, name in zip(selection.columns, selection.names, strict=True)
    ]
    frame = pl.DataFrame(chosen) if chosen else pl.DataFrame(height=block.height)
    quickest_first = sorted(columns, key=lambda column: column.dtype == pl.String)
    return flag_empty_rows(frame, quickest_first) if len(columns) > 1 else frame


def _rows(text: Text, layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    with text() as stream:
        reader = _reader(islice(stream, layout.lines_above, None), layout.separator)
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


def _fault(text: Text, layout: _Layout) -> ModelcheckError:
    header = [name.strip() for name in layout.header]
    for line, cells in _rows(text, layout):
        place = f"{layout.name}, line {line:,}"
        if _too_long(cells, len(header)):
            return ModelcheckError(
                f"{place}: the row has too many cells: {len(cells)}, under a header of "
                f"{len(header)}. Quote cells that hold {layout.separator!r}, and name every column."
            )
        padded = chain(cells, [""] * len(header))
        if all(
            cell.strip('\ufeff" \t') == name
            for name, cell in zip(header, padded, strict=False)
            if name
        ):
            return ModelcheckError(f"{place}: the header is repeated among the rows. Remove it.")
    return ModelcheckError(
        f"{layout.name}: stray quotes hide where the rows end. "
        'Quote the cells that hold one, and write it twice ("").'
    )
