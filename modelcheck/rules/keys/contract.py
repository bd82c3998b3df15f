"""The keys of a contract, and the rules that they stand for."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from modelcheck.errors import ModelcheckError, at
from modelcheck.rules.keys.rule import SEVERITY
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import (
    BOOLEAN,
    SHARE,
    TEXT,
    Shape,
    choice,
    distinct,
    list_of,
    located,
    mapping_of,
    record,
    scalar,
)
from modelcheck.rules.sources import SOURCE
from modelcheck.rules.suite import Check, Clause, Limit, Rule
from modelcheck.tables.contract import (
    ColumnContract,
    ColumnType,
    ContractKey,
    check_bounds,
    check_pattern,
    read_bound,
)

_CELL_KEYS: tuple[ContractKey, ...] = ("type", "values", "pattern", "min", "max", "unique", "in")


def _bound(text: str) -> str:
    read_bound(text)
    return text


def _pattern(node: Node) -> str:
    TEXT.read(node)
    pattern = str(node.text)  # with its outer spaces, which mean something here
    with at(node.place):
        check_pattern(pattern)
    return pattern


_BOUND = scalar(_bound, {"type": ["number", "string"]})
_OTHER_COLUMN = record(
    {"data": SOURCE.about("The other table."), "column": TEXT.about("Its column.")},
    required=["data", "column"],
).then(lambda keys: (keys["data"], keys["column"]))
_KEYS = record(
    {
        "type": choice(get_args(ColumnType)).about("The type of every cell."),
        "values": list_of(TEXT).then(distinct).about("Every value that may occur."),
        "pattern": Shape(_pattern, TEXT.schema).about("A regular expression for the whole cell."),
        "min": _BOUND.about("The smallest number, or the earliest time."),
        "max": _BOUND.about("The largest number, or the latest time."),
        "unique": BOOLEAN.about("No value may repeat."),
        "in": _OTHER_COLUMN.about("Another table's column that has every value."),
        "missing": SHARE.about("The share of rows that may have no value. Default: 0."),
        "tolerate": SHARE.about("The share of rows that may break each key but `missing`."),
        "severity": SEVERITY,
    }
)


def _with_use_for_tolerate(keys: dict[str, Any]) -> dict[str, Any]:
    if keys.get("tolerate") and not any(keys.get(key) for key in _CELL_KEYS):
        raise ModelcheckError(
            "`tolerate` has no key to apply to. For rows with no value, write `missing: SHARE`."
        )
    return keys


def _column(node: Node) -> Any:
    """`{}` asks only that the column be there, with a value in every row."""
    return {} if node.entries == {} else _KEYS.then(_with_use_for_tolerate).read(node)


CONTRACT = mapping_of(
    located(Shape(_column, _KEYS.schema | {"minProperties": 0})), "a mapping of column to its keys"
)


def column_rules(column: str, keys: Mapping[str, Any], node: Node) -> Iterator[Rule]:
    """One rule for each key of a column, after those that every column has."""
    described = {key: keys.get(key) for key in ("type", "values", "pattern", "min", "max")}
    contract = ColumnContract(column, **described, within=keys.get("in"))
    with at(node.place):
        check_bounds(contract)
    shares: dict[ContractKey, float] = {"present": 0.0, "missing": keys.get("missing", 0.0)}
    shares |= {key: keys.get("tolerate", 0.0) for key in _CELL_KEYS if keys.get(key)}
    places = node.entries or {}
    for key, share in shares.items():
        clause, severity = Clause(contract, key), keys.get("severity", "error")
        yield clause_rule(clause, places.get(key, node), severity, share)


def clause_rule(clause: Clause, node: Node, severity: Any, share: float = 0.0) -> Rule:
    """The rule that at most this share of the rows break a clause."""
    from modelcheck.metrics.contract import BY_KEY

    name = f"{clause.column.column}: {clause.key}" if clause.column else clause.key
    check = Check(name, BY_KEY[clause.key], (Limit("<=", 0, share_of_rows=share),))
    return Rule(check, node.place, node.line, name, severity=severity, clause=clause)
