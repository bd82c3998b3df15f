"""A source's needed columns, read and surveyed, but not yet typed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import PART_ROWS, Parts, reuse_freed_memory
from modelcheck.tables.cells.conversion import converted, settled
from modelcheck.tables.cells.evidence import Evidence, Seen, evidence
from modelcheck.tables.cells.numbers import may_hold_numbers, plain_numbers
from modelcheck.tables.cells.options import ParseOptions, Run, by_file, runs_of
from modelcheck.tables.cells.readings import Reading, stored_types
from modelcheck.tables.cells.text import as_whole_numbers, is_text
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.cells.totals import EdgeSum, edge_sums, refuse_totals
from modelcheck.tables.contract import ColumnType
from modelcheck.tables.extra_rows import refuse_extra_rows
from modelcheck.tables.raw import EMPTY_ROW, FILE, Raw, Selection, Spans, broken_in, raw_name
from modelcheck.tables.table import Kind, Need, Request

_KIND_OF_TYPE: dict[ColumnType | None, Kind] = {
    "integer": "number",
    "number": "number",
    "boolean": "number",
    "time": "time",
    "text": "key",
    "category": "key",
}

Found = tuple[tuple[Any, int, Any], Seen | EdgeSum]
"""What a survey yields: a need, a column to sum or None for the rows; a file; and a fact."""


@dataclass(frozen=True)
class TimeFilter:
    """A request's spans, with the way in which one source's times are read."""

    time: Need
    spans: Spans
    reading: Reading
    options: ParseOptions

    def hold(self, cells: pl.Series, runs: list[Run]) -> pl.Series:
        """Which cells of the time column lie in the spans, or have no time."""
        times = converted(settled(cells, runs, self.options), runs, self.reading, self.options)
        return _in_spans(times, self.spans)


@dataclass(frozen=True)
class Columns:
    """Each part has a column for each need, which `cells.conversion.settled` has been through."""

    raw: Raw
    role: str
    names: Mapping[Need, str]  # The column of the header that each need is read from.
    options: Mapping[Need, ParseOptions]
    parts: Parts[pl.DataFrame]  # None of them is empty, so there may be none at all.
    evidence: Mapping[Need, Evidence]
    height: int  # The rows in the parts.
    rows: int  # The rows of the whole table, of which spans may have dropped some.
    empty_rows: int
    mixed: frozenset[Need]  # As in `Table`.
    spans: TimeFilter | None = None  # If it has dropped rows.


def read_columns(raw: Raw, names: Mapping[Need, str], request: Request, role: str) -> Columns:
    """Read and survey the columns in one pass. Parts with plain times lose rows to the spans."""
    options = {need: parse_options(need, raw, request) for need in names}
    sources = {need: raw_name(name) for need, name in names.items()}
    selection, spans = _selection(names, request), request.spans
    parts = raw.read(selection)
    if request.everything and raw.decimal != "," and set(raw.separators) == {","}:
        unasked = set(sources.values()) - {sources.get(need) for need in request.needs}
        parts = parts.expand(partial(_compact, unasked, request.missing))
    parts = parts.expand(partial(_settled, sources, options)).keep()

    def survey(part: pl.DataFrame) -> Iterator[Found]:
        yield (None, 0, "read"), Seen(part.height)
        if EMPTY_ROW in part:
            yield (None, 0, "empty"), Seen(int(part.get_column(EMPTY_ROW).sum()))
        for rows in _rows_of_use(spans, part):
            yield from _survey(options, rows)
            yield from _sums(summed, bool(spans), rows)

    summed = _summed(names, options)
    found = _gathered(parts, survey)
    read, empty, height = (_rows(found, fact) for fact in ("read", "empty", "kept"))
    if height > PART_ROWS:
        reuse_freed_memory()
    known = raw.count() if raw.count and selection.spans else raw.rows
    if not (rows := (read if known is None else known) - empty):
        raise ModelcheckError(f"{raw.name}: the table has no rows.")
    sums = {
        column: {file: facts["sum"] for file, facts in files.items()}
        for column, files in found.items()
        if isinstance(column, tuple)
    }
    refuse_totals(raw, sums)
    if not spans:  # Such a row has no time, which closes the gate of a rule with a span.
        refuse_extra_rows(raw, rows, bool(names), {name for name, _ in sums})
    parts = parts.expand(partial(_rows_of_use, spans))
    shown = {need: found.get(need, {}) for need in names}
    mixed = frozenset(
        need
        for need, name in names.items()
        if need.kind == "stored" and request.type_of(need.name) == "text"
        if raw.is_mixed(name) or (_has_several_types(shown[need]) and not raw.is_untyped(name))
    )
    return Columns(raw, role, names, options, parts, shown, height, rows, empty, mixed)


def _selection(names: Mapping[Need, str], request: Request) -> Selection:
    def read_only(fits: Callable[[Need], bool]) -> frozenset[str]:
        return frozenset(names.values()) - {name for need, name in names.items() if not fits(need)}

    def is_by_value(need: Need) -> bool:
        is_listed = any(terms.values for terms in request.contracts_of(need.name))
        return need.kind in ("key", "list") or (need.kind == "stored" and is_listed)

    # A source may narrow text that looks like ISO 8601, which another format would make wrong.
    spans = None if request.time_format else request.spans
    return Selection(
        tuple(dict.fromkeys(names.values())),
        numbers=read_only(lambda need: need.kind == "number"),
        any_width=read_only(lambda need: need.kind != "stored"),
        categories=read_only(is_by_value),
        spans=spans and (names[spans[0]], spans[1]),
    )


def _has_several_types(shown: Evidence) -> bool:
    return len({pl.String() if is_text(dtype) else dtype for dtype in stored_types(shown)}) > 1


def parse_options(need: Need, raw: Raw, request: Request) -> ParseOptions:
    """What the source and the rule file say about reading one need."""
    declared = _KIND_OF_TYPE.get(request.type_of(need.name))
    kind = declared if declared and need.kind == "natural" else need.kind
    # Whole numbers are times only in a column that is said to hold times.
    has_format = kind != "natural" or "%" in (request.time_format or "")
    return ParseOptions(
        kind,
        request.timezone,
        request.time_format if has_format else None,
        raw.decimal,
        raw.separators,
        request.missing_in(need.name),
        lenient=need.lenient or kind == declared,
        has_contract=bool(request.contracts_of(need.name)),
    )


def with_parts(columns: Columns, parts: Parts[pl.DataFrame]) -> Columns:
    """The columns with fewer rows, surveyed again, so that the others leave no trace."""
    found = _gathered(parts, partial(_survey, columns.options))
    shown = {need: found.get(need, {}) for need in columns.names}
    return replace(columns, parts=parts, evidence=shown, height=_rows(found, "kept"))


def _in_spans(times: pl.Series, spans: Spans) -> pl.Series:
    """Which instants lie in one of the spans. A row with no time cannot be ruled out."""
    micros, inside = times.to_physical(), times.is_null()
    for span in spans:
        start, end = (pl.Series([moment]).dt.epoch("us").item() for moment in span)
        inside |= (micros >= start) & (micros < end)
    return inside


def frame_of(columns: list[pl.Series], height: int) -> pl.DataFrame:
    """A frame that keeps its height even if it has no column."""
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=height)


def _compact(names: Iterable[str], words: frozenset[str], part: pl.DataFrame) -> list[pl.DataFrame]:
    """Numbers take a fraction of the room of their text, and no rule reads how these are spelt."""
    for name in names:
        if (text := part.get_column(name)).dtype == pl.String:
            numbers = as_whole_numbers(text)
            if numbers is None and text.head(100).str.contains(".", literal=True).any():
                numbers = plain_numbers(text, words)
            if numbers is not None:
                part = part.with_columns(numbers)
    return [part]


def _settled(
    sources: Mapping[Need, str], options: Mapping[Need, ParseOptions], part: pl.DataFrame
) -> list[pl.DataFrame]:
    runs = runs_of(part)
    cells = {
        need: settled(part.get_column(source), runs, options[need])
        for need, source in sources.items()
    }
    for need in (need for need in cells if need.kind == "list"):
        # Labels that are whole numbers hold no list, so their text need not be kept or searched.
        labels = cells.get(replace(need, kind="key"))
        is_respelt = any(options[need].comma_may_be_decimal(file) for file, _, _ in runs)
        if labels is not None and labels.dtype.is_integer() and not is_respelt:
            cells[need] = labels
    columns = [values.alias(need.column) for need, values in cells.items()]
    columns += [part.get_column(name) for name in (EMPTY_ROW, FILE) if name in part]
    columns += [
        part.get_column(broken_in(source)).alias(broken_in(need.column))
        for need, source in sources.items()
        if broken_in(source) in part
    ]
    return [frame_of(columns, part.height)]


def _rows_of_use(spans: tuple[Need, Spans] | None, part: pl.DataFrame) -> list[pl.DataFrame]:
    if EMPTY_ROW in part:
        part = part.filter(~part.get_column(EMPTY_ROW))
    if spans and (times := part.get_column(spans[0].column)).dtype == INSTANT:
        part = part.filter(_in_spans(times, spans[1]))
    return [part] if part.height else []


def _survey(options: Mapping[Need, ParseOptions], part: pl.DataFrame) -> Iterator[Found]:
    yield (None, 0, "kept"), Seen(part.height)
    runs = runs_of(part)
    for need, own in options.items():
        for file, fact, seen in evidence(part.get_column(need.column), runs, own):
            yield (need, file, fact), seen
        if broken_in(need.column) in part:
            for file, cells in by_file(part.get_column(broken_in(need.column)), runs):
                if cells.count():
                    yield (need, file, "broken JSON"), Seen(cells.count(), cells.drop_nulls()[0])


def _summed(names: Mapping[Need, str], options: Mapping[Need, ParseOptions]) -> dict[str, Need]:
    """For each column that may hold a total, the need that has gone furthest in reading numbers."""
    kinds = ("key", "natural", "number")
    return {names[need]: need for kind in kinds for need in names if options[need].kind == kind}


def _sums(summed: Mapping[str, Need], has_spans: bool, part: pl.DataFrame) -> Iterator[Found]:
    runs = runs_of(part)
    for name, need in summed.items():
        values = part.get_column(need.column)
        if values.dtype.is_numeric() or (need.kind != "key" and may_hold_numbers(values)):
            for file, cells in by_file(values, runs):
                for mark, own in edge_sums(cells, has_spans):
                    yield ((name, mark), file, "sum"), own


def _gathered(
    parts: Parts[pl.DataFrame], survey: Callable[[pl.DataFrame], Iterable[Found]]
) -> Mapping[Any, Mapping[int, Any]]:
    found: dict[Any, dict[int, Any]] = {}
    for (subject, file, fact), seen in parts.total(survey, _plus).items():
        found.setdefault(subject, {}).setdefault(file, {})[fact] = seen
    return found


def _plus(first: Any, later: Any) -> Any:
    return first.plus(later)


def _rows(found: Mapping[Need | None, Evidence], fact: str) -> int:
    return found.get(None, {}).get(0, {}).get(fact, Seen(0)).cells
