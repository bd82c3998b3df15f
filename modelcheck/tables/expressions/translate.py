"""From a condition's SQL to a polars expression.

A column has no type of its own, since that would depend on the file's format. It is read as what
it is compared with: a number, a text or a time. Where that says nothing, its cells decide.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.text import as_text, as_text_by_value, is_text
from modelcheck.tables.cells.times import INSTANT, read_times
from modelcheck.tables.expressions.operands import (
    ISO_DATE,
    NUMBER,
    PREDICATES,
    column_name,
    kind_of,
    may_be_rounded,
    outcomes,
    quoted_kind,
    whole_number,
)
from modelcheck.tables.expressions.syntax import (
    COMPARISONS,
    FUNCTIONS,
    TEXT_TESTS,
    TIME_FIELDS,
    Node,
    arguments,
    parsed,
    unsupported,
)
from modelcheck.tables.table import Kind, Need

_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_CHOICES = (exp.Coalesce, exp.Nullif, exp.Case, exp.If)
_WORDS: Mapping[Kind, str] = {"number": "a number", "key": "a text", "time": "a time"}
_NULLS: Mapping[Kind, pl.DataType] = {"number": pl.Float32(), "key": pl.String(), "time": INSTANT}


@dataclass(frozen=True)
class _Scope:
    kinds: Mapping[Need, Kind] | None  # None while there is no table yet
    flagged: frozenset[Need] = frozenset()  # needs that are unknown in some rows
    timezone: str = "UTC"
    needs: set[Need] = field(default_factory=set)

    def column(self, node: Node, kind: Kind) -> pl.Expr:
        return pl.col(self._need(node, kind).column)

    def natural(self, node: Node) -> Kind:
        need = self._need(node, "natural")
        return "key" if self.kinds is None else self.kinds[need]

    def _need(self, node: Node, kind: Kind) -> Need:
        need = Need(column_name(node), kind, quoted=bool(node.this.args.get("quoted")))
        self.needs.add(need)
        return need


def needs_of(text: str) -> frozenset[Need]:
    scope = _Scope(None)
    try:
        _test(parsed(text), scope)
    except RecursionError:
        raise ModelcheckError("it is nested too deeply.") from None
    return frozenset(scope.needs)


@lru_cache(maxsize=256)
def translated(
    text: str, kinds: frozenset[tuple[Need, Kind]], flagged: frozenset[Need], timezone: str
) -> pl.Expr:
    answer = _test(parsed(text), _Scope(dict(kinds), flagged, timezone))
    if not flagged:
        return answer
    return pl.when(~pl.any_horizontal(need.unknown for need in flagged) | ~answer).then(answer)


def _test(node: Node, scope: _Scope) -> pl.Expr:
    """A node as true, false or NULL."""
    node = node.unnest()
    if isinstance(node, exp.And | exp.Or):
        combine = pl.all_horizontal if isinstance(node, exp.And) else pl.any_horizontal
        return combine([_test(operand, scope) for operand in node.flatten()])
    if isinstance(node, exp.Not):
        return ~_test(node.this, scope)
    if isinstance(node, exp.Boolean):
        return pl.lit(node.this)
    answer = _predicate(node, scope)
    if node.args.get("negate"):
        answer = ~answer
    names = {column_name(column) for column in node.find_all(exp.Column)}
    unknown = [need.unknown for need in scope.flagged if need.name in names]
    return pl.when(~pl.any_horizontal(unknown)).then(answer) if unknown else answer


def _predicate(node: Node, scope: _Scope) -> pl.Expr:
    given = arguments(node)
    if type(node) in COMPARISONS:
        if any(type(operand) in COMPARISONS for operand in given):
            raise ModelcheckError("comparisons cannot be chained. Use AND, or BETWEEN.")
        return _compared(node, given, scope, COMPARISONS[type(node)])
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        return _compared(node, given, scope, lambda it, low, high: (it >= low) & (it <= high))
    if isinstance(node, exp.In) and node.expressions:
        if quoted_kind(given, ordered=False) == "key" and all(one.is_string for one in given[1:]):
            return _value(node.this, "key", scope).is_in([_spelt(one) for one in given[1:]])
        return _compared(
            node, given, scope, lambda it, *choices: pl.any_horizontal(it == one for one in choices)
        )
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return _compared(node, [node.this], scope, pl.Expr.is_null)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return _test(node.this, scope).eq_missing(node.expression.this)
    if isinstance(node, exp.Escape):
        matches = _like(node.this, node.expression.name, scope)
        return ~matches if node.this.args.get("negate") else matches
    if isinstance(node, exp.Like | exp.ILike):
        return _like(node, None, scope)
    if type(node) in TEXT_TESTS and len(given) == 2:
        return TEXT_TESTS[type(node)](*(_value(one, "key", scope) for one in given))
    if isinstance(node, exp.Column | exp.Null | exp.Cast) or type(node) in _CHOICES:
        return _value(node, "number", scope) != 0
    if kind_of(node):
        raise ModelcheckError(
            f"{node.sql()[:80]!r} is not true or false. Compare it with something."
        )
    raise unsupported(node)


def _like(node: Node, escape: str | None, scope: _Scope) -> pl.Expr:
    if not isinstance(node, exp.Like | exp.ILike) or not node.expression.is_string:
        raise unsupported(node)
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", node.expression.name, re.S)
    wild = {"%": ".*", "_": "."}
    shape = "".join(wild.get(piece) or rf"\x{{{ord(piece[-1]):x}}}" for piece in pieces)
    flags = "si" if isinstance(node, exp.ILike) else "s"
    return _value(node.this, "key", scope).str.contains(f"(?{flags})^{shape}$")


def _compared(
    test: Node, nodes: Sequence[Node], scope: _Scope, compare: Callable[..., pl.Expr]
) -> pl.Expr:
    """Compare operands that are all read the same way."""
    operands = [outcome for node in nodes for outcome in outcomes(node)]
    kind, natural = _common_kind(operands, isinstance(test, _ORDERINGS), scope)
    answer = compare(*(_value(node, kind, scope, natural) for node in nodes))
    nodes = [node.unnest() for node in nodes]
    if (kind == "number" or scope.kinds is None) and may_be_rounded(nodes):
        wholes = [_whole(node, scope) for node in nodes]
        exact = pl.all_horizontal(whole.is_not_null() for whole in wholes)
        return pl.when(exact).then(compare(*wholes)).otherwise(answer)
    return answer


def _common_kind(operands: Sequence[Node], ordered: bool, scope: _Scope) -> tuple[Kind, bool]:
    """The kind, and whether it is what the columns' own cells turned out to be."""
    quoted = quoted_kind(operands, ordered)
    stated = sorted({kind for operand in operands if (kind := kind_of(operand))})
    if len(stated) > 1:
        raise ModelcheckError(f"{_WORDS[stated[0]]} is compared with {_WORDS[stated[1]]}.")
    if stated:
        return stated[0], False
    if quoted == "key" or (quoted == "time" and ordered):
        return quoted, False
    columns = [operand for operand in operands if isinstance(operand, exp.Column)]
    found = {scope.natural(column) for column in columns}
    if ordered and len(found) > 1:
        names = " and ".join(repr(column_name(column)) for column in columns)
        raise ModelcheckError(f"{names} are not all numbers, all times or all text.")
    kind = found.pop() if len(found) == 1 else "key"
    kind = kind if quoted in (None, kind) else "key"
    return kind, kind != "key" or len(operands) == 1


