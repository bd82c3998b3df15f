"""From a condition's SQL to a polars expression.

A column has no type of its own, since that would depend on the file's format. It is read as what
it is compared with: a number, a text or a time. Where that says nothing, its cells decide.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl
from sqlglot import exp

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells import EXACT_IN_FLOAT, as_text, as_text_by_value
from modelcheck.tables.syntax import (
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
from modelcheck.tables.times import INSTANT, read_times

_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_PREDICATES = (exp.Predicate, exp.Connector, exp.Not, exp.Escape, *TEXT_TESTS)
_CHOICES = (exp.Coalesce, exp.Nullif, exp.Case, exp.If)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")
_WORDS: Mapping[Kind, str] = {"number": "a number", "key": "a text", "time": "a time"}


@dataclass(frozen=True)
class _Scope:
    kinds: Mapping[Need, Kind] | None  # None while there is no table yet
    flagged: frozenset[Need] = frozenset()  # needs that are unknown in some rows
    timezone: str = "UTC"
    needs: set[Need] = field(default_factory=set)

    def column(self, node: Node, kind: Kind) -> pl.Expr:
        need = Need(".".join(part.name for part in node.parts), kind)
        self.needs.add(need)
        return pl.col(need.column)

    def natural(self, node: Node) -> Kind | None:
        self.column(node, "natural")
        return self.kinds and self.kinds[Need(_name(node), "natural")] or None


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


def _name(column: Node) -> str:
    return ".".join(part.name for part in column.parts)


def _test(node: Node, scope: _Scope) -> pl.Expr:
    """A node as true, false or NULL."""
    node = node.unnest()
    if isinstance(node, exp.And | exp.Or):
        combine = pl.all_horizontal if isinstance(node, exp.And) else pl.any_horizontal
        return combine([_test(operand, scope) for operand in node.flatten()])
    if isinstance(node, exp.Not):
        return ~_test(node.this, scope)
    answer = _predicate(node, scope)
    if node.args.get("negate"):
        answer = ~answer
    names = {_name(column) for column in node.find_all(exp.Column)}
    unknown = [need.unknown for need in scope.flagged if need.name in names]
    return pl.when(~pl.any_horizontal(unknown)).then(answer) if unknown else answer


def _predicate(node: Node, scope: _Scope) -> pl.Expr:
    if type(node) in COMPARISONS:
        return COMPARISONS[type(node)](*_alike(arguments(node), node, scope)[1])
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        value, low, high = _alike(arguments(node), node, scope)[1]
        return (value >= low) & (value <= high)
    if isinstance(node, exp.In) and node.expressions:
        kind, (value, *choices) = _alike([node.this, *node.expressions], node, scope)
        if kind == "key" and all(choice.is_string for choice in node.expressions):
            return value.is_in(_spelt([choice.name for choice in node.expressions]))
        return pl.any_horizontal(value == choice for choice in choices)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return _alike([node.this], node, scope)[1][0].is_null()
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return _test(node.this, scope).eq_missing(node.expression.this)
    if isinstance(node, exp.Escape):
        matches = _like(node.this, node.expression.name, scope)
        return ~matches if node.this.args.get("negate") else matches
    if isinstance(node, exp.Like | exp.ILike):
        return _like(node, None, scope)
    if type(node) in TEXT_TESTS and len(arguments(node)) == 2:
        return TEXT_TESTS[type(node)](*(_value(one, "key", scope) for one in arguments(node)))
    if isinstance(node, exp.Column | exp.Boolean | exp.Null | exp.Cast) or type(node) in _CHOICES:
        return _value(node, "number", scope) != 0
    if _kind_of(node):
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


def _spelt(texts: list[str]) -> list[str]:
    """Quoted text as a cell that held it would be spelt, so that 'TRUE' finds a cell of TRUE."""
    return as_text(pl.Series(texts, dtype=pl.String)).fill_null("").to_list()  # type: ignore[no-any-return,unused-ignore]


def _results(node: Node) -> list[Node]:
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
    return [result for one in inner if one for result in _results(one)]


def _kind_of(node: Node) -> Kind | None:
    """What a node is whatever the table holds. Columns and quoted text have no kind yet."""
    if isinstance(node, exp.Cast):
        if node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return "time"
        return "key" if node.to.is_type(*exp.DataType.TEXT_TYPES) else "number"
    if isinstance(node, exp.Date):
        return "time"
    if type(node) in FUNCTIONS:
        return FUNCTIONS[type(node)][0]
    numeric = isinstance(node, (exp.Boolean, exp.Extract, *_PREDICATES)) or node.key in TIME_FIELDS
    return "number" if numeric or node.is_number else None


def _alike(nodes: Sequence[Node], test: Node, scope: _Scope) -> tuple[Kind, list[pl.Expr]]:
    """Operands that are compared with each other, all read the same way."""
    results = [result for node in nodes for result in _results(node)]
    columns = [result for result in results if isinstance(result, exp.Column)]
    texts = [result.name for result in results if result.is_string]
    ordered = isinstance(test, _ORDERINGS)
    dates = bool(texts) and all(map(_ISO_DATE.fullmatch, texts))
    stated = next(filter(None, map(_kind_of, results)), None) or (
        "time" if dates and ordered else None
    )
    if (
        stated is None
        and texts
        and not dates
        and not (ordered and all(map(_NUMBER.fullmatch, texts)))
    ):
        stated = "key"
    if stated:
        exact = any(one.is_int and abs(int(one.to_py())) >= EXACT_IN_FLOAT for one in results)
        return stated, [_value(node, stated, scope, exact=exact) for node in nodes]

    found = {scope.natural(column) for column in columns}
    kind = (found.pop() if len(found) == 1 else None) or "key"
    if scope.kinds is not None and len(found) > 1 and ordered:
        names = " and ".join(repr(_name(column)) for column in columns)
        raise ModelcheckError(f"{names} do not both hold numbers, times or text, so have no order.")
    if texts and kind != ("time" if dates else "number"):
        kind = "key"
    alone = len(results) == 1
    return kind, [
        _value(node, kind, scope, natural=kind != "key" or alone, exact=not alone) for node in nodes
    ]


def _value(
    node: Node, kind: Kind, scope: _Scope, *, natural: bool = False, exact: bool = False
) -> pl.Expr:
    """A node as that kind. `exact` keeps whole numbers that a float would round."""

    def same(inner: Node | None) -> pl.Expr:
        return _value(inner or exp.Null(), kind, scope, natural=natural, exact=exact)

    node = node.unnest()
    if isinstance(node, exp.Null):
        return pl.lit(None, {"number": pl.Float32, "key": pl.String, "time": INSTANT}[kind])
    if isinstance(node, exp.Column) and not node.is_star:
        return _column(node, kind, scope, natural, exact)
    if node.is_string or node.is_number or isinstance(node, exp.Boolean):
        return _literal(node, kind, scope, exact)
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
    if (own := _kind_of(node)) is None:
        raise unsupported(node)
    if own != kind:
        raise ModelcheckError(
            f"{node.sql()[:80]!r} is {_WORDS[own]}, where {_WORDS[kind]} is needed."
        )
    return _call(node, kind, scope)


def _column(node: Node, kind: Kind, scope: _Scope, natural: bool, exact: bool) -> pl.Expr:
    column = scope.column(node, "natural" if natural else kind)
    if kind == "key":
        return column.map_batches(as_text_by_value, pl.String, is_elementwise=True)
    return column.fill_nan(None) if kind == "number" else column


def _literal(node: Node, kind: Kind, scope: _Scope, exact: bool) -> pl.Expr:
    text = node.name if node.is_string else node.sql()
    if kind == "key":
        return pl.lit(text)
    if kind == "time":
        moment = read_times(pl.Series([text]), scope.timezone, None, None)
        if _ISO_DATE.fullmatch(text) and not moment.has_nulls():
            return pl.lit(moment.dt.epoch("us").item()).cast(INSTANT)
        raise ModelcheckError(f"{text[:60]!r} is not an ISO 8601 time, such as '2027-01-31'.")
    if isinstance(node, exp.Boolean):
        return pl.lit(float(node.this))
    if not _NUMBER.fullmatch(text):
        raise ModelcheckError(f"{text[:60]!r} is compared with a number, but is not one.")
    return pl.lit(float(text))


def _call(node: Node, kind: Kind, scope: _Scope) -> pl.Expr:
    given = arguments(node)
    if isinstance(node, _PREDICATES):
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
    return answer.fill_nan(None) if kind == "number" else answer
