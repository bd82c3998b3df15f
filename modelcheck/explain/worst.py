"""The rows that did the most harm, by name."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from modelcheck.arrays import Array, one_row_of_each
from modelcheck.explain.cases import Case
from modelcheck.explain.findings import WorstRow
from modelcheck.explain.sheet import Sheet
from modelcheck.reports.figures import number
from modelcheck.rows import Input
from modelcheck.tables.cells.text import as_text, as_written
from modelcheck.tables.expressions import parse_condition

MOST_ROWS = 10
MOST_COLUMNS = 6


def worst_rows(
    sheet: Sheet, case: Case, slices: Sequence[Array]
) -> tuple[str, tuple[WorstRow, ...]]:
    """What they go by, and the rows. Of a ranking, its worst queries.

    `slices` marks the units of each slice that was found, the most telling first.
    """
    units = _worst(sheet, case, slices)
    if case.queries:
        first = case.positions[one_row_of_each(case.queries)[units]]
        assert case.subset.together and case.values is not None
        query = case.subset.together.need
        values = [{case.measured: number(value)} for value in case.values[units].tolist()]
        return query.name, tuple(map(WorstRow, _texts(sheet, Input(query), first), values))

    positions = case.positions[units]
    ids: list[str | None]
    name, ids = "row", [str(position + 1) for position in positions.tolist()]
    if keys := list(
        filter(None, (sheet.need(id, "key") for id in sheet.suite.columns.ids or ["id"]))
    ):
        cells = zip(*(_texts(sheet, Input(key), positions) for key in keys), strict=True)
        name = ", ".join(key.name for key in keys)
        ids = [", ".join(filter(None, own)) or None for own in cells]
    elif sheet.loaded.request.spans:  # no other row was read
        name = "row inside `last`"
    shown = {_heading(input): input for input in _shown_inputs(sheet, case)}
    texts = {key: _texts(sheet, shown[key], positions) for key in list(shown)[:MOST_COLUMNS]}
    return name, tuple(
        WorstRow(id, {key: own[n] for key, own in texts.items()}) for n, id in enumerate(ids)
    )


def _worst(sheet: Sheet, case: Case, slices: Sequence[Array]) -> Array:
    """Of equally bad units, those in a slice that was found come first, and then the surest."""
    harmful = np.flatnonzero((case.harm > 0) & (case.badness > case.badness.min()))
    if len(harmful) > MOST_ROWS:
        least = np.partition(case.badness[harmful], -MOST_ROWS)[-MOST_ROWS]
        harmful = harmful[case.badness[harmful] >= least]
    order = [*(~inside[harmful] for inside in reversed(slices)), -case.badness[harmful]]
    for input in case.subset.predictions[:1]:
        if input.cutoff is not None:
            scores = _cells(sheet, input, case.positions[harmful]).to_numpy()
            order.insert(0, -abs(scores - input.cutoff))
    return np.asarray(harmful[np.lexsort(order)[:MOST_ROWS]])


def _shown_inputs(sheet: Sheet, case: Case) -> Iterator[Input]:
    """For a condition or a contract, the cells that were tested, and not the test's answer."""
    for input in case.subset.inputs:
        names = [input.need.name]
        if input.need.kind == "condition":
            names = sorted({need.name for need in parse_condition(input.need.name).needs})
        if input.kind == "condition":
            yield from (Input(need) for name in names if (need := sheet.need(name, "key")))
        else:
            yield from input.others if input.kind == "label" and input.others else [input]


def _heading(input: Input) -> str:
    is_of_matrix = input.position is not None and input.need.kind == "number"
    return (
        input.need.name
        + f"[{input.position}]" * is_of_matrix
        + " (baseline)" * input.need.of_baseline
    )


def _cells(sheet: Sheet, input: Input, positions: Array) -> pl.Series:
    cells = sheet.column(input.need, positions)
    return cells.arr.get(input.position or 0) if cells.dtype == pl.Array else cells


def _texts(sheet: Sheet, input: Input, positions: Array) -> list[str | None]:
    cells = _cells(sheet, input, positions)
    if cells.dtype.is_nested():
        return [
            cell if cell is None else json.dumps(cell, ensure_ascii=False)
            for cell in cells.to_list()
        ]
    return (as_written if input.kind in ("text", "texts") else as_text)(cells).to_list()
