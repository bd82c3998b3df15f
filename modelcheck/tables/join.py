"""A full join on the id, written over parts, so that it runs wherever they are."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import ceil

import polars as pl

from modelcheck.parts import PART_ROWS
from modelcheck.tables.cells.readings import Reading, stored_types
from modelcheck.tables.columns import Columns
from modelcheck.tables.joining.agreement import targets_to_compare
from modelcheck.tables.joining.buckets import in_buckets
from modelcheck.tables.joining.ids import id_names, id_readers, read_ids, refuse_unusable_ids
from modelcheck.tables.joining.matching import (
    Layout,
    findings,
    matched,
    merge_findings,
    noted_origin,
)
from modelcheck.tables.joining.spans import within_joined
from modelcheck.tables.joining.supply import joined_reading, supplied, usable_suppliers
from modelcheck.tables.raw import Spans
from modelcheck.tables.suppliers import Plan, SideFault
from modelcheck.tables.table import Need, Side, Table, found_in
from modelcheck.tables.typed import Decisions, decided, has_column, typed_parts

MOST_LOCAL_BUCKETS = 64


def join(tables: Mapping[Side, Columns], plan: Plan, spans: tuple[Need, Spans] | None) -> Table:
    """One row for each id that any table has, or else `SideFault`."""
    if spans:
        tables = within_joined(tables, plan.ids, *spans, _bucket_count(tables))
    for side, columns in tables.items():
        for need in plan.ids:
            refuse_unusable_ids(side, columns, need)
    decisions = {side: _decided(columns, plan) for side, columns in tables.items()}
    readers, names = id_readers(tables, plan.ids), id_names(plan.ids)
    layout = Layout(
        {side: columns.raw.name for side, columns in tables.items()},
        {
            side: {need: how for need, how in own.readings.items() if has_column(need, how)}
            for side, own in decisions.items()
        },
        plan.ids,
        {name: reader.dtype for name, reader in zip(names, readers["data"], strict=True)},
        list(targets_to_compare(decisions, plan)),
    )
    parts = {
        side: typed_parts(columns, layout.readings[side], partial(read_ids, readers[side]))
        for side, columns in tables.items()
    }
    buckets = in_buckets(parts, names, _bucket_count(tables))
    joined = buckets.expand(lambda bucket: [matched(bucket[1], layout)]).keep()
    found = joined.total(partial(findings, layout), merge_findings)
    for side in tables:
        if side in found:
            raise SideFault(side, found[side])

    suppliers, faults = usable_suppliers(decisions, plan)
    readings = {need: joined_reading(need, sides, decisions) for need, sides in suppliers.items()}
    filled = {need: sides for need, sides in suppliers.items() if has_column(need, readings[need])}
    flags = [found_in(side) for side in tables] if found else []
    finish = partial(supplied, filled, readings, plan.targets, flags)
    stored = {need: tables[sides[0]] for need, sides in filled.items() if need.kind == "stored"}
    return Table(
        joined.expand(finish).keep(),
        {need: reading.kind for need, reading in readings.items()},
        tuple(noted_origin(side, tables[side], layout, found) for side in tables),
        {need: sides[0] for need, sides in suppliers.items() if sides[0] != "data"},
        faults=faults,
        widths={need: reading.width for need, reading in readings.items() if reading.width},
        untyped=frozenset(
            need for need, own in stored.items() if own.raw.is_untyped(own.names[need])
        ),
        timeless=frozenset(need for need, own in stored.items() if own.raw.timeless),
        mixed=frozenset().union(*(columns.mixed for columns in tables.values())),
    )


def _bucket_count(tables: Mapping[Side, Columns]) -> int:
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
