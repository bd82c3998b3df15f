"""A full join on the id, written over parts, so that it runs wherever they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations, permutations
from math import ceil
from typing import Any

import polars as pl

from modelcheck.errors import counted, some
from modelcheck.parts import PART_ROWS
from modelcheck.tables.agreement import first_disagreement
from modelcheck.tables.cells.conversion import widened
from modelcheck.tables.cells.readings import Reading, stored_types
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.columns import Columns, frame_of
from modelcheck.tables.formats.scans import in_parts
from modelcheck.tables.header import folded
from modelcheck.tables.ids import (
    Piece,
    SideFault,
    id_names,
    id_readers,
    in_buckets,
    read_ids,
    refuse_unusable_ids,
)
from modelcheck.tables.suppliers import Plan
from modelcheck.tables.table import Need, Origin, Side, Table, found_in
from modelcheck.tables.typed import Decisions, decided, has_column, origin_of, typed_parts

MOST_LOCAL_BUCKETS = 64
_SHOWN_IDS = 3


@dataclass(frozen=True)
class _Layout:
    """What a worker needs to know about the tables."""

    names: Mapping[Side, str]
    readings: Mapping[Side, Mapping[Need, Reading]]  # Those that have a column.
    ids: Sequence[Need]
    id_types: Mapping[str, pl.DataType | None]
    compared: Sequence[tuple[Side, Side, Need]]  # Two tables, and the target that both hold.


Lonely = tuple[int, list[Any]]  # Rows without a partner, and a few of their ids.


def join(tables: Mapping[Side, Columns], plan: Plan) -> Table:
    """One row for each id that any table has, or else `SideFault`."""
    for side, columns in tables.items():
        for need in plan.ids:
            refuse_unusable_ids(side, columns, need)
    decisions = {side: _decided(columns, plan) for side, columns in tables.items()}
    readers, names = id_readers(tables, plan.ids), id_names(plan.ids)
    layout = _Layout(
        {side: columns.raw.name for side, columns in tables.items()},
        {
            side: {need: how for need, how in own.readings.items() if has_column(need, how)}
            for side, own in decisions.items()
        },
        plan.ids,
        {name: reader.dtype for name, reader in zip(names, readers["data"], strict=True)},
        list(_compared(decisions, plan)),
    )
    parts = {
        side: typed_parts(columns, layout.readings[side], partial(read_ids, readers[side]))
        for side, columns in tables.items()
    }
    buckets = in_buckets(parts, names, bucket_count(tables))
    joined = buckets.expand(lambda bucket: [_joined(bucket[1], layout)]).keep()
    found = joined.total(partial(_findings, layout), _merge)
    for side in tables:
        if side in found:
            raise SideFault(side, found[side])

    suppliers, faults = _suppliers(decisions, plan)
    readings = {need: _reading(need, sides, decisions) for need, sides in suppliers.items()}
    filled = {need: sides for need, sides in suppliers.items() if has_column(need, readings[need])}
    flags = [found_in(side) for side in tables] if found else []
    finish = partial(_finished, filled, readings, plan.target, flags)
    stored = {need: tables[sides[0]] for need, sides in filled.items() if need.kind == "stored"}
    return Table(
        joined.expand(finish).keep(),
        {need: reading.kind for need, reading in readings.items()},
        tuple(_origin(side, tables[side], layout, found) for side in tables),
        {need: sides[0] for need, sides in suppliers.items() if sides[0] != "data"},
        faults=faults,
        widths={need: reading.width for need, reading in readings.items() if reading.width},
        untyped=frozenset(
            need for need, own in stored.items() if own.raw.is_untyped(own.names[need])
        ),
        timeless=frozenset(need for need, own in stored.items() if own.raw.timeless),
    )


def bucket_count(tables: Mapping[Side, Columns]) -> int:
    """How many buckets of ids to make. A cluster does better with fewer and larger ones."""
    count = ceil(max(1, *(columns.height for columns in tables.values())) / PART_ROWS)
    is_local = all(columns.parts.local for columns in tables.values())
    return min(count, MOST_LOCAL_BUCKETS) if is_local else ceil(count / 8)


def _decided(columns: Columns, plan: Plan) -> Decisions:
    """As for one table, but the parts of a bucket must share a type for the stored cells too."""
    only_ids = set(plan.ids) - plan.suppliers.keys() - set(plan.truths)
    only_ids -= {replace(need, kind="key") for need in plan.suppliers if need.kind == "natural"}
    needs = [need for need in columns.names if need not in only_ids]
    decisions = decided(columns, needs, plan.unasked)
    readings = dict(decisions.readings)
    for need in (need for need in needs if need.kind == "stored"):
        dtypes = stored_types(columns.evidence[need]) or {pl.Null()}
        empty = [pl.DataFrame(schema={"cell": dtype}) for dtype in dtypes]
        readings[need] = Reading("stored", pl.concat(empty, how="vertical_relaxed").dtypes[0])
    return replace(decisions, readings=readings)


def _compared(decisions: Mapping[Side, Decisions], plan: Plan) -> Iterator[tuple[Side, Side, Need]]:
    """The first way of reading the target that suits both of two tables."""
    for first, second in combinations(decisions, 2):
        met = {
            side: [
                need
                for need in plan.truths
                if (reading := decisions[side].readings.get(need)) and has_column(need, reading)
            ]
            for side in (first, second)
        }
        source, copy = (second, first) if second == "targets" else (first, second)
        unread = [fault for need in met[source] if (fault := decisions[copy].faults.get(need))]
        if shared := [need for need in met[first] if need in met[second]]:
            yield first, second, shared[0]
        elif unread:  # A copy that cannot be read cannot be shown to agree.
            raise SideFault(second, unread[0])


def _of(side: Side, need: Need) -> str:
    return f"{side} has {need.column}"


def _joined(pieces: Sequence[Piece], layout: _Layout) -> pl.DataFrame | tuple[Side, str]:
    """One bucket of ids with every table's columns side by side, or the table at fault and why."""
    names, frames = list(layout.id_types), []
    for side, readings in layout.readings.items():
        own = [piece for owner, piece in pieces if owner == side]
        schema = {need.column: reading.dtype for need, reading in readings.items()}
        frame = pl.concat(own or [pl.DataFrame(schema={**schema, **layout.id_types})], rechunk=True)
        if problem := _id_problem(frame.select(names), layout.ids):
            return side, f"{layout.names[side]}: {problem}"
        columns = {_of(side, need): need.column for need in readings}
        frames.append(frame.select(*names, **columns, **{found_in(side): pl.lit(True)}))
    joined = reduce(
        lambda left, right: left.join(
            right, names, "full", coalesce=True, maintain_order="left_right"
        ),
        frames,
    ).with_columns(pl.col(found_in(side)).is_not_null() for side in layout.names)
    for first, second, target in layout.compared:
        if found := first_disagreement(joined[_of(first, target)], joined[_of(second, target)]):
            row, left, right = found
            return second, (
                f"The tables disagree on {target.name!r}: for the id "
                f"{some([_spelt(joined.select(names).row(row))])}, {layout.names[first]} has "
                f"{some([left])} and {layout.names[second]} has {some([right])}. "
                "Correct it, or keep the target in one table only."
            )
    return joined


