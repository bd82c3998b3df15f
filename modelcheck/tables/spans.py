"""Dropping the rows outside a request's spans, before any of their other cells is judged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Parts
from modelcheck.tables.cells.options import runs_of
from modelcheck.tables.cells.readings import stored_types
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.columns import Columns, TimeFilter, with_parts
from modelcheck.tables.formats.scans import in_parts
from modelcheck.tables.ids import (
    IdReader,
    Piece,
    SideFault,
    id_names,
    id_readers,
    in_buckets,
    read_ids,
)
from modelcheck.tables.join import bucket_count
from modelcheck.tables.raw import Spans
from modelcheck.tables.table import Need, Side
from modelcheck.tables.typed import decided

_INSIDE = "inside"  # The row's own time lies in the spans. A table with no time lacks the flag.


def within(columns: Columns, time: Need, spans: Spans) -> Columns:
    """One table's rows in the spans. `read_columns` has dropped those whose times are plain."""
    kept = _time_filter(columns, time, spans)
    if stored_types(columns.evidence[time]) - {INSTANT}:

        def inside(part: pl.DataFrame) -> list[pl.DataFrame]:
            rows = part.filter(kept.hold(part.get_column(time.column), runs_of(part)))
            return [rows] if rows.height else []

        columns = _with_fewer_rows(columns, columns.parts.expand(inside).keep(), time)
    return replace(columns, spans=kept)


def within_joined(
    tables: Mapping[Side, Columns], ids: Sequence[Need], time: Need, spans: Spans
) -> dict[Side, Columns]:
    """Each table's rows whose id lies in the spans, by the first table that gives the id a time."""
    readers, names = id_readers(tables, ids), id_names(ids)
    filters = {}
    for side in (side for side, columns in tables.items() if time in columns.names):
        try:
            filters[side] = _time_filter(tables[side], time, spans)
        except ModelcheckError as error:
            raise SideFault(side, str(error)) from None
    flagged = {
        side: columns.parts.expand(partial(_flagged, readers[side], filters.get(side)))
        for side, columns in tables.items()
    }
    timed = tuple(filters)
    buckets = in_buckets(flagged, names, bucket_count(tables))
    pieces = buckets.expand(lambda bucket: _inside(bucket[1], timed, names)).keep()
    return {
        side: _with_fewer_rows(columns, pieces.expand(partial(_of_side, side)), time)
        for side, columns in tables.items()
    }


def _time_filter(columns: Columns, time: Need, spans: Spans) -> TimeFilter:
    decisions = decided(columns, [time])
    if decisions.faults:
        raise ModelcheckError(decisions.faults[time])
    return TimeFilter(time, spans, decisions.readings[time], columns.options[time])


def _with_fewer_rows(columns: Columns, parts: Parts[pl.DataFrame], time: Need) -> Columns:
    """The time column keeps its evidence, since a dropped row may be what proves day and month."""
    fewer = with_parts(columns, parts)
    whole = {need: columns.evidence[need] for need in columns.names if need == time}
    return replace(fewer, evidence={**fewer.evidence, **whole})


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
