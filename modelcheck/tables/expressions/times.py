"""Arithmetic with times and lengths of time."""

from datetime import UTC, datetime

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.times import INSTANT
from modelcheck.tables.expressions.intervals import (
    later_by,
    read_interval,
    seconds_between,
    start_of_day,
)
from modelcheck.tables.expressions.operands import (
    is_difference,
    quantity_of,
)
from modelcheck.tables.expressions.scope import Scope, Translate
from modelcheck.tables.expressions.syntax import (
    FUNCTIONS,
    Node,
    ValueKind,
    arguments,
    unsupported,
)


def timed(node: Node, kind: ValueKind, scope: Scope, natural: bool, value: Translate) -> pl.Expr:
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
        return _moved(node, scope, value)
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


def _moved(node: Node, scope: Scope, value: Translate) -> pl.Expr:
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
