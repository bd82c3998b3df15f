"""From SQL to a polars expression.

A column has no type of its own, since that would depend on the file's format. It is read as what
it is compared with: a number, a text or a time. Where that says nothing, its cells decide.
"""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.expressions import readers
from modelcheck.tables.expressions.comparisons import as_integer, compared, is_null
from modelcheck.tables.expressions.intervals import (
    start_of_day,
)
from modelcheck.tables.expressions.kinds import WORDS
from modelcheck.tables.expressions.literals import like_pattern, literal, spelt_literal
from modelcheck.tables.expressions.operands import (
    OF_ANY_QUANTITY,
    PREDICATES,
    is_difference,
    kind_of,
    outcomes,
    quantity_of,
    quoted_kind,
)
from modelcheck.tables.expressions.scope import Scope
from modelcheck.tables.expressions.syntax import (
    COMPARISONS,
    FUNCTIONS,
    TEXT_TESTS,
    TIME_FIELDS,
    Node,
    ValueKind,
    arguments,
    unsupported,
)
from modelcheck.tables.expressions.times import timed

_CHOICES = (exp.Coalesce, exp.Nullif, exp.Case, exp.If)
_NULLS = {"key": pl.String(), "time": INSTANT}


def truth(node: Node, scope: Scope) -> pl.Expr:
    """A node as true, false or NULL."""
    node = node.unnest()
    if isinstance(node, exp.And | exp.Or):
        combine = pl.all_horizontal if isinstance(node, exp.And) else pl.any_horizontal
        return combine([truth(operand, scope) for operand in node.flatten()])
    if isinstance(node, exp.Not):
        return ~truth(node.this, scope)
    if isinstance(node, exp.Boolean):
        return pl.lit(node.this)
    own = scope.testing()
    answer = _predicate(node, own)
    scope.needs.update(own.needs)
    if node.args.get("negate"):
        answer = ~answer
    if scope.joined and own.needs:
        return pl.when(~pl.any_horizontal(need.unknown for need in own.needs)).then(answer)
    return answer


def _predicate(node: Node, scope: Scope) -> pl.Expr:
    given = arguments(node)
    if type(node) in COMPARISONS:
        if any(type(operand) in COMPARISONS for operand in given):
            raise ModelcheckError("comparisons cannot be chained. Use AND, or BETWEEN.")
        return compared(node, given, scope, COMPARISONS[type(node)], value)
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        return compared(node, given, scope, _is_between, value)
    if isinstance(node, exp.In) and node.expressions:
        listed = given[1:]
        if quoted_kind(given, ordered=False) == "key" and all(item.is_string for item in listed):
            return value(node.this, "key", scope).is_in(list(map(spelt_literal, listed)))
        return compared(node, given, scope, _is_any_of, value)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return is_null(node.this.unnest(), scope, value)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return truth(node.this, scope).eq_missing(node.expression.this)
    if isinstance(node, exp.Escape):
        pattern = like_pattern(node.this, node.expression.name)
        matches = value(node.this.this, "key", scope).str.contains(pattern)
        return ~matches if node.this.args.get("negate") else matches
    if isinstance(node, exp.Like | exp.ILike):
        return value(node.this, "key", scope).str.contains(like_pattern(node, None))
    if type(node) in TEXT_TESTS and len(given) == 2:
        return TEXT_TESTS[type(node)](*(value(text, "key", scope) for text in given))
    if isinstance(node, (exp.Column, exp.Null, exp.Cast, *_CHOICES)):
        return value(node, "number", scope) != 0
    if kind_of(node) or isinstance(node, OF_ANY_QUANTITY):
        raise ModelcheckError(
            f"{node.sql()[:80]!r} is not true or false. Compare it with something."
        )
    raise unsupported(node)


def _is_between(tested: pl.Expr, low: pl.Expr, high: pl.Expr) -> pl.Expr:
    return (tested >= low) & (tested <= high)


def _is_any_of(tested: pl.Expr, *listed: pl.Expr) -> pl.Expr:
    return pl.any_horizontal(tested == item for item in listed)


def value(node: Node, kind: ValueKind, scope: Scope, natural: bool = False) -> pl.Expr:
    """A node as that kind. With `natural`, its columns' own cells have shown that they are."""
    node = node.unnest()
    if isinstance(node, exp.Null):
        return pl.lit(None, _NULLS.get(kind, pl.Float64))
    if isinstance(node, exp.Column) and not node.is_star:
        return _column(node, kind, scope, natural)
    if node.is_string or node.is_number or isinstance(node, exp.Boolean):
        return literal(node, kind, scope.request.timezone)
    if isinstance(node, _CHOICES):
        return _chosen(node, kind, scope, natural)
    own = kind_of(node)
    if own is None and not isinstance(node, OF_ANY_QUANTITY):
        raise unsupported(node)
    if own != kind and (own or kind == "key"):
        remedy = " Divide it by an INTERVAL, or compare it with one." * (own == "duration")
        raise ModelcheckError(
            f"{node.sql()[:80]!r} is {WORDS[own or 'number']}, "
            f"where {WORDS[kind]} is needed.{remedy}"
        )
    if isinstance(node, exp.Cast | exp.Date):
        return _cast(node, kind, scope)
    if kind in ("time", "duration"):
        return timed(node, kind, scope, natural, value)
    return _call(node, kind, scope)


