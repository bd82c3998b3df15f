"""What a plan does to the text of a SQL condition."""

import re
from collections.abc import Collection

from modelcheck.tables.expressions import parse_condition, quoted
from modelcheck.tables.header import folded

_EACH_OR_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|(?<![\w.])each(?![\w.])""")


def with_column(condition: str, column: str) -> str:
    """The condition with a column in place of the word `each`."""
    return _EACH_OR_QUOTED.sub(lambda m: quoted(column) if m[0] == "each" else m[0], condition)


def with_words_as_null(condition: str, columns: Collection[str], words: Collection[str]) -> str:
    """The condition, but NULL where it compares text with one of the columns' missing words.

    A comparison that spells such a word means it, and is left alone.
    """
    names = set(map(folded, columns))
    if not any(folded(need.name) in names for need in parse_condition(condition).needs):
        return condition
    from sqlglot import exp

    from modelcheck.tables.expressions.syntax import parsed

    tree, is_changed = parsed(condition).copy(), False
    for column in [c for c in tree.find_all(exp.Column) if folded(c.name) in names]:
        if test := column.find_ancestor(exp.Predicate):
            texts = [literal.name for literal in test.find_all(exp.Literal) if literal.is_string]
            if texts and not any(text in words for text in texts):
                column.replace(exp.Coalesce(this=column.copy(), expressions=[exp.Null()]))
                is_changed = True
    return tree.sql(comments=False) if is_changed else condition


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
