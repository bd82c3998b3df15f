"""Comparisons and `IS NULL`, whose operands say how their columns are read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl
from sqlglot import exp

from modelcheck.tables.expressions import readers
from modelcheck.tables.expressions.kinds import Reading, common_reading
from modelcheck.tables.expressions.operands import (
    OF_ANY_QUANTITY,
    kind_of,
    may_be_rounded,
    outcomes,
    whole_number,
)
from modelcheck.tables.expressions.scope import Scope, Translate
from modelcheck.tables.expressions.syntax import (
    Node,
)

_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)


def is_null(node: Node, scope: Scope, value: Translate) -> pl.Expr:
    """`IS NULL`, which is true for a missing word too."""
    if isinstance(node, exp.Column) and not node.is_star:
        return readers.missing(scope.column(node, "stored"), scope.missing_words(node))
    reading = Reading("key")
    if any(kind_of(choice) or isinstance(choice, OF_ANY_QUANTITY) for choice in outcomes(node)):
        reading = common_reading([node], scope, ordered=False)
    scope = replace(scope, words_are_null=True)
    return value(node, reading.kind, scope, reading.natural).is_null()


def compared(
    test: Node,
    nodes: Sequence[Node],
    scope: Scope,
    compare: Callable[..., pl.Expr],
    value: Translate,
) -> pl.Expr:
    """Compare operands that are all read the same way."""
    ordered = isinstance(test, _ORDERINGS)
    reading = common_reading(nodes, scope, ordered)
    scope = replace(scope, words_are_null=reading.mixed)
    values = [value(node, reading.kind, scope, reading.natural) for node in nodes]
    answer = _by_cell(values, compare, ordered, scope) if reading.mixed else compare(*values)
    nodes = [node.unnest() for node in nodes]
    if (reading.kind == "number" or reading.mixed) and may_be_rounded(nodes):
        wholes = [as_integer(node, scope) for node in nodes]
        exact = pl.all_horizontal(whole.is_not_null() for whole in wholes)
        return pl.when(exact & answer.is_not_null()).then(compare(*wholes)).otherwise(answer)
    return answer


def _by_cell(
    texts: Sequence[pl.Expr], compare: Callable[..., pl.Expr], ordered: bool, scope: Scope
) -> pl.Expr:
    """Columns that hold words may hold numbers or times too, which the words must not change."""
    answer = compare(*texts)
    if ordered:  # The alphabet puts 10 before 9, so of all digits it may order only a clock's.
        digits = [text.str.contains(r"^[-+.]?\d") for text in texts]
        clocks = [text.str.contains(r"^\d\d:\d\d") for text in texts]
        answer = pl.when(~pl.any_horizontal(digits) | pl.all_horizontal(clocks)).then(answer)
    times = [readers.times(text, scope.request.timezone) for text in texts]
    for cells in (times, list(map(readers.numbers, texts))):
        read = pl.all_horizontal(cell.is_not_null() for cell in cells)
        answer = pl.when(read).then(compare(*cells)).otherwise(answer)
    return answer


def as_integer(node: Node, scope: Scope) -> pl.Expr:
    """A column or a literal as an integer, where it is stored or written as one."""
    if isinstance(node, exp.Column):
        return readers.integers(scope.column(node, "key"))
    return pl.lit(whole_number(node), pl.Int128)
