"""Numbers, texts, times and patterns that are written out in an expression."""

import re

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.cells.times import INSTANT, read_times
from modelcheck.tables.expressions.operands import ISO_DATE, NUMBER
from modelcheck.tables.expressions.syntax import COMPARISONS, Node, ValueKind, unsupported


def literal(node: Node, kind: ValueKind, timezone: str) -> pl.Expr:
    """A quoted text, a number or a truth value, as that kind."""
    text = node.name if node.is_string else node.sql(comments=False)
    if kind == "key":
        return pl.lit(spelt_literal(node) if node.is_string else text)
    if kind == "time":
        moment = read_times(pl.Series([text]), timezone, None, None)
        if ISO_DATE.fullmatch(text) and not moment.has_nulls():
            return pl.lit(moment.dt.epoch("us").item()).cast(INSTANT)
        raise ModelcheckError(f"{text[:60]!r} is not an ISO 8601 time, such as '2027-01-31'.")
    if kind == "duration":
        raise ModelcheckError(f"{text[:60]!r} is not a length of time, such as INTERVAL '7 days'.")
    if isinstance(node, exp.Boolean):
        return pl.lit(float(node.this))
    if not NUMBER.fullmatch(text):
        raise ModelcheckError(f"{text[:60]!r} stands where a number is needed, but is not one.")
    return pl.lit(float(text))


def spelt_literal(text: Node) -> str:
    """A text that is compared is spelt as a cell that held it would be: 'TRUE' finds TRUE."""
    compared = type(text.parent) in (*COMPARISONS, exp.In)
    return str(as_text(pl.Series([text.name])).item() or "") if compared else str(text.name)


def like_pattern(node: Node, escape: str | None) -> str:
    """The regular expression for a `LIKE` or an `ILIKE`."""
    if not isinstance(node, exp.Like | exp.ILike) or not node.expression.is_string:
        raise unsupported(node)
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", node.expression.name, re.S)
    wild = {"%": ".*", "_": "."}
    shape = "".join(wild.get(piece) or rf"\x{{{ord(piece[-1]):x}}}" for piece in pieces)
    return f"(?{'si' if isinstance(node, exp.ILike) else 's'})^{shape}$"
