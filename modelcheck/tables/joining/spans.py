"""Dropping the rows outside a request's spans from joined tables, with their partners."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.options import runs_of
from modelcheck.tables.columns import Columns, TimeFilter
from modelcheck.tables.formats.scans import in_parts
from modelcheck.tables.joining.buckets import Piece, in_buckets
from modelcheck.tables.joining.ids import IdReader, id_names, id_readers, read_ids
from modelcheck.tables.raw import Spans
from modelcheck.tables.spans import time_filter, with_fewer_rows
from modelcheck.tables.suppliers import SideFault
from modelcheck.tables.table import Need, Side

_INSIDE = "inside"  # The row's own time lies in the spans. A table with no time lacks the flag.


def within_joined(
    tables: Mapping[Side, Columns], ids: Sequence[Need], time: Need, spans: Spans, count: int
) -> dict[Side, Columns]:
    """Each table's rows whose id lies in the spans, by the first table that gives the id a time.

    `count` is the number of buckets to work in.
    """
    readers, names = id_readers(tables, ids), id_names(ids)
    filters = {}
    for side in (side for side, columns in tables.items() if time in columns.names):
        try:
            filters[side] = time_filter(tables[side], time, spans)
        except ModelcheckError as error:
            raise SideFault(side, str(error)) from None
    flagged = {
        side: columns.parts.expand(partial(_flagged, readers[side], filters.get(side)))
        for side, columns in tables.items()
    }
    timed = tuple(filters)
    buckets = in_buckets(flagged, names, count)
    pieces = buckets.expand(lambda bucket: _inside(bucket[1], timed, names)).keep()
    return {
        side: with_fewer_rows(columns, pieces.expand(partial(_of_side, side)), time)
        for side, columns in tables.items()
    }


def _flagged(
    readers: Sequence[IdReader], kept: TimeFilter | None, part: pl.DataFrame
) -> list[pl.DataFrame]:
    columns = read_ids(readers, part)
    if kept:
        columns.append(kept.hold(part.get_column(kept.time.column), runs_of(part)).alias(_INSIDE))
    return [part.with_columns(columns)]


def _inside(pieces: Sequence[Piece], timed: Sequence[Side], names: list[str]) -> Iterator[Piece]:
    """The rows of one bucket that stay."""
    flags = {
        side: pl.concat(own).group_by(names).agg(pl.col(_INSIDE).any().alias(side))
        for side in timed
        if (own := [piece.select(*names, _INSIDE) for owner, piece in pieces if owner == side])
    }
    for side in dict.fromkeys(owner for owner, _ in pieces):
        for part in in_parts(piece for owner, piece in pieces if owner == side):
            rows = part.select(*names, pl.col(_INSIDE) if side in timed else pl.lit(True))
            is_inside = pl.col(rows.columns[-1])
            for flag in flags.values():
                rows = rows.join(flag, names, "left", maintain_order="left")
            stays = pl.coalesce(*flags, is_inside)
            if side in timed:  # Of the rows that repeat an id, those outside the spans go.
                stays &= is_inside | ~pl.col(side).fill_null(False)
            part = part.filter(rows.select(stays).to_series()).drop(*names, _INSIDE, strict=False)
            if part.height:
                yield side, part


def _of_side(side: Side, piece: Piece) -> list[pl.DataFrame]:
    return [piece[1]] if piece[0] == side else []
