"""A full join on `id`, written over parts, so that it runs wherever they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations, permutations
from math import ceil
from typing import Any

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError, counted, some
from modelcheck.parts import PART_ROWS, Parts
from modelcheck.tables.cells.numbers import read_numbers
from modelcheck.tables.cells.text import EXACT_IN_FLOAT, as_text, filled
from modelcheck.tables.formats.scans import in_parts
from modelcheck.tables.header import folded
from modelcheck.tables.suppliers import Plan
from modelcheck.tables.table import Kind, Need, Origin, Side, Table, found_in

MOST_LOCAL_BUCKETS = 64
_ID = "id"
_SHOWN_IDS = 3


@dataclass(frozen=True)
class _Shape:
    """What a worker needs to know about one of the tables."""

    name: str
    schema: pl.Schema
    kinds: Mapping[Need, Kind]


Shapes = Mapping[Side, _Shape]
Lonely = tuple[int, list[Any]]  # rows without a partner, and a few of their ids


def join(tables: Mapping[Side, Table], plan: Plan) -> Table:
    id = plan.id
    assert id
    # With `everything`, a column that holds lists or the like was left out.
    usable = {
        need: sides
        for need, sides in plan.suppliers.items()
        if all(need in tables[side].kinds for side in sides)
    }
    plan = replace(plan, suppliers=usable)
    shapes = {side: _shape(table) for side, table in tables.items()}
    key = _id_type([shape.schema[id.column] for shape in shapes.values()])
    buckets = ceil(max(table.origins[0].rows for table in tables.values()) / PART_ROWS)
    local = all(table.parts.local for table in tables.values())
    buckets = min(buckets, MOST_LOCAL_BUCKETS) if local else ceil(buckets / 8)

    keyed: list[Parts[tuple[Side, pl.DataFrame]]] = [
        table.parts.expand(partial(_keyed, side, shapes[side].name, id, key))
        for side, table in tables.items()
    ]
    joined = (
        reduce(lambda first, second: first.plus(second), keyed)
        .regroup(partial(_by_bucket, buckets))
        .expand(lambda bucket: [_joined(bucket[1], shapes, id, plan.target)])
        .keep()
    )
    lonely = joined.total(partial(_lonely, tuple(shapes)), _merge)
    flags = [found_in(side) for side in shapes] if lonely else []
    finished = joined.expand(lambda part: in_parts([_finished(part, shapes, plan, flags)]))
    return Table(
        finished.keep(),
        {need: _kind(need, shapes, plan) for need in plan.suppliers},
        tuple(_origin(side, tables, lonely) for side in tables),
        {need: sides[0] for need, sides in plan.suppliers.items() if sides[0] != "data"},
    )


def _shape(table: Table) -> _Shape:
    (schema,) = table.parts.total(lambda part: [(0, part.schema)], lambda one, _: one).values()
    return _Shape(table.origins[0].name, schema, table.kinds)


def _id_type(dtypes: Sequence[pl.DataType]) -> pl.DataType:
    if not all(dtype.is_integer() for dtype in dtypes):
        return pl.String()
    return pl.Int128() if {pl.UInt64(), pl.Int128(), pl.UInt128()} & set(dtypes) else pl.Int64()


def _keyed(
    side: Side, name: str, id: Need, key: pl.DataType, part: pl.DataFrame
) -> Iterator[tuple[Side, pl.DataFrame]]:
    ids = part.get_column(id.column)
    exact = 2**24 if ids.dtype == pl.Float32 else EXACT_IN_FLOAT
    if ids.dtype.is_float() and (ids.fill_nan(None).abs() >= exact).any():
        raise ModelcheckError(
            f"{name}: the ids in {id.name!r} are stored as floats, which cannot tell ids of that "
            "size apart. Store them as integers or text."
        )
    ids = as_text(ids) if key == pl.String else ids.cast(key)
    if ids.has_nulls():
        raise ModelcheckError(
            f"{name}: the id in {id.name!r} is empty in some rows. A join needs one in every row."
        )
    yield side, part.with_columns(ids.alias(_ID))


def _by_bucket(
    buckets: int, keyed: tuple[Side, pl.DataFrame]
) -> Iterator[tuple[int, tuple[Side, pl.DataFrame]]]:
    side, part = keyed
    numbers = (
        (part.get_column(_ID).hash() % buckets)
        .cast(pl.UInt16 if buckets < 1 << 16 else pl.UInt32)
        .to_numpy()
    )
    ordered = part[numbers.argsort(kind="stable")]  # a radix sort, for 16 bits
    start = 0
    for bucket, height in enumerate(np.bincount(numbers).tolist()):
        if height:
            yield bucket, (side, ordered.slice(start, height))
        start += height


def _of(side: Side, need: Need) -> str:
    return f"{side} has {need.column}"


def _joined(
    pieces: Sequence[tuple[Side, pl.DataFrame]], shapes: Shapes, id: Need, target: Need | None
) -> pl.DataFrame:
    """One bucket of ids, with every table's columns side by side."""
    frames = []
    for side, shape in shapes.items():
        own = [piece for owner, piece in pieces if owner == side]
        nothing = {**shape.schema, _ID: pieces[0][1].schema[_ID]}
        frame = pl.concat(own, rechunk=True) if own else pl.DataFrame(schema=nothing)
        ids = frame.get_column(_ID)
        if ids.n_unique() < len(ids):
            raise ModelcheckError(
                f"{shape.name}: the id {some([ids.filter(ids.is_duplicated()).sort()[0]])} occurs "
                f"more than once in {id.name!r}. A join needs one row for each id."
            )
        columns = {_of(side, need): need.column for need in shape.kinds}
        frames.append(frame.select(_ID, **columns, **{found_in(side): pl.lit(True)}))
    joined = reduce(
        lambda left, right: left.join(
            right, _ID, "full", coalesce=True, maintain_order="left_right"
        ),
        frames,
    ).with_columns(pl.col(found_in(side)).is_not_null() for side in shapes)
    if target:
        _check_targets(joined, target, shapes)
    return joined


