"""What the rule file and the source say about how one column's cells are spelt."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from modelcheck.tables.raw import FILE
from modelcheck.tables.table import Kind


@dataclass(frozen=True)
class ParseOptions:
    """How to read one need."""

    kind: Kind  # A natural need has the kind of its contract's type, if there is one.
    timezone: str
    time_format: str | None
    decimal: str | None  # The decimal mark, if it was stated.
    separators: tuple[str | None, ...]  # Of each file.
    missing: frozenset[str]
    lenient: bool  # A cell that cannot be read is missing, and no fault.
    has_contract: bool  # Its `missing` counts the cells whose JSON is broken.

    def dot_is_certain(self, file: int) -> bool:
        """Whether the decimal mark of that file can only be a dot."""
        return self.decimal == "." or (self.decimal is None and self.separators[file] == ",")

    def comma_may_be_decimal(self, file: int) -> bool:
        """Whether that file may write 1.5 as `1,5`."""
        return bool(self.decimal or self.separators[file]) and not self.dot_is_certain(file)


Run = tuple[int, int, int]
"""Neighbouring rows of one file in a part: the file's number, the first row, and how many."""


def runs_of(part: pl.DataFrame) -> list[Run]:
    """Which file the rows of a part are from."""
    if FILE not in part or not part.height:
        return [(0, 0, part.height)]
    runs, start = [], 0
    for length, file in part.get_column(FILE).rle().struct.unnest().iter_rows():
        runs.append((file, start, length))
        start += length
    return runs


def by_file(values: pl.Series, runs: list[Run]) -> Iterator[tuple[int, pl.Series]]:
    """Each file's cells, since no file may change how another's are read."""
    for file, start, length in runs:
        yield file, values if len(runs) == 1 else values.slice(start, length)
