"""The way in: from sources and a request to one typed table.

open_source -> Raw (a header and raw parts) -> typed -> join -> Table
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.progress import step
from modelcheck.tables.formats.frames import scan_frame
from modelcheck.tables.formats.scans import gather
from modelcheck.tables.header import folded
from modelcheck.tables.join import join
from modelcheck.tables.raw import Raw
from modelcheck.tables.sources.files import open_path
from modelcheck.tables.sources.locations import input_files
from modelcheck.tables.sources.secrets import guarded, hide, texts_of
from modelcheck.tables.sources.source import Source
from modelcheck.tables.suppliers import plan_columns
from modelcheck.tables.table import Need, Request, Side, Table
from modelcheck.tables.typed import typed

__all__ = ["input_files", "load"]


def load(
    data: Source,
    request: Request,
    *,
    targets: Source | None = None,
    baseline: Source | None = None,
    id: str | None = None,
    target: str | None = None,
    outputs: Collection[str] = (),
    role: str = "data",
) -> Table:
    """Read `data`, joined on `id` with `targets` (for the column `target`) and `baseline`.

    `outputs` names the model's own columns, which no other table may stand in for.
    """
    given: dict[Side, Source | None] = {"data": data, "targets": targets, "baseline": baseline}
    sources = {side: source for side, source in given.items() if source}
    texts = [text for one in sources.values() for text in texts_of(one)]
    with step(f"Reading {hide(data.path or role, data.path)}"), guarded(role, *texts):
        return _read(sources, request, id, target, frozenset(outputs), role)


def open_source(source: Source, wanted: frozenset[str], role: str) -> Raw:
    """The one place that knows every kind of source. `wanted` are names to know a header by."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(source.frame).__mro__}
    if source.engine == "spark" or "pyspark" in libraries:
        with _extra("spark", role):
            from modelcheck.tables.sources.spark.frames import open_spark
        return open_spark(source, role)
    if source.url is not None:
        with _extra("sql", role):
            from modelcheck.tables.sources.sql import open_query
        return open_query(source, role)
    if source.frame is not None:
        return gather(role, [(role, scan_frame(source.frame, role))], source.decimal)
    return open_path(source, wanted)


@contextmanager
def _extra(extra: str, role: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelcheckError(
            f"{role}: this source needs {error.name}, which is not installed. "
            f'In modelcheck\'s folder, run: pip install ".[{extra}]"'
        ) from None


def _read(
    sources: Mapping[Side, Source],
    request: Request,
    id: str | None,
    target: str | None,
    outputs: frozenset[str],
    role: str,
) -> Table:
    joining = len(sources) > 1
    if joining and id is None:
        raise ModelcheckError(
            f"`{list(sources)[1]}` is joined on an id. Name its column: `columns: {{id: NAME}}`."
        )
    roles = {side: role if side == "data" else side for side in sources}
    names = [need.name for need in request.needs] + ([id] if id and joining else [])
    wanted = frozenset(map(folded, names))
    raws = {side: open_source(source, wanted, roles[side]) for side, source in sources.items()}
    plan = plan_columns(raws, request, id if joining else None, target, outputs)

    if joining:  # a row's time may be in another table
        request = replace(request, span=None)
    tables = {side: typed(raws[side], plan.columns[side], request, roles[side]) for side in raws}
    if joining:
        return join(tables, plan)
    parts = tables["data"].parts
    if span := request.span:
        parts = parts.expand(lambda part: [_within(part, *span)])
    return replace(tables["data"], parts=parts.keep())


def _within(part: pl.DataFrame, time: Need, start: datetime, end: datetime) -> pl.DataFrame:
    micros = pl.col(time.column).cast(pl.Int64)
    low, high = (pl.Series([moment]).dt.epoch("us").item() for moment in (start, end))
    return part.filter(micros.is_between(low, high, closed="left") | micros.is_null()).rechunk()