def _id_problem(ids: pl.DataFrame, needs: Sequence[Need]) -> str | None:
    for values, need in zip(ids, needs, strict=True):
        if values.has_nulls():
            return f"the id in {need.name!r} is empty in some rows. A join needs one in every row."
    # Sorted hashes show quickly that nothing repeats. Only if two are equal are the ids compared.
    hashes = ids.hash_rows().to_numpy().copy()
    hashes.sort()
    if (hashes[1:] == hashes[:-1]).any() and (repeated := ids.filter(ids.is_duplicated())).height:
        return (
            f"the id {some([_spelt(repeated.sort(ids.columns).row(0))])} occurs more than once in "
            f"{some(need.name for need in needs)}. A join needs one row for each id. If it takes "
            "several columns to tell the rows apart, name them all: `columns: {id: [A, B]}`."
        )
    return None


def _spelt(id: Sequence[object]) -> str:
    return ", ".join(map(str, id))


def _findings(
    layout: _Layout, joined: pl.DataFrame | tuple[Side, str]
) -> Iterator[tuple[Side | tuple[Side, Side], Any]]:
    """A side with its fault, or two sides with the rows that the first has and the second lacks."""
    if isinstance(joined, tuple):
        yield joined
        return
    names = list(layout.id_types)
    for has, lacks in permutations(layout.names, 2):
        alone = joined.get_column(found_in(has)) & ~joined.get_column(found_in(lacks))
        if alone.any():
            ids = joined.select(names).filter(alone)
            yield (has, lacks), (ids.height, sorted(ids.bottom_k(_SHOWN_IDS + 1, by=names).rows()))


