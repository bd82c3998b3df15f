"""Blocks of whole rows in standard CSV, from blocks of lines in the ways that people write it."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from modelcheck.tables.formats.text import count

BLANK = " "  # As a separator it stands for any run of blanks and tabs.
MOST_CELL_BYTES = 16_000_000  # A quote that stays open for longer is taken for a stray one.

_SPARK_CELL = re.compile(rb'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_ESCAPED = re.compile(rb'\\(["\\])')
_QUOTED_WORD = re.compile(rb'(?<![^ \t\n])("(?:[^"]++|"")*+")(?=[ \t\n])')


def row_blocks(blocks: Iterable[bytes], separator: str, skip: int = 0) -> Iterator[bytes]:
    """The rows below the first `skip` lines. A line end between quotes does not end a block."""
    is_escaped: bool | None = None  # whether quotes are written \", once some block can tell
    rest = bytearray()  # the lines since a quote was opened

    def standard(block: bytes) -> bytes:
        block = _SPARK_CELL.sub(_with_quotes_doubled, block) if is_escaped else block
        return _with_single_blanks(block) if separator == BLANK else block

    for block in _below(blocks, skip):
        if is_escaped is None and b"\\" in block and b'\\"' in block:
            is_escaped = _escapes_quotes(bytes(rest) + block, separator)
        end = _end_of_rows(_without_escapes(block) if is_escaped else block, is_open=bool(rest))
        if not end and len(rest) > MOST_CELL_BYTES:
            end = len(block)
        if end:
            yield standard(bytes(rest) + block[:end])
            rest.clear()
        rest += block[end:]
    if rest:
        yield standard(bytes(rest))


def _below(blocks: Iterable[bytes], skip: int) -> Iterator[bytes]:
    for block in blocks:
        *above, block = block.split(b"\n", skip)
        skip -= len(above)
        yield block


def _end_of_rows(block: bytes, is_open: bool) -> int:
    """The last line end at which no quote is open, or else 0. One may be open from the start."""
    end = len(block)
    quotes = is_open + (count(block, '"') if b'"' in block else 0)
    while quotes % 2 and end:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end) + 1) + 1
        quotes -= block.count(b'"', start, end)
        end = start
    return end


def is_well_quoted(block: bytes, separator: str) -> bool:
    """Quotes enclose whole cells. With any other, the quick parsers may run rows together."""
    return b'"' not in block or all(_quoting(block, separator))


def _quoting(block: bytes, separator: str) -> tuple[bool, bool]:
    """Whether every quote stands at the edge of a cell, and whether the last one closes."""
    codes = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    # Before a quote at the very start comes index -1, which holds a line feed.
    outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    return not outside.tobytes().translate(None, f'"\n{separator}'.encode()), len(quotes) % 2 == 0


def _escapes_quotes(block: bytes, separator: str) -> bool:
    """Spark puts a backslash before a quote. The standard reading wins wherever it fits as well."""
    as_spark = _quoting(_without_escapes(block), separator)
    return as_spark[0] and as_spark > _quoting(block, separator)


def _without_escapes(block: bytes) -> bytes:
    return block.replace(b"\\\\", b"__").replace(b'\\"', b"__")


def _with_quotes_doubled(cell: re.Match[bytes]) -> bytes:
    return b'"' + _ESCAPED.sub(rb"\1", cell[1]).replace(b'"', b'""') + b'"'


def _with_single_blanks(block: bytes) -> bytes:
    """One blank between cells, and none at the ends of a line."""
    pieces = _QUOTED_WORD.split(block) if b'"' in block else [block]
    for index in range(0, len(pieces), 2):
        piece = pieces[index].replace(b"\t", b" ")
        while b"  " in piece:
            piece = piece.replace(b"  ", b" ")
        pieces[index] = piece.replace(b" \n", b"\n").replace(b"\n ", b"\n")
    return b"".join(pieces).lstrip(b" ")
