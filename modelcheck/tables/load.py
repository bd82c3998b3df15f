"""The way in: from sources and a request to one typed table.

Source.open -> Raw (a header and raw parts) -> typed -> join -> Table
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.progress import step
from modelcheck.tables.header import folded
from modelcheck.tables.join import join
from modelcheck.tables.raw import Spans
from modelcheck.tables.sources import Source
from modelcheck.tables.sources.secrets import guarded
from modelcheck.tables.suppliers import plan_columns
from modelcheck.tables.table import Need, Request, Side, Table
from modelcheck.tables.typed import typed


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
    secrets = [text for source in sources.values() for text in source.secrets]
    with step(f"Reading {data.name(role)}"), guarded(role, *secrets):
        return _read(sources, request, id, target, frozenset(outputs), role)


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
    raws = {side: source.open(wanted, roles[side]) for side, source in sources.items()}
    plan = plan_columns(raws, request, id if joining else None, target, outputs)

    if joining:  # a row's time may be in another table
        request = replace(request, spans=None)
    tables = {side: typed(raws[side], plan.columns[side], request, roles[side]) for side in raws}
    if joining:
        return join(tables, plan)
    parts = tables["data"].parts
    if spans := request.spans:
        parts = parts.expand(lambda part: [_within(part, *spans)])
    return replace(tables["data"], parts=parts.keep())


def _within(part: pl.DataFrame, time: Need, spans: Spans) -> pl.DataFrame:
    micros = pl.col(time.column).cast(pl.Int64)
    inside = (micros.is_between(*pl.Series(span).dt.epoch("us"), closed="left") for span in spans)
    return part.filter(pl.any_horizontal(micros.is_null(), *inside)).rechunk()
