"""What an expression's operands are, before any table is seen."""

import re
from collections.abc import Sequence

from sqlglot import exp

from modelcheck.tables.cells.text import EXACT_IN_FLOAT
from modelcheck.tables.expressions.syntax import (
    FUNCTIONS,
    TEXT_TESTS,
    TIME_FIELDS,
    Node,
    ValueKind,
    arguments,
)

PREDICATES = (exp.Predicate, exp.Connector, exp.Not, exp.Escape, *TEXT_TESTS)
# These give what they are given: numbers, or else times or lengths of time.
OF_ANY_QUANTITY = (exp.Sub, exp.Abs, exp.Neg, exp.Least, exp.Greatest)
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")


def column_name(column: Node) -> str:
    """A table has no name to put before a column's, so `a.b` is one name."""
    return ".".join(part.name for part in column.parts)


def outcomes(node: Node) -> list[Node]:
    """The nodes whose value this one may take."""
    node = node.unnest()
    if isinstance(node, exp.Case):
        inner = [*node.args["ifs"], node.args.get("default")]
    elif isinstance(node, exp.If):
        inner = [node.args["true"], node.args.get("false")]
    elif isinstance(node, exp.Coalesce | exp.Nullif):
        inner = arguments(node)
    else:
        return [node]
    return [outcome for choice in inner if choice for outcome in outcomes(choice)]


def kind_of(node: Node) -> ValueKind | None:
    """What a node is whatever the table holds. A column, quoted text or `a - b` has no kind."""
    if isinstance(node, exp.Cast):
        return _cast_kind(node.to)
    if isinstance(node, exp.Date | exp.CurrentTimestamp | exp.CurrentDate):
        return "time"
    if isinstance(node, exp.Interval):
        return "duration"
    if isinstance(node, (exp.Add, exp.Mul, exp.Div, *OF_ANY_QUANTITY)):
        return _arithmetic_kind(node)
    if type(node) in FUNCTIONS:
        return FUNCTIONS[type(node)][0]
    numeric = isinstance(node, (exp.Boolean, exp.Extract, *PREDICATES)) or node.key in TIME_FIELDS
    return "number" if numeric or node.is_number else None


def _cast_kind(to: Node) -> ValueKind | None:
    if to.is_type("time", "timetz"):
        return None
    if to.is_type(*exp.DataType.TEMPORAL_TYPES):
        return "time"
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return "key"
    return "number" if to.is_type("boolean", *exp.DataType.NUMERIC_TYPES) else None


def quantity_of(node: Node) -> ValueKind | None:
    """The kind of an operand of arithmetic, where a quoted date can only be a time."""
    choices = outcomes(node)
    stated = next(filter(None, map(kind_of, choices)), None)
    return stated or ("time" if quoted_kind(choices, ordered=True) == "time" else None)


def _arithmetic_kind(node: Node) -> ValueKind | None:
    kinds = list(map(quantity_of, arguments(node)))
    if isinstance(node, exp.Mul):
        return "duration" if "duration" in kinds else "number"
    if isinstance(node, exp.Div):
        return "duration" if kinds[0] == "duration" != kinds[1] else "number"
    if isinstance(node, exp.Add | exp.Sub) and "duration" in kinds:
        operands = zip(arguments(node), kinds, strict=True)
        shifted = [kind == "time" or not (kind or is_difference(it)) for it, kind in operands]
        return "time" if any(shifted) else "duration"
    if isinstance(node, exp.Add | exp.Sub) and "time" in kinds:
        return "time" if isinstance(node, exp.Add) else "duration"
    if timely := [kind for kind in kinds if kind in ("time", "duration")]:
        return timely[0]
    return "number" if any(kinds) or isinstance(node, exp.Add) else None


def is_difference(node: Node) -> bool:
    """Whether the node, if its columns held times, would be a length of time."""
    return any(
        isinstance(choice, exp.Sub)
        or (isinstance(choice, OF_ANY_QUANTITY) and any(map(is_difference, arguments(choice))))
        for choice in outcomes(node)
    )


def open_columns(node: Node) -> list[Node]:
    """The columns whose cells decide the kind of a node that states none."""
    found = []
    for choice in outcomes(node):
        if isinstance(choice, OF_ANY_QUANTITY):
            found += [column for inner in arguments(choice) for column in open_columns(inner)]
        elif isinstance(choice, exp.Column):
            found.append(choice)
    return found


def is_boolean(node: Node) -> bool:
    """Whether the node is true, false or NULL, and never another value."""
    choices = [choice for choice in outcomes(node) if not isinstance(choice, exp.Null)]
    return bool(choices) and all(
        isinstance(choice, (exp.Boolean, *PREDICATES))
        or (isinstance(choice, exp.Cast) and choice.to.is_type("boolean"))
        for choice in choices
    )


def quoted_kind(operands: Sequence[Node], ordered: bool) -> ValueKind | None:
    """What the quoted texts among the operands stand for: '9' < '10' is surely about numbers."""
    texts = [operand.name for operand in operands if operand.is_string]
    if not texts:
        return None
    if all(map(ISO_DATE.fullmatch, texts)):
        return "time"
    return "number" if ordered and all(map(NUMBER.fullmatch, texts)) else "key"


def whole_number(node: Node) -> int | None:
    """The integer that a literal spells, quoted or not."""
    text = node.name if node.is_string else node.sql(comments=False) if node.is_number else ""
    return int(text) if re.fullmatch(r"-?[0-9]{1,38}", text) else None


def may_be_rounded(operands: Sequence[Node]) -> bool:
    """Whether comparing these as floats could take two ids for the same one."""
    columns = sum(isinstance(operand, exp.Column) for operand in operands)
    numbers = [abs(number) for number in map(whole_number, operands) if number is not None]
    plain = columns + len(numbers) == len(operands)
    return plain and (columns > 1 or max(numbers, default=0) >= EXACT_IN_FLOAT)
