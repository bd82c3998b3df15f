"""The work on one bucket: pairing its rows, and what that shows about the ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import permutations
from typing import Any

import polars as pl

from modelcheck.errors import counted, some
from modelcheck.tables.cells.readings import Reading
from modelcheck.tables.columns import Columns
from modelcheck.tables.joining.agreement import first_disagreement
from modelcheck.tables.joining.buckets import Piece
from modelcheck.tables.table import Need, Origin, Side, found_in
from modelcheck.tables.typed import origin_of

_SHOWN_IDS = 3


Unmatched = tuple[int, list[Any]]  # Rows without a partner, and a few of their ids.


@dataclass(frozen=True)
class Layout:
    """What a worker needs to know about the tables."""

    names: Mapping[Side, str]
    readings: Mapping[Side, Mapping[Need, Reading]]  # Those that have a column.
    ids: Sequence[Need]
    id_types: Mapping[str, pl.DataType | None]
    compared: Sequence[tuple[Side, Side, Need]]  # Two tables, and the target that both hold.


def column_of(side: Side, need: Need) -> str:
    """What a table's column is called among those of the others."""
    return f"{side} has {need.column}"


def matched(pieces: Sequence[Piece], layout: Layout) -> pl.DataFrame | tuple[Side, str]:
    """One bucket of ids with every table's columns side by side, or the table at fault and why."""
    names, frames = list(layout.id_types), []
    for side, readings in layout.readings.items():
        own = [piece for owner, piece in pieces if owner == side]
        schema = {need.column: reading.dtype for need, reading in readings.items()}
        frame = pl.concat(own or [pl.DataFrame(schema={**schema, **layout.id_types})], rechunk=True)
        if problem := _id_problem(frame.select(names), layout.ids):
            return side, f"{layout.names[side]}: {problem}"
        columns = {column_of(side, need): need.column for need in readings}
        frames.append(frame.select(*names, **columns, **{found_in(side): pl.lit(True)}))
    joined = reduce(
        lambda left, right: left.join(
            right, names, "full", coalesce=True, maintain_order="left_right"
        ),
        frames,
    ).with_columns(pl.col(found_in(side)).is_not_null() for side in layout.names)
    for first, second, target in layout.compared:
        if found := first_disagreement(
            joined[column_of(first, target)], joined[column_of(second, target)]
        ):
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


def findings(
    layout: Layout, joined: pl.DataFrame | tuple[Side, str]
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


def merge_findings(first: Any, second: Any) -> str | Unmatched:
    """What two buckets show together. The result does not depend on their order."""
    if isinstance(first, str):
        return min(first, str(second))
    return first[0] + second[0], sorted(first[1] + second[1])[: _SHOWN_IDS + 1]


def noted_origin(
    side: Side, columns: Columns, layout: Layout, unmatched: Mapping[Any, Unmatched]
) -> Origin:
    """What a report says of one table, with its rows that have no partner."""
    notes = [
        f"{counted(count, 'row')} with no partner in {layout.names[lacks]} "
        f"(id {some(map(_spelt, ids), _SHOWN_IDS)})"
        for (has, lacks), (count, ids) in sorted(unmatched.items())
        if has == side
    ]
    origin = origin_of(columns, layout.readings[side])
    return replace(origin, notes=(*origin.notes, *notes))
