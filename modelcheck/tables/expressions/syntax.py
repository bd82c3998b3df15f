"""The SQL that an expression may use. It is a list of what is allowed, so nothing else can run."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

import polars as pl
import sqlglot
from sqlglot import exp

from modelcheck.errors import ModelcheckError

MOST_CHARACTERS = 100_000

Node = Any  # sqlglot's expression, whose children are untyped
ValueKind = Literal["number", "key", "time", "duration"]  # a duration is held as its seconds
Function = tuple[ValueKind, tuple[ValueKind | type[int], ...], Callable[..., pl.Expr]]
"""What it gives, what it takes (the last may repeat; `int` is a whole number), and how."""

_N: ValueKind = "number"
_TEXT: ValueKind = "key"


def _remainder(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    """SQL's has the sign of the dividend."""
    return a.abs() % b.abs() * a.sign()


def _logarithm(base: pl.Expr, a: pl.Expr) -> pl.Expr:
    """`log(a)` is refused, since databases differ on its base."""
    power = a.log() / base.log()
    whole = power.round()  # Dividing gives 2.9999999999999996 for log10(1000).
    return pl.when(base.pow(whole) == a).then(whole).otherwise(power)


def _substring(text: pl.Expr, start: int, length: int | None = None) -> pl.Expr:
    return text.str.slice(start - 1 if start > 0 else start, length)


FUNCTIONS: dict[type, Function] = {
    exp.Add: (_N, (_N,), lambda a, b: a + b),
    exp.Sub: (_N, (_N,), lambda a, b: a - b),
    exp.Mul: (_N, (_N,), lambda a, b: a * b),
    # Adding the zeros makes the divisor a column: polars divides by a constant inexactly.
    exp.Div: (_N, (_N,), lambda a, b: pl.when(b != 0).then(a / (b + a.is_null().cast(pl.UInt8)))),
    exp.Mod: (_N, (_N,), _remainder),
    exp.Neg: (_N, (_N,), lambda a: -a),
    exp.Pow: (_N, (_N,), lambda a, b: a.pow(b)),
    exp.Abs: (_N, (_N,), pl.Expr.abs),
    exp.Sign: (_N, (_N,), pl.Expr.sign),
    exp.Floor: (_N, (_N,), pl.Expr.floor),
    exp.Ceil: (_N, (_N,), pl.Expr.ceil),
    exp.Sqrt: (_N, (_N,), pl.Expr.sqrt),
    exp.Exp: (_N, (_N,), pl.Expr.exp),
    exp.Ln: (_N, (_N,), pl.Expr.log),
    exp.Log: (_N, (_N,), _logarithm),
    exp.Round: (_N, (_N, int), lambda a, digits=0: a.round(digits, "half_away_from_zero")),
    exp.Least: (_N, (_N,), pl.min_horizontal),
    exp.Greatest: (_N, (_N,), pl.max_horizontal),
    exp.Length: (_N, (_TEXT,), lambda a: a.str.len_chars().cast(pl.Float64)),
    exp.Lower: (_TEXT, (_TEXT,), lambda a: a.str.to_lowercase()),
    exp.Upper: (_TEXT, (_TEXT,), lambda a: a.str.to_uppercase()),
    exp.Trim: (_TEXT, (_TEXT,), lambda a: a.str.strip_chars()),
    exp.Substring: (_TEXT, (_TEXT, int), _substring),
    exp.Left: (_TEXT, (_TEXT, int), lambda a, count: a.str.head(count)),
    exp.Right: (_TEXT, (_TEXT, int), lambda a, count: a.str.tail(count)),
    exp.Replace: (_TEXT, (_TEXT,), lambda a, old, new: a.str.replace_all(old, new, literal=True)),
    exp.DPipe: (_TEXT, (_TEXT,), pl.concat_str),
    exp.Concat: (_TEXT, (_TEXT,), pl.concat_str),
}
TEXT_TESTS: dict[type, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    exp.StartsWith: lambda a, b: a.str.starts_with(b),
    exp.EndsWith: lambda a, b: a.str.ends_with(b),
    exp.Contains: lambda a, b: a.str.contains(b, literal=True),
    exp.RegexpLike: lambda a, b: a.str.contains(b, strict=b.meta.is_literal()),
}
COMPARISONS: dict[type, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    exp.EQ: pl.Expr.eq,
    exp.NEQ: pl.Expr.ne,
    exp.NullSafeEQ: pl.Expr.eq_missing,
    exp.NullSafeNEQ: pl.Expr.ne_missing,
    exp.LT: pl.Expr.lt,
    exp.LTE: pl.Expr.le,
    exp.GT: pl.Expr.gt,
    exp.GTE: pl.Expr.ge,
}
TIME_FIELDS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "year": lambda a: a.dt.year(),
    "quarter": lambda a: a.dt.quarter(),
    "month": lambda a: a.dt.month(),
    "week": lambda a: a.dt.week(),
    "day": lambda a: a.dt.day(),
    "dow": lambda a: a.dt.weekday() % 7,
    "isodow": lambda a: a.dt.weekday(),
    "hour": lambda a: a.dt.hour(),
    "minute": lambda a: a.dt.minute(),
}


