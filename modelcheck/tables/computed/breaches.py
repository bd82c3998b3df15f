"""Which rows break each key of a column's contract. A bad cell is counted, and stops nothing."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

import polars as pl

from modelcheck.tables.cells.numbers import read_numbers
from modelcheck.tables.cells.text import as_text, is_missing, is_text
from modelcheck.tables.cells.times import instants, read_times
from modelcheck.tables.computed import cell_tests
from modelcheck.tables.computed.cell_tests import Cells
from modelcheck.tables.contract import ColumnContract, check_pattern, read_bound
from modelcheck.tables.formula import Columns, Formula, require
from modelcheck.tables.header import folded
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Need, Request, Table

Test = Callable[[Cells], pl.Series]


def inputs(need: Need, request: Request) -> frozenset[Need]:
    """The readings of the column that a breach rests on."""
    return frozenset([_stored(need), _read(need, _contract(need, request))])


def formula(
    need: Need, request: Request, table: Table, values_in: Callable[[Source, str], pl.Series]
) -> Formula:
    """How to find the breach. `values_in` gives the distinct values of another table's column."""
    contract = _contract(need, request)
    stored, read = require(table, _stored(need)), _read(need, contract)
    test: Test | None = None
    if need.key == "type" and stored in table.mixed:
        test = cell_tests.was_text
    elif need.key == "type":
        assert contract.type
        untyped = stored in table.untyped or bool(contract.type == "time" and request.time_format)
        test = partial(cell_tests.has_type, contract.type, untyped, stored in table.timeless)
        read = read if untyped or stored in table.timeless else stored
    elif need.key == "values":
        test = _listing(contract, request.timezone)
    elif need.key == "pattern":
        test = partial(cell_tests.matches, check_pattern(contract.pattern or ""))
    elif need.key in ("min", "max"):
        limit = read_bound(getattr(contract, need.key))
        if isinstance(limit, datetime):
            limit = instants(pl.Series([limit]), request.timezone).item()
        test = partial(cell_tests.is_inside, need.key == "min", limit, contract.type == "boolean")
    elif need.key == "in":
        assert contract.within
        values = values_in(*contract.within)
        keys = values if values.dtype.is_integer() else as_text(values).drop_nulls()
        test = partial(cell_tests.is_among, keys.sort())
    compute = partial(_broken, test, stored, require(table, read), request.missing_in(need.name))
    return Formula("breach", frozenset([stored, read]), compute)


def _contract(need: Need, request: Request) -> ColumnContract:
    own = [terms for terms in request.contract if terms.column == need.name]
    own += [terms for terms in request.contract if folded(terms.column) == folded(need.name)]
    return own[0] if own else ColumnContract(need.name)


def _stored(need: Need) -> Need:
    return replace(need, kind="stored", key=None)


def _read(need: Need, contract: ColumnContract) -> Need:
    """The column as the numbers or times that the key is about, or else as it is stored."""
    if need.key in ("min", "max"):
        is_time = isinstance(read_bound(getattr(contract, need.key)), datetime)
    elif need.key in ("type", "values") and contract.type not in (None, "text", "category"):
        is_time = contract.type == "time"
    else:
        return _stored(need)
    return replace(need, kind="time" if is_time else "number", key=None, lenient=True)


def _listing(contract: ColumnContract, timezone: str) -> Test:
    listed = as_text(pl.Series(contract.values, dtype=pl.String)).drop_nulls()
    is_time = contract.type == "time"
    read = read_times(listed, timezone, None, None) if is_time else read_numbers(listed, ".")
    return partial(cell_tests.is_listed, listed, read.drop_nulls(), contract.type)


def _broken(
    test: Test | None, stored: Need, read: Need, words: frozenset[str], columns: Columns
) -> pl.Series:
    cells = Cells(columns[stored], columns[read], partial(columns.distinct, stored))
    if test is None:
        return _missing(cells, words)
    broken = ~test(cells).fill_null(False)
    return broken & ~_missing(cells, words) if broken.any() else broken


def _missing(cells: Cells, words: frozenset[str]) -> pl.Series:
    if not is_text(cells.stored.dtype):
        return is_missing(cells.stored, words)
    return cells.stored.is_null() | ~cells.by_value(lambda text: ~is_missing(text, words))
