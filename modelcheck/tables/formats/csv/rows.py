"""A slow and careful parser of rows, for the header and for what the quick parsers refuse.

The standard library's parser refuses a long cell unless a limit of the whole process is raised.
"""

import re
from collections.abc import Iterable, Iterator

_OPENING = re.compile(r' *"')
_QUOTED = re.compile(r'(?:[^"]++|"")*+')


class UnclosedQuote(Exception):
    """A cell opens a quote, and does not end where the quote is closed."""


def lines_of(blocks: Iterable[bytes]) -> Iterator[str]:
    """Each line without its end. Only a line feed ends one."""
    for block in blocks:
        yield from block.decode().split("\n")[:-1]


def rows_of(
    lines: Iterable[str], separator: str, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of lines up to its end. A quote inside a cell is text."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if '"' not in line:
            yield number, [cell.lstrip(" ") for cell in line.split(separator)] if line else []
            continue
        start = 0
        cells: list[str] = []
        while start <= len(line):
            quoted: list[str] = []
            if opening := _OPENING.match(line, start):
                start = opening.end()
                while (end := _end_of_quoted(line, start)) == len(line):
                    quoted.append(line[start:])
                    if (following := next(numbered, None)) is None:
                        if strict:
                            raise UnclosedQuote
                        following = number, '"'
                    (number, line), start = following, 0
                quoted.append(line[start:end])
                start = end + 1
            end = line.find(separator, start)
            bare = line[start:] if end < 0 else line[start:end]
            if strict and quoted and bare.strip(" "):
                raise UnclosedQuote
            cells.append("\n".join(quoted).replace('""', '"') + bare.lstrip(" "))
            start += len(bare) + 1
        yield number, cells


def _end_of_quoted(line: str, start: int) -> int:
    quoted = _QUOTED.match(line, start)
    return quoted.end() if quoted else start