def _merge(first: Any, second: Any) -> str | Lonely:
    if isinstance(first, str):
        return min(first, str(second))
    return first[0] + second[0], sorted(first[1] + second[1])[: _SHOWN_IDS + 1]


def _origin(side: Side, columns: Columns, layout: _Layout, lonely: Mapping[Any, Lonely]) -> Origin:
    notes = [
        f"{counted(count, 'row')} with no partner in {layout.names[lacks]} "
        f"(id {some(map(_spelt, ids), _SHOWN_IDS)})"
        for (has, lacks), (count, ids) in sorted(lonely.items())
        if has == side
    ]
    origin = origin_of(columns, layout.readings[side])
    return replace(origin, notes=(*origin.notes, *notes))


def _suppliers(
    decisions: Mapping[Side, Decisions], plan: Plan
) -> tuple[dict[Need, tuple[Side, ...]], dict[Need, str]]:
    """The tables that can supply each need, and the faults of the other needs."""
    suppliers, faults = {}, {}
    for need, sides in plan.suppliers.items():
        if found := [
            decisions[side].faults[need] for side in sides if need in decisions[side].faults
        ]:
            faults[need] = found[0]
        elif all(need in decisions[side].readings for side in sides):
            readings = {side: decisions[side].readings[need] for side in sides}
            suppliers[need] = tuple(
                side for side in sides if _can_stand_in(need, readings[sides[0]], readings[side])
            )
    return suppliers, faults


def _can_stand_in(need: Need, first: Reading, later: Reading) -> bool:
    """Lists, matrices and stored cells cannot be brought to one type, as other values can."""
    if need.kind in ("list", "stored") or first.width or later.width:
        return first == later
    return True


def _reading(need: Need, sides: Sequence[Side], decisions: Mapping[Side, Decisions]) -> Reading:
    first, *others = (decisions[side].readings[need] for side in sides)
    return first if all(other.kind == first.kind for other in others) else Reading("key", None)


def _finished(
    suppliers: Mapping[Need, Sequence[Side]],
    readings: Mapping[Need, Reading],
    target: str | None,
    flags: Sequence[str],
    joined: pl.DataFrame | tuple[Side, str],
) -> Iterator[pl.DataFrame]:
    """One column for each need. There are `flags` only if some row of the table lacks a partner."""
    assert isinstance(joined, pl.DataFrame)
    columns = [joined.get_column(flag) for flag in flags]
    for need, sides in suppliers.items():
        is_key = readings[need].kind == "key"
        stored = replace(need, kind="key") if is_key and len(sides) > 1 else need
        offers = [joined.get_column(_of(side, stored)) for side in (sides if flags else sides[:1])]
        if len({offer.dtype for offer in offers}) > 1:
            offers = [as_text(offer) if is_key else widened(offer) for offer in offers]
        values, found = offers[0], joined.get_column(found_in(sides[0]))
        for side, offer in zip(sides[1:], offers[1:], strict=False):
            values = values.zip_with(found, offer)
            found = found | joined.get_column(found_in(side))
        columns.append(values.alias(need.column))
        is_target = target is not None and folded(target) == folded(need.name)
        if flags and not need.of_baseline and not (is_target and sides[0] == "targets"):
            columns.append((~found & ~joined.get_column(found_in("data"))).alias(need.unknown))
    yield from in_parts([frame_of(columns, joined.height)])
