"""A table that a library gives as Arrow batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from modelcheck.tables.formats.arrays import from_array
from modelcheck.tables.formats.scans import Scan, gather
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.secrets import guarded


def table_of(
    name: str,
    secrets: Sequence[str],
    header: Sequence[str],
    batches: Callable[[Sequence[str], Selection], Iterable[Any]],
    about_rows: int,
    count: Callable[[], int],
    note: str,
) -> Raw:
    """`batches` gives the named columns. `count` is asked only if the rows were narrowed."""

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        with guarded(name, *secrets):
            for batch in batches(selection.columns or header[:1], selection):
                columns = [from_array(batch.column(column)) for column in selection.columns]
                named = dict(zip(selection.names, columns, strict=True))
                yield pl.DataFrame(named or None, height=len(batch))

    def guarded_count() -> int:
        with guarded(name, *secrets):
            return count()

    scan = Scan(tuple(header), frames, about_rows, counted=False, notes=(note,))
    return replace(gather(name, [(name, scan)]), count=guarded_count)
