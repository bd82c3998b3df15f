"""What a condition's operands are, before any table is seen."""

import re
from collections.abc import Sequence

from sqlglot import exp

from modelcheck.tables.cells.text import EXACT_IN_FLOAT
from modelcheck.tables.expressions.syntax import FUNCTIONS, TEXT_TESTS, TIME_FIELDS, Node, arguments
from modelcheck.tables.table import Kind

PREDICATES = (exp.Predicate, exp.Connector, exp.Not, exp.Escape, *TEXT_TESTS)
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")


def column_name(column: Node) -> str:
    """A table has no name to put before a column's, so `a.b` is one name, as R writes them."""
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
    return [outcome for one in inner if one for outcome in outcomes(one)]


def kind_of(node: Node) -> Kind | None:
    """What a node is whatever the table holds. Columns and quoted text have no kind yet."""
    if isinstance(node, exp.Cast):
        if node.to.is_type("time", "timetz"):
            return None
        if node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return "time"
        if node.to.is_type(*exp.DataType.TEXT_TYPES):
            return "key"
        return "number" if node.to.is_type("boolean", *exp.DataType.NUMERIC_TYPES) else None
    if isinstance(node, exp.Date):
        return "time"
    if type(node) in FUNCTIONS:
        return FUNCTIONS[type(node)][0]
    numeric = isinstance(node, (exp.Boolean, exp.Extract, *PREDICATES)) or node.key in TIME_FIELDS
    return "number" if numeric or node.is_number else None


def quoted_kind(operands: Sequence[Node], ordered: bool) -> Kind | None:
    """What the quoted texts among the operands stand for: '9' < '10' is surely about numbers."""
    texts = [operand.name for operand in operands if operand.is_string]
    if not texts:
        return None
    if all(map(ISO_DATE.fullmatch, texts)):
        return "time"
    return "number" if ordered and all(map(NUMBER.fullmatch, texts)) else "key"


def whole_number(node: Node) -> int | None:
    text = node.name if node.is_string else node.sql(comments=False) if node.is_number else ""
    return int(text) if re.fullmatch(r"-?[0-9]{1,38}", text) else None


def may_be_rounded(operands: Sequence[Node]) -> bool:
    """Whether comparing these as floats could take two ids for the same one."""
    columns = sum(isinstance(operand, exp.Column) for operand in operands)
    numbers = [abs(number) for number in map(whole_number, operands) if number is not None]
    plain = columns + len(numbers) == len(operands)
    return plain and (columns > 1 or max(numbers, default=0) >= EXACT_IN_FLOAT)