def _whole(node: Node, scope: _Scope) -> pl.Expr:
    """A column or a literal as an integer, where it is stored or written as one."""
    if not isinstance(node, exp.Column):
        return pl.lit(whole_number(node), pl.Int128)
    return scope.column(node, "key").map_batches(_integers, pl.Int128, is_elementwise=True)


def _integers(keys: pl.Series) -> pl.Series:
    if is_text(keys.dtype):
        return keys.cast(pl.String).str.strip_chars().cast(pl.Int128, strict=False)
    return (keys if keys.dtype.is_integer() else keys.clear(len(keys))).cast(pl.Int128)


def _value(node: Node, kind: Kind, scope: _Scope, natural: bool = False) -> pl.Expr:
    def same(inner: Node | None) -> pl.Expr:
        return _value(inner or exp.Null(), kind, scope, natural)

    node = node.unnest()
    if isinstance(node, exp.Null):
        return pl.lit(None, _NULLS[kind])
    if isinstance(node, exp.Column) and not node.is_star:
        return _column(node, kind, scope, natural)
    if node.is_string or node.is_number or isinstance(node, exp.Boolean):
        return _literal(node, kind, scope)
    if isinstance(node, exp.Coalesce):
        return pl.coalesce(map(same, arguments(node)))
    if isinstance(node, exp.Nullif):
        return pl.when(same(node.this).ne_missing(same(node.expression))).then(same(node.this))
    if isinstance(node, exp.Case | exp.If):
        answer = same(node.args.get("default") or node.args.get("false"))
        subject = node.this if isinstance(node, exp.Case) else None
        for branch in reversed(node.args.get("ifs") or [node]):
            test = subject.eq(branch.this) if subject else branch.this
            answer = pl.when(_test(test, scope)).then(same(branch.args["true"])).otherwise(answer)
        return answer
    if (own := kind_of(node)) is None:
        raise unsupported(node)
    if own != kind:
        raise ModelcheckError(
            f"{node.sql()[:80]!r} is {_WORDS[own]}, where {_WORDS[kind]} is needed."
        )
    return _call(node, kind, scope)


