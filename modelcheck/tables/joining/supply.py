"""One column for each need, from the first joined table that has the row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from modelcheck.tables.cells.conversion import widened
from modelcheck.tables.cells.readings import Reading
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.columns import frame_of
from modelcheck.tables.formats.scans import in_parts
from modelcheck.tables.header import folded
from modelcheck.tables.joining.matching import column_of
from modelcheck.tables.suppliers import Plan
from modelcheck.tables.table import Need, Side, found_in
from modelcheck.tables.typed import Decisions


def usable_suppliers(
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


def joined_reading(
    need: Need, sides: Sequence[Side], decisions: Mapping[Side, Decisions]
) -> Reading:
    """A natural need on which the tables differ is a key."""
    first, *others = (decisions[side].readings[need] for side in sides)
    return first if all(other.kind == first.kind for other in others) else Reading("key", None)


def supplied(
    suppliers: Mapping[Need, Sequence[Side]],
    readings: Mapping[Need, Reading],
    targets: frozenset[str],
    flags: Sequence[str],
    joined: pl.DataFrame | tuple[Side, str],
) -> Iterator[pl.DataFrame]:
    """One column for each need. There are `flags` only if some row of the table lacks a partner."""
    assert isinstance(joined, pl.DataFrame)
    columns = [joined.get_column(flag) for flag in flags]
    for need, sides in suppliers.items():
        is_key = readings[need].kind == "key"
        stored = replace(need, kind="key") if is_key and len(sides) > 1 else need
        offers = [
            joined.get_column(column_of(side, stored)) for side in (sides if flags else sides[:1])
        ]
        if len({offer.dtype for offer in offers}) > 1:
            offers = [as_text(offer) if is_key else widened(offer) for offer in offers]
        values, found = offers[0], joined.get_column(found_in(sides[0]))
        for side, offer in zip(sides[1:], offers[1:], strict=False):
            values = values.zip_with(found, offer)
            found = found | joined.get_column(found_in(side))
        columns.append(values.alias(need.column))
        is_target = folded(need.name) in targets
        if flags and not need.of_baseline and not (is_target and sides[0] == "targets"):
            columns.append((~found & ~joined.get_column(found_in("data"))).alias(need.unknown))
    yield from in_parts([frame_of(columns, joined.height)])
