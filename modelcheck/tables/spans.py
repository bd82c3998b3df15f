"""Dropping the rows outside a request's spans, before any of their other cells is judged."""

from dataclasses import replace

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Parts
from modelcheck.tables.cells.options import runs_of
from modelcheck.tables.cells.readings import stored_types
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.columns import Columns, TimeFilter, with_parts
from modelcheck.tables.raw import Spans
from modelcheck.tables.table import Need
from modelcheck.tables.typed import decided


def within(columns: Columns, time: Need, spans: Spans) -> Columns:
    """One table's rows in the spans. `read_columns` has dropped those whose times are plain."""
    kept = time_filter(columns, time, spans)
    if stored_types(columns.evidence[time]) - {INSTANT}:

        def inside(part: pl.DataFrame) -> list[pl.DataFrame]:
            rows = part.filter(kept.hold(part.get_column(time.column), runs_of(part)))
            return [rows] if rows.height else []

        columns = with_fewer_rows(columns, columns.parts.expand(inside).keep(), time)
    return replace(columns, spans=kept)


def time_filter(columns: Columns, time: Need, spans: Spans) -> TimeFilter:
    """The spans with the reading of this table's times, or else an error."""
    decisions = decided(columns, [time])
    if decisions.faults:
        raise ModelcheckError(decisions.faults[time])
    return TimeFilter(time, spans, decisions.readings[time], columns.options[time])


def with_fewer_rows(columns: Columns, parts: Parts[pl.DataFrame], time: Need) -> Columns:
    """The time column keeps its evidence, since a dropped row may be what proves day and month."""
    fewer = with_parts(columns, parts)
    whole = {need: columns.evidence[need] for need in columns.names if need == time}
    return replace(fewer, evidence={**fewer.evidence, **whole})
