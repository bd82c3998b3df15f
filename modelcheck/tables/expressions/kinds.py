"""How operands that meet in one comparison, or in one derived column, are all read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from modelcheck.errors import ModelcheckError
from modelcheck.tables.expressions.operands import (
    OF_ANY_QUANTITY,
    column_name,
    is_difference,
    kind_of,
    open_columns,
    outcomes,
    quoted_kind,
)
from modelcheck.tables.expressions.scope import Scope
from modelcheck.tables.expressions.syntax import Node, ValueKind

WORDS: Mapping[ValueKind, str] = {
    "number": "a number",
    "key": "a text",
    "time": "a time",
    "duration": "a length of time",
}


@dataclass(frozen=True)
class Reading:
    """The kind that some operands share."""

    kind: ValueKind
    natural: bool = False  # the columns' own cells showed it
    mixed: bool = False  # nothing showed it, so the texts may hold numbers and times


def stated_kind(nodes: Sequence[Node]) -> ValueKind | None:
    """The kind that the operands have whatever the table holds, if any of them has one."""
    stated = sorted({kind for node in nodes for it in outcomes(node) if (kind := kind_of(it))})
    if len(stated) > 1:
        remedy = " Write an INTERVAL, such as INTERVAL '3 days'." * ("duration" in stated)
        raise ModelcheckError(f"{WORDS[stated[0]]} is compared with {WORDS[stated[1]]}.{remedy}")
    return stated[0] if stated else None


def common_reading(nodes: Sequence[Node], scope: Scope, ordered: bool) -> Reading:
    """What the operands say that they are, or else what their columns hold."""
    if stated := stated_kind(nodes):
        return Reading(stated)
    operands = [outcome for node in nodes for outcome in outcomes(node)]
    quoted = quoted_kind(operands, ordered)
    arithmetic = any(isinstance(operand, OF_ANY_QUANTITY) for operand in operands)
    if quoted == "time" and (ordered or arithmetic):
        return Reading("time")
    if quoted == "key" and not arithmetic:
        return Reading("key")
    columns = [column for node in nodes for column in open_columns(node)]
    found = {scope.natural(column) for column in columns}
    if found == {"time"} and quoted in (None, "time"):
        return Reading("duration" if any(map(is_difference, nodes)) else "time", natural=True)
    if arithmetic or quoted == "number":
        return Reading("number")
    if found == {"number"} and not quoted:
        return Reading("number", natural=True)
    if ordered and scope.table:
        for column in columns:  # A stray cell among numbers is named in its column's fault.
            scope.column(column, "natural")
        if len(found) > 1:
            names = " and ".join(repr(column_name(column)) for column in columns)
            raise ModelcheckError(f"{names} are not all numbers, all times or all text.")
    return Reading("key", mixed=True)