def _column(node: Node, kind: ValueKind, scope: Scope, natural: bool) -> pl.Expr:
    if kind == "time":
        return scope.column(node, "natural" if natural else "time")
    if kind != "key":  # A stored length of time reads as its seconds.
        if kind == "number":
            scope.refuse_duration(node)
        return scope.column(node, "natural" if natural else "number").fill_nan(None)
    cells = scope.column(node, scope.texts)
    text = readers.spelt(cells) if scope.texts == "key" else cells
    if scope.words_are_null:
        return pl.when(~readers.missing(cells, scope.missing_words(node))).then(text)
    return text


def _chosen(node: Node, kind: ValueKind, scope: Scope, natural: bool) -> pl.Expr:
    def choice(inner: Node | None, within: Scope = scope) -> pl.Expr:
        # A NULL with a type would widen the other choices, and a Float32 0.7 is below 0.7 then.
        if inner is None or isinstance(inner, exp.Null):
            return pl.lit(None)
        return value(inner, kind, within, natural)

    if all(isinstance(outcome, exp.Null) for outcome in outcomes(node)):
        return value(exp.Null(), kind, scope)
    if isinstance(node, exp.Coalesce):
        *first, last = arguments(node)
        passed_over = replace(scope, words_are_null=True)
        return pl.coalesce(*(choice(inner, passed_over) for inner in first), choice(last))
    if isinstance(node, exp.Nullif):
        kept = choice(node.this)
        return pl.when(kept.ne_missing(choice(node.expression))).then(kept)
    answer = choice(node.args.get("default") or node.args.get("false"))
    subject = node.this if isinstance(node, exp.Case) else None
    branches = node.args.get("ifs") or [node]
    tests = [truth(subject.eq(own.this) if subject else own.this, scope) for own in branches]
    answer = _unless_null(answer, tests, scope)
    for branch, test in zip(reversed(branches), reversed(tests), strict=True):
        answer = pl.when(test).then(choice(branch.args["true"])).otherwise(answer)
    return answer


def _unless_null(answer: pl.Expr, operands: Sequence[pl.Expr], scope: Scope) -> pl.Expr:
    """In SQL, `ELSE 0` and `greatest(x, 0)` would make a prediction from an empty cell."""
    if not scope.is_role:
        return answer
    return pl.when(pl.all_horizontal(operand.is_not_null() for operand in operands)).then(answer)


def _cast(node: Node, kind: ValueKind, scope: Scope) -> pl.Expr:
    timezone = scope.request.timezone
    if isinstance(node, exp.Date) and len(arguments(node)) > 1:
        raise unsupported(node)
    given = quantity_of(node.this) or ("number" if is_difference(node.this) else None)
    if given == "key" and kind != "key":
        text = value(node.this, "key", scope)
        cast = readers.numbers(text) if kind == "number" else readers.times(text, timezone)
    elif given == "number" and kind == "key":
        cast = readers.spelt(value(node.this, "number", scope))
    elif given == "time" and kind == "key" and not node.this.is_string:
        clock = value(node.this, "time", scope).dt.convert_time_zone(timezone)
        cast = readers.spelt(clock.dt.replace_time_zone(None))
    else:
        cast = value(node.this, kind, scope)
    if isinstance(node, exp.Date) or node.to.is_type("date"):
        return start_of_day(cast, timezone)
    if node.to.is_type("boolean"):
        return (cast != 0).cast(pl.Float64)
    if not node.to.is_type(*exp.DataType.INTEGER_TYPES):
        return cast
    return pl.when(cast < 0).then(cast.ceil()).otherwise(cast.floor())


def _call(node: Node, kind: ValueKind, scope: Scope) -> pl.Expr:
    given = arguments(node)
    if isinstance(node, PREDICATES):
        return truth(node, scope).cast(pl.Float64)
    if isinstance(node, exp.Extract) or node.key in TIME_FIELDS:
        part = TIME_FIELDS.get(node.name.lower() if isinstance(node, exp.Extract) else node.key)
        if part is None:
            raise unsupported(node)
        local = value(given[-1], "time", scope).dt.convert_time_zone(scope.request.timezone)
        return part(local).cast(pl.Float64)
    _, takes, function = FUNCTIONS[type(node)]
    if isinstance(node, exp.Div) and quantity_of(node.expression) == "duration":
        takes = ("duration",)
    if isinstance(node, exp.Trim) and (len(given) > 1 or node.args.get("position")):
        raise unsupported(node)
    if isinstance(node, exp.Replace) and not all(text.is_string for text in given[1:]):
        raise ModelcheckError("`replace` takes quoted text, as in replace(price, '$', '').")
    if scope.deriving:  # Otherwise lower('NA') would turn a missing value into the label 'na'.
        scope = replace(scope, words_are_null=True)
    values: list[pl.Expr | int] = []
    for index, argument in enumerate(given):
        wanted = takes[min(index, len(takes) - 1)]
        if isinstance(wanted, str):
            values.append(value(argument, wanted, scope))
        elif argument.is_int:
            values.append(int(argument.to_py()))
        else:
            raise unsupported(node)
    try:
        answer = function(*values)
    except (TypeError, OverflowError):
        raise unsupported(node) from None
    if isinstance(node, exp.Least | exp.Greatest):
        answer = _unless_null(answer, [own for own in values if isinstance(own, pl.Expr)], scope)
    if isinstance(node, exp.Mod) and isinstance(node.this, exp.Column) and node.expression.is_int:
        exact = function(as_integer(node.this, scope), as_integer(node.expression, scope))
        answer = pl.coalesce(exact.cast(pl.Float64), answer)  # as in `id % 10 = 0`
    return answer.fill_nan(None) if kind == "number" else answer
