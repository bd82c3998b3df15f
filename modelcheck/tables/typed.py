"""From a source's raw parts to typed ones, with one decision for each whole column."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError, counted
from modelcheck.parts import Local
from modelcheck.tables.cells.numbers import plain_numbers
from modelcheck.tables.cells.readings import (
    BadCell,
    Customs,
    Facts,
    Reading,
    converted,
    decide,
    evidence,
    settled,
)
from modelcheck.tables.cells.text import as_text, as_whole_numbers
from modelcheck.tables.raw import EMPTY_ROW, Raw, Selection, raw_name
from modelcheck.tables.table import Need, Origin, Request, Table


@dataclass(frozen=True)
class _Tally:
    """Evidence about the table as a whole, which is added up."""

    rows: int
    empty: int


def typed(raw: Raw, columns: Mapping[Need, str], request: Request, role: str) -> Table:
    """A table with a column for each need, read from the header's column that it maps to."""
    customs = Customs(request.timezone, request.time_format, raw.decimal, raw.separators[0])
    selection = _selection(columns, request)
    sources = {need: raw_name(column) for need, column in columns.items()}
    parts = raw.read(selection)
    if request.everything and customs.dot_is_certain:
        unasked = set(sources.values()) - {sources.get(need) for need in request.needs}
        parts = parts.expand(lambda part: [_compact(part, unasked)])
    parts = parts.expand(lambda part: [_spread(part, sources, customs)]).keep()

    found = parts.total(lambda part: _survey(part, sources, customs), _merge)
    tally = found.pop((None, "rows"), _Tally(0, 0))
    known = raw.count() if raw.count and selection.spans else raw.rows
    rows = (tally.rows if known is None else known) - tally.empty
    if not rows:
        raise ModelcheckError(f"{raw.name}: the table has no rows.")
    readings = _decide(raw, columns, found, request, customs)
    if not tally.rows:  # the span left nothing
        parts = Local.of([pl.DataFrame(schema={need.column: pl.Null for need in readings})])

    notes = [*raw.notes, *_notes(readings)]
    if tally.empty:
        notes.append(f"{counted(tally.empty, 'empty row')} ignored")
    return Table(
        parts.expand(lambda part: [_convert(part, readings, customs)]),
        {need: reading.kind for need, reading in readings.items()},
        (Origin(role, raw.name, rows, tuple(notes)),),
    )


def _selection(columns: Mapping[Need, str], request: Request) -> Selection:
    others = {column for need, column in columns.items() if need.kind != "number"}
    span = request.spans and (columns[request.spans[0]], request.spans[1])
    distinct = tuple(dict.fromkeys(columns.values()))
    return Selection(distinct, frozenset(distinct) - others, span)


def _frame(columns: list[pl.Series], height: int) -> pl.DataFrame:
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=height)


def _compact(part: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Numbers take a fraction of the room of their text, and no rule reads how these are spelt."""
    for name in names:
        if (text := part.get_column(name)).dtype == pl.String:
            numbers = as_whole_numbers(text)
            if numbers is None and text.head(100).str.contains(".", literal=True).any():
                numbers = plain_numbers(text)
            if numbers is not None:
                part = part.with_columns(numbers)
    return part


def _spread(part: pl.DataFrame, sources: Mapping[Need, str], customs: Customs) -> pl.DataFrame:
    columns = [
        settled(part.get_column(source), need.kind, customs).alias(need.column)
        for need, source in sources.items()
    ]
    if EMPTY_ROW in part:
        columns.append(part.get_column(EMPTY_ROW))
    return _frame(columns, part.height)


def _survey(
    part: pl.DataFrame, sources: Mapping[Need, str], customs: Customs
) -> Iterator[tuple[tuple[Need | None, Any], Any]]:
    empty = int(part.get_column(EMPTY_ROW).sum()) if EMPTY_ROW in part else 0
    yield (None, "rows"), _Tally(part.height, empty)
    for need in sources:
        for fact, example in evidence(part.get_column(need.column), need.kind, customs):
            yield (need, fact), example


def _merge(first: Any, second: Any) -> Any:
    if isinstance(first, _Tally):
        return _Tally(first.rows + second.rows, first.empty + second.empty)
    return first


def _decide(
    raw: Raw,
    columns: Mapping[Need, str],
    found: Mapping[tuple[Need | None, Any], Any],
    request: Request,
    customs: Customs,
) -> dict[Need, Reading]:
    facts: dict[Need | None, dict[Any, Any]] = {need: {} for need in columns}
    for (owner, fact), example in found.items():
        facts[owner][fact] = example
    commas = not customs.dot_is_certain and any(_has_decimal_commas(f) for f in facts.values())
    readings = {}
    for need, column in columns.items():
        try:
            readings[need] = decide(need.kind, facts[need], customs, commas)
        except BadCell as bad:
            if need in request.needs or not request.everything:
                raise _located(bad, raw, column) from None
            if bad.cell is not None:  # nobody asked for it by name, so it may stay text
                readings[need] = decide("key", facts[need], customs, commas)
    return readings


def _has_decimal_commas(facts: Facts) -> bool:
    return "not ." in facts and "no number" not in facts


def _located(bad: BadCell, raw: Raw, column: str) -> ModelcheckError:
    if bad.cell is None:
        return ModelcheckError(f"{raw.name}: the column {column!r} {bad.problem}.")
    place, before = "", 0
    parts = raw.read(Selection((column,)))
    ordered: Iterable[pl.DataFrame] = parts if isinstance(parts, Local) else ()
    for part in ordered:
        cells = as_text(part.get_column(raw_name(column)))
        if len(hits := (cells == as_text(pl.Series([bad.cell]))).arg_true()):
            place = f", {raw.place(before + hits[0])}"
            break
        before += part.height
    return ModelcheckError(
        f"{raw.name}{place}: {bad.cell[:60]!r} in the column {column!r} {bad.problem}."
    )


def _notes(readings: Mapping[Need, Reading]) -> Iterator[str]:
    if any(reading.decimal == "," for reading in readings.values()):
        yield "decimal comma"


def _convert(
    part: pl.DataFrame, readings: Mapping[Need, Reading], customs: Customs
) -> pl.DataFrame:
    if EMPTY_ROW in part:
        part = part.filter(~part.get_column(EMPTY_ROW))
    columns = [
        converted(part.get_column(need.column), reading, customs).rechunk().alias(need.column)
        for need, reading in readings.items()
    ]
    return _frame(columns, part.height)
