"""A condition or a derived column as a formula over the columns of a part."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import nan

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.lists import is_list
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.contract import ColumnType
from modelcheck.tables.expressions import readers
from modelcheck.tables.expressions.derived import Values, derived, is_duration
from modelcheck.tables.expressions.scope import Scope
from modelcheck.tables.expressions.syntax import parsed
from modelcheck.tables.expressions.translate import truth
from modelcheck.tables.formula import Columns, Formula, require
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need, Request, Table

_DECLARED: Mapping[ColumnType, Kind] = {
    **dict.fromkeys(("integer", "number", "boolean"), "number"),
    **dict.fromkeys(("text", "category"), "key"),
    "time": "time",
}
_EXAMPLES = {
    "number": pl.Series([1.0, 2.0]),
    "time": pl.Series([1, 2]).cast(INSTANT),
    "text": pl.Series(["a", "bc"]),
}


def inputs(need: Need, text: str, request: Request) -> frozenset[Need]:
    """Every reading of a column that the need may rest on. No table is seen yet."""
    scope = Scope(_as_declared(need, request), request)
    if copied := _copied(text, scope):
        return frozenset([copied])
    values = _translated(text, scope)
    # A trial on two rows finds what polars refuses, such as a pattern that is not valid.
    trial = {used.column: _EXAMPLES.get(used.kind, _EXAMPLES["text"]) for used in scope.needs}
    _computed(values.expression, frozenset(scope.needs), False, Columns(pl.DataFrame(trial)))
    return frozenset(scope.needs)


def formula(need: Need, text: str, request: Request, table: Table) -> Formula:
    """How to compute the need, now that the table has shown what its columns hold."""
    scope = Scope(_as_declared(need, request), request, table)
    if copied := _copied(text, scope):
        return Formula(table.kinds[require(table, copied)], frozenset([copied]))
    names = {folded(column.name) for column in parsed(text).find_all(exp.Column)}
    durations = frozenset(
        folded(name)
        for name, other in request.derive
        if folded(name) in names and is_duration(parsed(other), scope)
    )
    values = _translated(text, replace(scope, durations=durations))
    used = frozenset(scope.needs)
    expression = values.expression
    numbers = [pl.col(own.column) for own in used if table.kinds.get(own) == "number"]
    if scope.is_role and values.kind == "number" and numbers:
        # A NaN stays one, since a ranking would take null for an item that was not retrieved.
        has_nan = pl.any_horizontal(column.is_nan() for column in numbers)
        expression = pl.when(expression.is_null() & has_nan).then(nan).otherwise(expression)
    compute = partial(_computed, expression, used, scope.joined)
    return Formula(_surveyed(values, scope, table), used, compute)


def _as_declared(need: Need, request: Request) -> Need:
    """A contract's `type` holds for a derived column as for any other."""
    declared = request.type_of(need.name) if need.kind != "condition" else None
    if declared and need.kind == "natural":
        need = replace(need, kind=_DECLARED[declared])
    return replace(need, lenient=True) if declared and _DECLARED[declared] == need.kind else need


def _copied(text: str, scope: Scope) -> Need | None:
    """The column that a derived one is just another name for."""
    node = parsed(text).unnest()
    is_copy = scope.owner.kind != "condition" and isinstance(node, exp.Column) and not node.is_star
    return scope.need(node, scope.owner.kind) if is_copy else None


def _translated(text: str, scope: Scope) -> Values:
    with _plain_errors():
        if scope.owner.kind != "condition":
            return derived(parsed(text), scope)
        answer = truth(parsed(text), scope)
    if scope.joined and scope.needs:
        # A row that the model left out can be ruled out by what is known of it, but never in.
        unknown = pl.any_horizontal(need.unknown for need in scope.needs)
        answer = pl.when(~unknown | ~answer).then(answer)
    return Values("condition", answer)


def _surveyed(values: Values, scope: Scope, table: Table) -> Kind:
    """Computed text that is read as another kind takes a pass, to see whether all of it reads."""
    text, need = values.text, scope.owner
    if text is None or need.lenient:
        return values.kind
    if values.kind == "list":
        reads = text.map_batches(is_list, pl.Boolean, is_elementwise=True)
    else:
        reads = values.expression.is_not_null()
    present = ~readers.missing(text, scope.request.missing_in(need.name))
    cells = pl.struct(reads=reads, text=text, present=present)
    compute = partial(_computed, cells, frozenset(scope.needs), scope.joined)
    examples = table.parts.total(partial(_examples, compute), min)
    if values.kind == "list":
        return "key" if True not in examples else "text" if False in examples else "list"
    if False in examples:
        raise ModelcheckError(f"it gives {examples[False][:60]!r}, which is not a {values.kind}.")
    return values.kind


def _examples(
    compute: Callable[[Columns], pl.Series], part: pl.DataFrame
) -> Iterator[tuple[bool, str]]:
    cells = compute(Columns(part)).struct.unnest()
    yield from cells.filter("present").group_by("reads").agg(pl.col("text").min()).iter_rows()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ModelcheckError("it is nested too deeply.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ModelcheckError(str(error).splitlines()[0][:300]) from None


def _computed(
    expression: pl.Expr, used: frozenset[Need], joined: bool, columns: Columns
) -> pl.Series:
    given = {need.column: columns[need] for need in used}
    if joined:
        known = pl.repeat(False, columns.height, eager=True)
        given |= {need.unknown: columns.named.get(need.unknown, known) for need in used}
    frame = pl.DataFrame(given) if given else pl.DataFrame(height=columns.height)
    with _plain_errors():
        return frame.with_columns(expression.alias("value")).get_column("value")
