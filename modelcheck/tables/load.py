"""The way in: from sources and a request to one typed table.

Source.open -> Raw (a header and raw parts) -> Columns (surveyed) -> spans -> typed or join -> Table

Nested fields, spans and joins are imported only by a run that has them.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from modelcheck.errors import ModelcheckError
from modelcheck.progress import step
from modelcheck.tables.columns import Columns, read_columns
from modelcheck.tables.header import folded
from modelcheck.tables.raw import Raw
from modelcheck.tables.sources import Source
from modelcheck.tables.sources.secrets import guarded, hide
from modelcheck.tables.suppliers import Roles, SideFault, plan_columns
from modelcheck.tables.table import Request, Side, Table
from modelcheck.tables.typed import decided, typed


def load(
    data: Source,
    request: Request,
    *,
    targets: Source | None = None,
    baseline: Source | None = None,
    id: str | Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    outputs: Collection[str] = (),
    role: str = "data",
    strict: bool = True,
) -> Table:
    """Read `data`, joined on `id` with `targets` (for the column `target`) and `baseline`.

    A target that is derived from several columns is given as their names.

    `outputs` names the model's own columns, which no other table may stand in for. Unless `strict`,
    a need or a joined table that cannot be read is left out, with the reason in `Table.faults` or
    `Table.side_faults`, and only what spoils `data` as a whole raises.
    """
    given: dict[Side, Source | None] = {"data": data, "targets": targets, "baseline": baseline}
    sources = {side: source for side, source in given.items() if source}
    roles = Roles(_names(id), frozenset(map(folded, _names(target))), frozenset(outputs))
    secrets = [text for source in sources.values() for text in source.secrets]
    with step(f"Reading {data.name(role)}"), guarded(role, *secrets):
        table = _read(sources, request, roles, role, strict)
        if strict and table.faults:
            raise ModelcheckError(next(iter(table.faults.values())))
    return replace(
        table,
        faults={need: hide(fault, *secrets) for need, fault in table.faults.items()},
        side_faults={side: hide(fault, *secrets) for side, fault in table.side_faults.items()},
    )


def columns_of(source: Source, names: Iterable[str], role: str = "data") -> tuple[str, ...]:
    """The header alone. `names` tell it from the lines of titles that may stand above it."""
    with guarded(role, *source.secrets):
        return source.open(frozenset(map(folded, names)), role).header


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _read(
    sources: Mapping[Side, Source], request: Request, roles: Roles, role: str, strict: bool
) -> Table:
    """Start again without a table that proves unusable, so that it leaves no trace on the rest."""
    names = [need.name for need in request.needs] + list(roles.ids if len(sources) > 1 else ())
    wanted = frozenset(map(folded, names))
    fields = {*names, *(need.name for need in request.optional | request.patterns)}
    headers: dict[Side, tuple[str, ...]] = {}
    raws: dict[Side, Raw] = {}
    left_out: dict[Side, str] = {}
    while True:
        sides = [side for side in sources if side not in left_out]
        try:
            if len(sides) > 1 and not roles.ids:
                remedy = "Name its column: `columns: {id: NAME}`."
                raise SideFault(sides[1], f"`{sides[1]}` is joined on an id. {remedy}")
            for side in (side for side in sides if side not in raws):
                with _blaming(side, sources[side]):
                    raw = sources[side].open(wanted, role if side == "data" else side)
                    headers[side], raws[side] = raw.header, _with_fields(raw, fields)
            usable = {side: raws[side] for side in sides}
            table = _table(sources, usable, left_out, request, roles, role, strict)
            return replace(table, header=headers["data"], side_faults=left_out)
        except SideFault as fault:
            if strict:
                raise ModelcheckError(fault.message) from None
            at_fault = sides[1:] if fault.side == "data" else [fault.side]
            left_out |= dict.fromkeys(at_fault, fault.message)


def _with_fields(raw: Raw, names: Collection[str]) -> Raw:
    if not any("." in name or "[" in name for name in names):
        return raw
    from modelcheck.tables.formats.fields import with_fields

    return with_fields(raw, names)


def _table(
    sources: Mapping[Side, Source],
    raws: Mapping[Side, Raw],
    left_out: Mapping[Side, str],
    request: Request,
    roles: Roles,
    role: str,
    strict: bool,
) -> Table:
    plan = plan_columns(raws, left_out, request, roles)
    spans = request.spans
    for need, fault in plan.faults.items():
        if strict or (spans and need == spans[0]):
            raise ModelcheckError(fault)
    if len(raws) == 1:
        columns = read_columns(raws["data"], plan.columns["data"], request, role)
        if spans:
            from modelcheck.tables.spans import within

            columns = within(columns, *spans)
        table = typed(columns, decided(columns, plan.suppliers, plan.unasked))
    else:
        from modelcheck.tables.join import join

        tables: dict[Side, Columns] = {}
        whole = replace(request, spans=None)  # A row outside the spans rules out its partners too.
        for side, raw in raws.items():
            with _blaming(side, sources[side]):
                own_role = role if side == "data" else side
                tables[side] = read_columns(raw, plan.columns[side], whole, own_role)
        table = join(tables, plan, spans)
    return replace(table, faults={**plan.faults, **table.faults})


@contextmanager
def _blaming(side: Side, source: Source) -> Iterator[None]:
    """What goes wrong in reading a table other than `data` is a fault of that side alone."""
    try:
        with guarded(side, *source.secrets) if side != "data" else nullcontext():
            yield
    except ModelcheckError as error:
        if side == "data":
            raise
        raise SideFault(side, str(error)) from None