def _check_targets(joined: pl.DataFrame, target: Need, shapes: Shapes) -> None:
    sides = [side for side, shape in shapes.items() if target in shape.kinds]
    for first, second in combinations(sides, 2):
        rows = joined.select(_ID, one=_of(first, target), other=_of(second, target))
        if rows.schema["one"] == rows.schema["other"]:
            rows = rows.filter(pl.col("one") != pl.col("other"))
        ids, one, other = rows.get_column(_ID), as_text(rows["one"]), as_text(rows["other"])
        if len(differ := _disagree(one, other).arg_true()):
            row = differ[0]
            raise ModelcheckError(
                f"The tables disagree on {target.name!r}: for the id {some([ids[row]])}, "
                f"{shapes[first].name} has {some([one[row]])} and {shapes[second].name} has "
                f"{some([other[row]])}. Correct it, or keep the target in one table only."
            )


def _disagree(one: pl.Series, other: pl.Series) -> pl.Series:
    """As labels or as numbers, not as spellings. A fraction may have been stored as Float32."""
    if not (one != other).any():
        return one != other
    a, b = read_numbers(one, "."), read_numbers(other, ".")
    close = (a == b) | ((a % 1 != 0) & ((a - b).abs() <= 1e-6 * a.abs()))
    spelt = filled(one).str.to_lowercase() != filled(other).str.to_lowercase()
    return spelt & ~close.fill_null(False)


def _lonely(
    sides: Sequence[Side], part: pl.DataFrame
) -> Iterator[tuple[tuple[Side, Side], Lonely]]:
    for has, lacks in permutations(sides, 2):
        alone = part.get_column(found_in(has)) & ~part.get_column(found_in(lacks))
        if alone.any():
            ids = part.get_column(_ID).filter(alone)
            yield (has, lacks), (len(ids), ids.bottom_k(_SHOWN_IDS + 1).sort().to_list())


def _merge(first: Lonely, second: Lonely) -> Lonely:
    return first[0] + second[0], sorted(first[1] + second[1])[: _SHOWN_IDS + 1]


def _origin(
    side: Side, tables: Mapping[Side, Table], lonely: Mapping[tuple[Side, Side], Lonely]
) -> Origin:
    notes = [
        f"{counted(count, 'row')} with no partner in {tables[lacks].origins[0].name} "
        f"(id {some(ids, _SHOWN_IDS)})"
        for (has, lacks), (count, ids) in sorted(lonely.items())
        if has == side
    ]
    origin = tables[side].origins[0]
    return replace(origin, notes=(*origin.notes, *notes))


def _kind(need: Need, shapes: Shapes, plan: Plan) -> Kind:
    kinds = {shapes[side].kinds[need] for side in plan.suppliers[need]}
    return kinds.pop() if len(kinds) == 1 else "key"


def _finished(part: pl.DataFrame, shapes: Shapes, plan: Plan, flags: Sequence[str]) -> pl.DataFrame:
    """One column for each need. There are `flags` only if some row of the table lacks a partner."""
    columns = [part.get_column(flag) for flag in flags]
    for need, sides in plan.suppliers.items():
        kind = _kind(need, shapes, plan)
        stored = replace(need, kind="key") if kind == "key" and len(sides) > 1 else need
        offers = [part.get_column(_of(side, stored)) for side in sides]
        if len({offer.dtype for offer in offers}) > 1:
            offers = [as_text(o) if kind == "key" else o.cast(offers[0].dtype) for o in offers]
        values, found = offers[0], part.get_column(found_in(sides[0]))
        for side, offer in zip(sides[1:], offers[1:], strict=True) if flags else ():
            values = values.zip_with(found, offer)
            found = found | part.get_column(found_in(side))
        columns.append(values.alias(need.column))
        is_target = plan.target and folded(plan.target.name) == folded(need.name)
        if flags and not need.of_baseline and not (is_target and sides[0] == "targets"):
            columns.append((~found & ~part.get_column(found_in("data"))).alias(need.unknown))
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=part.height)