def _column(node: Node, kind: Kind, scope: _Scope, natural: bool) -> pl.Expr:
    column = scope.column(node, "natural" if natural else kind)
    if kind == "key":
        return column.map_batches(as_text_by_value, pl.String, is_elementwise=True)
    return column.fill_nan(None) if kind == "number" else column


def _spelt(text: Node) -> str:
    """A text that is compared is spelt as a cell that held it would be: 'TRUE' finds TRUE."""
    compared = type(text.parent) in (*COMPARISONS, exp.In)
    return str(as_text(pl.Series([text.name])).item() or "") if compared else str(text.name)


def _literal(node: Node, kind: Kind, scope: _Scope) -> pl.Expr:
    text = node.name if node.is_string else node.sql(comments=False)
    if kind == "key":
        return pl.lit(_spelt(node) if node.is_string else text)
    if kind == "time":
        moment = read_times(pl.Series([text]), scope.timezone, None, None)
        if ISO_DATE.fullmatch(text) and not moment.has_nulls():
            return pl.lit(moment.dt.epoch("us").item()).cast(INSTANT)
        raise ModelcheckError(f"{text[:60]!r} is not an ISO 8601 time, such as '2027-01-31'.")
    if isinstance(node, exp.Boolean):
        return pl.lit(float(node.this))
    if not NUMBER.fullmatch(text):
        raise ModelcheckError(f"{text[:60]!r} is compared with a number, but is not one.")
    return pl.lit(float(text))


def _call(node: Node, kind: Kind, scope: _Scope) -> pl.Expr:
    given = arguments(node)
    if isinstance(node, PREDICATES):
        return _test(node, scope).cast(pl.Float32)
    if isinstance(node, exp.Extract) or node.key in TIME_FIELDS:
        part = TIME_FIELDS.get(node.name.lower() if isinstance(node, exp.Extract) else node.key)
        if part is None:
            raise unsupported(node)
        local = _value(given[-1], "time", scope).dt.convert_time_zone(scope.timezone)
        return part(local).cast(pl.Float64)
    if isinstance(node, exp.Cast | exp.Date):
        value = _value(node.this, kind, scope)
        if isinstance(node, exp.Date) or node.to.is_type("date"):
            day = value.dt.convert_time_zone(scope.timezone).dt.truncate("1d")
            return day.dt.convert_time_zone("UTC")
        if node.to.is_type("boolean"):
            return (value != 0).cast(pl.Float32)
        return value.truncate() if node.to.is_type(*exp.DataType.INTEGER_TYPES) else value
    _, takes, function = FUNCTIONS[type(node)]
    values: list[pl.Expr | int] = []
    for index, argument in enumerate(given):
        wanted = takes[min(index, len(takes) - 1)]
        if isinstance(wanted, str):
            values.append(_value(argument, wanted, scope))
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
