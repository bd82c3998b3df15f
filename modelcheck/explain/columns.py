"""Which columns may explain a miss: not what the metric is made of, and not an id."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from modelcheck.arrays import Array, one_row_of_each
from modelcheck.explain import bins
from modelcheck.explain.bins import Binned
from modelcheck.explain.cases import Case
from modelcheck.explain.sheet import Sheet
from modelcheck.parts import in_threads
from modelcheck.plan import LABEL
from modelcheck.rows import Input
from modelcheck.rules.suite import Baseline, Columns
from modelcheck.tables.cells.text import TRUTH_WORDS, as_text, is_empty, is_missing
from modelcheck.tables.header import fitting, folded
from modelcheck.tables.table import Need

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(index|unnamed: 0)$)|[a-z]I[dD]$")
MOST_NAMED = 50  # values in a column such as store_id, for them to be groups and not individuals


def searchable(sheet: Sheet, case: Case) -> list[Binned]:
    """With a code for each of the case's units."""
    barred = set(map(folded, _roles(sheet))) | {
        folded(input.need.name) for input in case.subset.inputs
    }
    kinds = sheet.table.kinds
    needs = [
        need
        for need in kinds
        if need.kind == "natural" and not need.of_baseline and folded(need.name) not in barred
        if replace(need, kind="key") in kinds and not sheet.is_unknown(need, case.positions)
    ]
    some = bins.sampled(pl.Series(case.positions)).head(2000).to_numpy()
    outputs = {input: sheet.column(input.need, some) for input in case.subset.inputs}

    def prepared(need: Need) -> Binned | None:
        if any(_is_copy(sheet.column(need, some), *output) for output in outputs.items()):
            return None
        column = _binned(sheet, need, case.positions)
        if column is None or column.codes.min() == column.codes.max():
            return None
        column = replace(column, has_gaps=bool(is_empty(sheet.column(need)).any()))
        if not case.queries:
            return column
        whole = column.take(one_row_of_each(case.queries))  # a slice must not cut through a query
        return whole if (case.queries.each(whole.codes) == column.codes).all() else None

    return [column for column in in_threads(prepared, needs) if column]


def _roles(sheet: Sheet) -> Iterator[str]:
    suite = sheet.suite
    names = [need.name for need in sheet.table.kinds]
    for columns in (suite.columns, Columns()):
        named = (columns.weight, *columns.ids, columns.cluster, columns.query, columns.item)
        yield from filter(None, (columns.target, *named))
    for model in (suite.columns, Columns(), suite.baseline or Baseline()):
        scores = (
            [model.score or ""] if isinstance(model.score, str | None) else model.score.values()
        )
        for name in (model.prediction or "", *scores):
            fitted = fitting(Need(name, "natural"), names) if LABEL in name != LABEL else ()
            yield from (name, *(need.name for need in fitted))
    for plan in sheet.plans:  # such as the ends of a forecast's interval, or a second output
        own = {"target", "prediction", *(p.name for p in plan.column_params if not p.shared)}
        if not plan.metric.describes_data:
            yield from (use.columns[0].name for use in plan.uses(plan.models[0]) if use.name in own)


def _binned(sheet: Sheet, need: Need, positions: Array) -> Binned | None:
    kind, values = sheet.table.kinds[need], sheet.column(need, positions)
    if kind == "time":
        return bins.of_times(need.name, values, sheet.suite.timezone)
    named_id = bool(ID_NAME.search(need.name))
    if named_id and bins.sampled(values).n_unique() > MOST_NAMED:
        return None
    if kind == "key":
        if is_empty(sheet.column(need)).any():
            # A condition on such a column says IS NULL or IS NOT NULL, which a word like NA meets.
            words = sheet.loaded.request.missing_in(need.name)
            values = values.set(is_missing(values, words), None)
        return bins.of_text(need.name, values)
    keys = sheet.column(replace(need, kind="key"), positions)
    if as_text(keys.drop_nulls().head(1)).str.to_lowercase().is_in(list(TRUTH_WORDS)).any():
        return bins.of_text(need.name, keys.set(is_empty(values), None))
    is_time = folded(need.name) == folded(sheet.suite.columns.time or "")
    if not is_time and _is_serial(sheet.column(need)):
        return None
    column = bins.of_numbers(need.name, values)
    return replace(column, ordered=False) if named_id and column.kind == "value" else column


def _is_serial(values: pl.Series) -> bool:
    """Whole numbers that never repeat, though they are in order or so close that some should."""
    for some in (values.head(1000), values):
        if some.has_nulls() or (some != some.floor()).any() or some.n_unique() < len(some):
            return False
    return values.is_sorted() or bool(np.ptp(values.to_numpy()) < len(values) ** 2 / 20)


def _is_copy(values: pl.Series, input: Input, theirs: pl.Series) -> bool:
    """Whether a column holds an input's numbers, or its labels under other names."""
    if input.kind != "label" or input.cutoff is not None:
        return theirs.dtype.is_float() and values.dtype.is_float() and values.equals(theirs)
    if input.others:
        return False
    distinct = theirs.n_unique()
    if not 1 < distinct < len(theirs) / 10 or values.n_unique() != distinct:
        return False
    return pl.DataFrame({"values": values, "theirs": theirs}).n_unique() == distinct
