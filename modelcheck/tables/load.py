"""The way in: from sources and a request to one typed table."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cache import reading_once, remembered
from modelcheck.tables.files import open_path
from modelcheck.tables.frames import scan_frame
from modelcheck.tables.header import absent, find_column, fitting, wanted_names
from modelcheck.tables.locations import input_files
from modelcheck.tables.raw import Raw, gather
from modelcheck.tables.secrets import guarded
from modelcheck.tables.source import Source
from modelcheck.tables.table import Need, Request, Table
from modelcheck.tables.typed import typed

__all__ = ["input_files", "load", "reading_once"]


def load(
    data: Source,
    request: Request,
    *,
    targets: Source | None = None,
    baseline: Source | None = None,
    id: str | None = None,
    target: str | None = None,
    role: str = "data",
) -> Table:
    """Read `data`, joined on `id` with `targets` (for the column `target`) and `baseline`."""
    sources = [source for source in (data, targets, baseline) if source]

    def read() -> Table:
        with guarded(role, *(text for one in sources for text in (one.path, one.url, one.query))):
            return _alone(data, request, role)

    return remembered(sources, (request, targets is None, id, target, role), read)


def open_source(source: Source, wanted: frozenset[str], role: str) -> Raw:
    """The one place that knows every kind of source. `wanted` are names to know the header by."""
    if source.frame is not None:
        with guarded(role):
            return gather(role, {role: scan_frame(source.frame, role)}, source.decimal)
    if source.path is not None and source.engine is None:
        return open_path(source, wanted)
    raise ModelcheckError(f"{role}: this kind of source cannot be read.")


def _alone(source: Source, request: Request, role: str) -> Table:
    raw = open_source(source, wanted_names(request), role)
    columns = {}
    for need in sorted(request.needs, key=lambda need: need.column):
        columns[need] = find_column(need.name, raw.header, raw.name)
        if columns[need] is None:
            raise absent(need.name, raw.header, raw.name)
    for pattern in request.patterns:
        columns |= fitting(pattern, raw.header)
    if request.everything:
        columns = {Need(c.strip(), k): c for c in raw.header for k in ("natural", "key")} | columns
    table = typed(raw, columns, request, role)
    parts = table.parts
    if span := request.span:
        parts = parts.expand(lambda part: [_within(part, *span)])
    return replace(table, parts=parts.keep())


def _within(part: pl.DataFrame, time: Need, start: datetime, end: datetime) -> pl.DataFrame:
    micros = pl.col(time.column).cast(pl.Int64)
    low, high = (pl.Series([moment]).dt.epoch("us").item() for moment in (start, end))
    return part.filter(micros.is_between(low, high, closed="left") | micros.is_null()).rechunk()