@lru_cache(maxsize=256)
def parsed(text: str) -> Node:
    """The tree of an expression that reads one row and nothing else."""
    if len(text) > MOST_CHARACTERS:
        raise ModelcheckError(f"it is longer than the limit of {MOST_CHARACTERS:,} characters.")
    if not text.strip():
        raise ModelcheckError("write an expression, such as `amount > 1000`.")
    try:
        # This dialect quotes a name with double quotes or backticks, and text with single quotes.
        # After another word, `replace(...)` is a function and not the start of a statement.
        trees = sqlglot.Dialect.get_or_raise("sqlite").parse_into(exp.Condition, f"TRUE AND {text}")
    except RecursionError:
        raise ModelcheckError("it is nested too deeply.") from None
    except Exception as error:  # the parser has many ways to fail
        details: list[dict[str, str]] = getattr(error, "errors", None) or [{}]
        near = details[0].get("highlight")
        raise ModelcheckError(
            f"this is not a SQL expression{f' (near {near[:40]!r})' if near else ''}. Put text in "
            "'single quotes', and a name that holds a space or a [, or is a word of SQL, in "
            '"double quotes".'
        ) from None
    if len(trees) != 1 or trees[0] is None:
        raise ModelcheckError("write one expression, such as `amount > 1000`.")
    tree = _normalized(trees[0])
    for node in tree.walk():
        if isinstance(node, exp.Query | exp.Table):
            raise ModelcheckError("it cannot hold a query, or read another table or file.")
        if isinstance(node, exp.AggFunc | exp.Window):
            raise ModelcheckError("it sees one row at a time, so it cannot aggregate.")
        if isinstance(node, exp.In) and node.args.get("field"):
            raise ModelcheckError("a list goes in round brackets: write IN ('a', 'b').")
        if date := _bare_date(node):
            raise ModelcheckError(f"a date goes in single quotes: write '{date}'.")
    return tree


def _normalized(tree: Node) -> Node:
    """Without the `TRUE AND` that was put first, and with one node for `now()` and for a name."""
    root = exp.Paren(this=tree)
    while isinstance(tree.this, exp.Connector):
        tree = tree.this
    tree.replace(tree.expression)
    for node in reversed(list(root.find_all(exp.Anonymous, exp.Dot))):
        if isinstance(node, exp.Anonymous) and node.name.lower() == "now" and not node.expressions:
            node.replace(exp.CurrentTimestamp())
        elif isinstance(node.this, exp.Column) and isinstance(node.expression, exp.Identifier):
            # The parser has room for four parts in a name, and a nested field may have more.
            parts = (*node.this.parts, node.expression)
            node.replace(exp.column(".".join(part.name for part in parts), quoted=False))
    return root.this


def _bare_date(node: Node) -> str | None:
    """SQL would read 2027-01-31 as two subtractions."""
    if not isinstance(node, exp.Sub) or not isinstance(node.this, exp.Sub):
        return None
    pieces = (node.this.this, node.this.expression, node.expression)
    text = "-".join(piece.name if isinstance(piece, exp.Literal) else "" for piece in pieces)
    return text if re.fullmatch(r"\d{4}-\d\d?-\d\d?", text) else None


def arguments(node: Node) -> list[Node]:
    """A function's arguments, in the order in which SQL writes them."""
    given = (node.args.get(name) for name in node.arg_types)
    flat = (item for value in given for item in (value if isinstance(value, list) else [value]))
    return [item for item in flat if isinstance(item, exp.Expression)]


def unsupported(node: Node) -> ModelcheckError:
    """The error for SQL that is not in the lists above."""
    if isinstance(node, exp.Anonymous):
        return ModelcheckError(
            f"{node.sql()[:80]!r} is not a function that can be used here. "
            "They are listed in docs/expressions.md."
        )
    return ModelcheckError(
        f"{node.sql()[:80]!r} cannot be used here. An expression is computed from one row's "
        "columns, numbers, 'text' and times, with the functions in docs/expressions.md."
    )
