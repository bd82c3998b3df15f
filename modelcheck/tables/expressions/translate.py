"""From SQL to a polars expression.

A column has no type of its own, since that would depend on the file's format. It is read as what
it is compared with: a number, a text or a time. Where that says nothing, its cells decide.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.expressions import readers
from modelcheck.tables.expressions.intervals import (
    later_by,
    read_interval,
    seconds_between,
    start_of_day,
)
from modelcheck.tables.expressions.kinds import WORDS, Reading, common_reading
from modelcheck.tables.expressions.literals import like_pattern, literal, spelt_literal
from modelcheck.tables.expressions.operands import (
    OF_ANY_QUANTITY,
    PREDICATES,
    is_difference,
    kind_of,
    may_be_rounded,
    outcomes,
    quantity_of,
    quoted_kind,
    whole_number,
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

_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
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
        return _compared(node, given, scope, COMPARISONS[type(node)])
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        return _compared(node, given, scope, lambda it, low, high: (it >= low) & (it <= high))
    if isinstance(node, exp.In) and node.expressions:
        listed = given[1:]
        if quoted_kind(given, ordered=False) == "key" and all(item.is_string for item in listed):
            return value(node.this, "key", scope).is_in(list(map(spelt_literal, listed)))
        return _compared(
            node, given, scope, lambda it, *items: pl.any_horizontal(it == item for item in items)
        )
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return _is_null(node.this.unnest(), scope)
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


def _is_null(node: Node, scope: Scope) -> pl.Expr:
    if isinstance(node, exp.Column) and not node.is_star:
        return readers.missing(scope.column(node, "stored"), scope.missing_words(node))
    reading = Reading("key")
    if any(kind_of(choice) or isinstance(choice, OF_ANY_QUANTITY) for choice in outcomes(node)):
        reading = common_reading([node], scope, ordered=False)
    scope = replace(scope, words_are_null=True)
    return value(node, reading.kind, scope, reading.natural).is_null()


def _compared(
    test: Node, nodes: Sequence[Node], scope: Scope, compare: Callable[..., pl.Expr]
) -> pl.Expr:
    """Compare operands that are all read the same way."""
    ordered = isinstance(test, _ORDERINGS)
    reading = common_reading(nodes, scope, ordered)
    scope = replace(scope, words_are_null=reading.mixed)
    values = [value(node, reading.kind, scope, reading.natural) for node in nodes]
    answer = _by_cell(values, compare, ordered, scope) if reading.mixed else compare(*values)
    nodes = [node.unnest() for node in nodes]
    if (reading.kind == "number" or reading.mixed) and may_be_rounded(nodes):
        wholes = [_whole(node, scope) for node in nodes]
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


def _whole(node: Node, scope: Scope) -> pl.Expr:
    """A column or a literal as an integer, where it is stored or written as one."""
    if isinstance(node, exp.Column):
        return readers.integers(scope.column(node, "key"))
    return pl.lit(whole_number(node), pl.Int128)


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
        return _timed(node, kind, scope, natural)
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
    for branch in reversed(node.args.get("ifs") or [node]):
        test = subject.eq(branch.this) if subject else branch.this
        answer = pl.when(truth(test, scope)).then(choice(branch.args["true"])).otherwise(answer)
    return answer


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
    return cast.truncate() if node.to.is_type(*exp.DataType.INTEGER_TYPES) else cast


def _timed(node: Node, kind: ValueKind, scope: Scope, natural: bool) -> pl.Expr:
    """A time, or a length of time in seconds."""
    given, request = arguments(node), scope.request
    if isinstance(node, exp.CurrentTimestamp | exp.CurrentDate) and not given:
        now = pl.lit((request.now or datetime.now(UTC)).astimezone(UTC), INSTANT)
        return start_of_day(now, request.timezone) if isinstance(node, exp.CurrentDate) else now
    if isinstance(node, exp.Interval) and (text := _interval_text(node)):
        return pl.lit(float(read_interval(text).length))
    if isinstance(node, exp.Interval):
        return value(node.this, "number", scope) * read_interval(f"1 {node.text('unit')}").length
    if isinstance(node, exp.Add | exp.Sub) and kind == "time":
        return _moved(node, scope)
    if isinstance(node, exp.Sub) and not any(map(_is_duration, given)):
        return seconds_between(*(value(time, "time", scope, natural) for time in given))
    if isinstance(node, exp.Mul | exp.Div):
        lengths = [quantity_of(operand) == "duration" for operand in given]
        values = [
            value(operand, "duration" if is_length and not all(lengths) else "number", scope)
            for operand, is_length in zip(given, lengths, strict=True)
        ]
    elif isinstance(node, exp.Least | exp.Greatest) or (kind == "duration" and given):
        values = [value(operand, kind, scope, natural) for operand in given]
    else:
        raise unsupported(node)
    return FUNCTIONS[type(node)][2](*values)


def _is_duration(node: Node) -> bool:
    return quantity_of(node) == "duration" or (not quantity_of(node) and is_difference(node))


def _interval_text(node: Node) -> str | None:
    """None if the amount is not written out, as in `INTERVAL n DAY`."""
    amount = node.this
    if amount.is_string or amount.is_number:
        return f"{amount.name if amount.is_string else amount.sql()} {node.text('unit')}".strip()
    return None


def _moved(node: Node, scope: Scope) -> pl.Expr:
    start, step = node.this.unnest(), node.expression.unnest()
    if isinstance(node, exp.Add) and _is_duration(start):
        start, step = step, start
    if not _is_duration(step):
        raise ModelcheckError(
            f"{node.sql()[:80]!r} is not a time. Move one by an INTERVAL, as in "
            "ts + INTERVAL '7 days' or ts + n * INTERVAL '1 day'."
        )
    times, sign = value(start, "time", scope), 1 if isinstance(node, exp.Add) else -1
    if isinstance(step, exp.Interval) and (text := _interval_text(step)):
        return read_interval(text).added_to(times, sign, scope.request.timezone)
    return later_by(times, sign * value(step, "duration", scope))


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
    if isinstance(node, exp.Mod) and isinstance(node.this, exp.Column) and node.expression.is_int:
        exact = function(_whole(node.this, scope), _whole(node.expression, scope))
        answer = pl.coalesce(exact.cast(pl.Float64), answer)  # as in `id % 10 = 0`
    return answer.fill_nan(None) if kind == "number" else answer
