"""From surveyed columns to a typed table, with one decision for each whole column."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

from modelcheck.errors import counted
from modelcheck.parts import Local, Parts
from modelcheck.tables.cells.conversion import converted
from modelcheck.tables.cells.numbers import proofs
from modelcheck.tables.cells.options import by_file, runs_of
from modelcheck.tables.cells.readings import BadCell, Reading, decide
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.columns import Columns, frame_of
from modelcheck.tables.raw import FILE, Selection, broken_in, raw_name
from modelcheck.tables.table import Need, Origin, Table


@dataclass(frozen=True)
class Decisions:
    """How each need of one source is read, or why it cannot be."""

    readings: Mapping[Need, Reading]
    faults: Mapping[Need, str]


def decided(columns: Columns, needs: Iterable[Need], unasked: Collection[Need] = ()) -> Decisions:
    """Judge the evidence. A need that nobody asked for by name stays text if it has a bad cell."""
    commas = cache(partial(_files_with_commas, columns))
    readings: dict[Need, Reading] = {}
    faults: dict[Need, str] = {}
    for need in needs:
        evidence, options = columns.evidence[need], columns.options[need]
        try:
            readings[need] = decide(evidence, options, lambda file: file in commas())
        except BadCell as bad:
            if need not in unasked:
                faults[need] = _located(bad, columns, columns.names[need])
            elif bad.cell is not None:
                readings[need] = decide(evidence, replace(options, kind="key"), bool)
    return Decisions(readings, faults)


def typed(columns: Columns, decisions: Decisions) -> Table:
    """The table of one source alone."""
    readings, raw = decisions.readings, columns.raw
    stored = frozenset(need for need in readings if need.kind == "stored")
    return Table(
        typed_parts(columns, readings).keep(),
        {need: reading.kind for need, reading in readings.items()},
        (origin_of(columns, readings),),
        faults=decisions.faults,
        widths={need: reading.width for need, reading in readings.items() if reading.width},
        untyped=frozenset(need for need in stored if raw.is_untyped(columns.names[need])),
        timeless=stored if raw.timeless else frozenset(),
        mixed=columns.mixed,
    )


def has_column(need: Need, reading: Reading) -> bool:
    """The list need of a column without lists is answered by its kind alone."""
    return (need.kind, reading.kind) != ("list", "key")


def typed_parts(
    columns: Columns,
    readings: Mapping[Need, Reading],
    more: Callable[[pl.DataFrame], list[pl.Series]] = lambda part: [],
) -> Parts[pl.DataFrame]:
    """At least one part, with a column for each reading, and those that `more` makes of a part."""
    options = columns.options

    def convert(part: pl.DataFrame) -> list[pl.DataFrame]:
        runs = runs_of(part)
        values = [
            converted(part.get_column(need.column), runs, reading, options[need]).alias(need.column)
            for need, reading in readings.items()
            if has_column(need, reading)
        ]
        return [frame_of([column.rechunk() for column in (*values, *more(part))], part.height)]

    if columns.height:
        return columns.parts.expand(convert)
    return Local.of(convert(pl.DataFrame(schema={need.column: pl.Null for need in options})))


def origin_of(columns: Columns, readings: Mapping[Need, Reading]) -> Origin:
    """What a report says of the source."""
    notes = list(columns.raw.notes)
    if any(reading.decimal_commas for reading in readings.values()):
        notes.append("decimal comma")
    if columns.empty_rows:
        notes.append(f"{counted(columns.empty_rows, 'empty row')} ignored")
    return Origin(columns.role, columns.raw.name, columns.rows, tuple(notes))


def _files_with_commas(columns: Columns) -> set[int]:
    """The files in which some column has decimal commas. Few tables leave a doubt that asks."""
    raw = columns.raw
    found = {
        file
        for evidence in columns.evidence.values()
        for file, facts in evidence.items()
        if "not ." in facts and "no number" not in facts
    }
    if not any(raw.separators):
        return found

    def with_commas(part: pl.DataFrame) -> Iterable[tuple[int, bool]]:
        runs = runs_of(part)
        for values in part.select(pl.col(pl.String)):
            yield from ((n, True) for n, text in by_file(values, runs) if len(proofs(text, ",")))

    # Every column is looked at, so that the answer does not depend on which the rules read.
    return found.union(raw.read(Selection(raw.distinct_columns)).total(with_commas, max))


def _located(bad: BadCell, columns: Columns, name: str) -> str:
    raw = columns.raw
    if bad.cell is None:
        return f"{raw.name}: the column {name!r} {bad.problem}."
    row = _row_of(bad.cell, bad.file, columns, name)
    place = "" if row is None else f", {raw.place(row)}"
    return f"{raw.name}{place}: {bad.cell[:60]!r} in the column {name!r} {bad.problem}."


def _row_of(cell: str, file: int, columns: Columns, name: str) -> int | None:
    """The first row that holds the cell, if the source's rows have an order."""
    time = [columns.names[columns.spans.time]] if columns.spans else []
    parts = columns.raw.read(Selection(tuple(dict.fromkeys([name, *time]))))
    before = 0
    for part in parts if isinstance(parts, Local) else ():
        values = part.get_column(raw_name(name))
        if broken_in(values.name) in part and cell in part.get_column(broken_in(values.name)):
            values = part.get_column(broken_in(values.name))
        hits = as_text(values) == as_text(pl.Series([cell]))
        if FILE in part and values.dtype == pl.String:
            hits &= part.get_column(FILE) == file
        if columns.spans and hits.any():  # The same cell may also stand in a row that was dropped.
            hits &= columns.spans.hold(part.get_column(raw_name(time[0])), runs_of(part))
        if hits.any():
            return before + int(hits.arg_true()[0])
        before += part.height
    return None
