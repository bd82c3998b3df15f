"""A derived column's value, as the kind that is needed of it."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.times import INSTANT, from_epoch
from modelcheck.tables.expressions import readers
from modelcheck.tables.expressions.kinds import Reading, common_reading, stated_kind
from modelcheck.tables.expressions.operands import (
    OF_ANY_QUANTITY,
    is_boolean,
    is_difference,
    open_columns,
    outcomes,
)
from modelcheck.tables.expressions.scope import Scope
from modelcheck.tables.expressions.syntax import Node
from modelcheck.tables.expressions.translate import value
from modelcheck.tables.table import Kind


@dataclass(frozen=True)
class Values:
    """A computed column."""

    kind: Kind
    expression: pl.Expr
    text: pl.Expr | None = None  # what it was read from, if only the cells can show that it reads


def derived(node: Node, scope: Scope) -> Values:
    """The values of the scope's need."""
    wanted, reading = scope.owner.kind, _reading(node, scope)
    scope = replace(scope, deriving=True, texts="text" if wanted in ("text", "list") else "key")
    values = value(node, reading.kind, scope, reading.natural)
    own: Kind = "number" if reading.kind == "duration" else reading.kind
    if wanted in (own, "natural"):
        return Values(own, values)
    if wanted in ("number", "time"):
        return _converted(values, own, wanted, scope)
    if is_boolean(node):
        values = values != 0
    if wanted == "stored":
        return Values(wanted, values)
    if own == "time":
        clock = values.dt.convert_time_zone(scope.request.timezone).dt.replace_time_zone(None)
        values = readers.spelt(clock)
    if wanted == "key":
        return Values(wanted, values)
    text = values if own == "key" else readers.spelt(values)
    text = pl.when(text != "").then(text)
    return Values(wanted, text) if wanted == "text" else Values(wanted, readers.lists(text), text)


def is_duration(node: Node, scope: Scope) -> bool:
    """Whether a derived column holds a length of time."""
    if stated := stated_kind([node]):
        return stated == "duration"
    return is_difference(node) and {scope.natural(it) for it in open_columns(node)} == {"time"}


def _reading(node: Node, scope: Scope) -> Reading:
    """An expression that states no kind, such as `coalesce(a, b)`, is read as what is needed."""
    wanted, choices = scope.owner.kind, outcomes(node)
    if stated := stated_kind([node]):
        return Reading(stated)
    if wanted == "time" and not is_difference(node):
        return Reading("time")
    if wanted in ("natural", "stored") or any(isinstance(it, OF_ANY_QUANTITY) for it in choices):
        return common_reading([node], scope, ordered=False)
    return Reading("number" if wanted == "number" else "key")


def _converted(values: pl.Expr, own: Kind, wanted: Kind, scope: Scope) -> Values:
    request = scope.request
    if own == "key" and wanted == "number":
        return Values(wanted, readers.numbers(values), values)
    if own == "key":
        return Values(wanted, readers.times(values, request.timezone, request.time_format), values)
    if wanted == "time" and (request.time_format or "").startswith("epoch_"):
        read = partial(_from_epoch, request.time_format or "")
        return Values(wanted, values.map_batches(read, INSTANT, is_elementwise=True))
    if scope.owner.lenient:
        return Values(wanted, pl.lit(None, INSTANT if wanted == "time" else pl.Float64))
    raise ModelcheckError(f"it is a {own}, where a {wanted} is needed.")


def _from_epoch(time_format: str, numbers: pl.Series) -> pl.Series:
    return from_epoch(numbers, time_format)
