"""The rows that did the most harm, by name."""

import numpy as np

from modelcheck.arrays import Array
from modelcheck.explain.cases import Case
from modelcheck.explain.findings import WorstRow
from modelcheck.explain.sheet import Sheet
from modelcheck.measure.part import examples
from modelcheck.reports.figures import number
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.table import Need

MOST_ROWS = 10
MOST_COLUMNS = 6


def worst_rows(sheet: Sheet, case: Case) -> tuple[str, tuple[WorstRow, ...]]:
    """What they go by, and the rows. Of a ranking, its worst queries."""
    columns, units = sheet.work.suite.columns, _worst(sheet, case)
    if case.queries:
        first = case.positions[examples(case.queries)[units]]
        assert case.sample.together and case.values is not None
        query = case.sample.together.need
        values = [{case.measured: number(value)} for value in case.values[units].tolist()]
        return query.name, tuple(map(WorstRow, _texts(sheet, query, first), values))

    positions = case.positions[units]
    ids: list[str | None]
    name, ids = "row", [str(position + 1) for position in positions.tolist()]
    if id := sheet.need(columns.id or "id", "key"):
        name, ids = id.name, _texts(sheet, id, positions)
    elif all(scope.span for scope in sheet.work.scopes.values()):  # no other row was read
        name = "row inside `last`"
    needs = {
        one.need.name + " (baseline)" * one.need.of_baseline: one.need for one in case.sample.inputs
    }
    texts = {key: _texts(sheet, needs[key], positions) for key in list(needs)[:MOST_COLUMNS]}
    return name, tuple(
        WorstRow(id, {key: own[n] for key, own in texts.items()}) for n, id in enumerate(ids)
    )


def _worst(sheet: Sheet, case: Case) -> Array:
    harmful = np.flatnonzero((case.harm > 0) & (case.badness > case.badness.min()))
    if len(harmful) > MOST_ROWS:
        least = np.partition(case.badness[harmful], -MOST_ROWS)[-MOST_ROWS]
        harmful = harmful[case.badness[harmful] >= least]
    order = [-case.badness[harmful]]
    for one in case.sample.predictions[:1]:  # among equal mistakes, the surest comes first
        if one.cutoff is not None:
            scores = sheet.column(one.need, case.positions[harmful]).to_numpy()
            order.insert(0, -abs(scores - one.cutoff))
    return np.asarray(harmful[np.lexsort(order)[:MOST_ROWS]])


def _texts(sheet: Sheet, need: Need, positions: Array) -> list[str | None]:
    return as_text(sheet.column(need, positions)).to_list()
