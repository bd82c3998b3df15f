"""The two things that a plan does to the text of a SQL condition."""

import re

from modelcheck.tables.expressions import parse_condition, quoted
from modelcheck.tables.header import folded

_EACH_OR_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|(?<![\w.])each(?![\w.])""")


def with_column(condition: str, column: str) -> str:
    """The condition with a column in place of the word `each`."""
    return _EACH_OR_QUOTED.sub(lambda m: quoted(column) if m[0] == "each" else m[0], condition)


def tests_of(condition: str, columns: tuple[str, ...]) -> list[str]:
    """Of the tests that the condition joins with AND, those that read only these columns."""
    from sqlglot import exp

    from modelcheck.tables.expressions.syntax import Node, parsed

    def tests(node: Node) -> list[str]:
        if not isinstance(node := node.unnest(), exp.And):
            return [node.sql(comments=False)]
        return [test for operand in node.flatten() for test in tests(operand)]

    allowed = set(map(folded, columns))
    return [
        test
        for test in tests(parsed(condition))
        if {folded(need.name) for need in parse_condition(test).needs} <= allowed
    ]
