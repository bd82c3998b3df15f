"""A contract that the table meets today, tried with the gate itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from math import sqrt
from typing import Any

from modelcheck.api import evaluate
from modelcheck.errors import some
from modelcheck.starter.columns import Column
from modelcheck.starter.names import named

MOST_VALUES = 20  # a column with more is not given a list of them
FEWEST_ROWS = 30  # Fewer say nothing of a column's range, or of whether it repeats.
FEWEST_OF_A_VALUE = 3  # Where a value is this rare, others have surely not been seen yet.


@dataclass
class Terms:
    """One column's keys, and what to say of them."""

    keys: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def propose_contract(columns: Sequence[Column], data: object) -> dict[str, Terms]:
    """The terms of each column, by its name."""
    types = _types(columns, data)
    contract = {column.name: _terms(column, types.get(column.name)) for column in columns}
    for name, key in _missed({name: terms.keys for name, terms in contract.items()}, data):
        contract[name].keys.pop(key, None)
    return contract


def _types(columns: Sequence[Column], data: object) -> dict[str, str]:
    """The narrowest type of each column. How its cells are stored may rule out how they read."""
    untried = {column.name: _possible_types(column) for column in columns}
    found: dict[str, str] = {}
    while trial := {name: kind for name, rest in untried.items() if (kind := next(rest, None))}:
        missed = _missed({name: {"type": kind} for name, kind in trial.items()}, data)
        found |= {name: kind for name, kind in trial.items() if (name, "type") not in missed}
        untried = {name: untried[name] for name in trial if name not in found}
    return found


def _possible_types(column: Column) -> Iterator[str]:
    if not column.distinct or column.kind == "list" or column.stray is not None:
        return
    if column.is_number and not column.has_leading_zeros:
        if (
            set(map(str.lower, column.spellings)) <= {"true", "false", "yes", "no"}
            and column.spellings
        ):
            yield "boolean"
        yield from ("number",) if column.has_fractions else ("integer", "number")
    yield from ("time", "text") if column.kind == "time" else ("text",)


def _terms(column: Column, type: str | None) -> Terms:
    terms = Terms({"type": type} if type else {})
    keys, rows, present = terms.keys, len(column.values), column.present
    if column.stray is not None:
        terms.remarks.append(f"nearly all numbers, but {some([column.stray])} is not one")
    if len(present) >= FEWEST_ROWS:
        if named([column], "id") and column.distinct == len(present):
            keys["unique"] = True
        elif type in ("integer", "number") and column.is_zero_one and column.distinct == 2:
            keys["values"] = sorted(map(int, column.classes))
        elif type in ("integer", "number") and (present >= 0).all():
            keys |= {"min": 0, "max": 1} if column.is_probability else {"min": 0}
        elif type == "text" and _has_few_values(column):
            keys["values"] = sorted(column.spellings)
    if lacking := column.lacking:
        share = lacking / rows
        allowed = min(share + 3 * sqrt(share * (1 - share) / rows), 1)  # room for chance
        keys["missing"] = f"{Context(2, ROUND_CEILING).create_decimal(100 * allowed):f}%"
        terms.remarks.append(f"today {100 * share:.3g}% missing")
    if column.missing_words and not column.is_number:
        terms.remarks.append(f"{some(column.missing_words)} counted as missing: see `missing`")
    return terms


def _has_few_values(column: Column) -> bool:
    counts = column.spellings.values()
    return 0 < len(counts) <= MOST_VALUES and min(counts) >= FEWEST_OF_A_VALUE


def _missed(contract: dict[str, dict[str, Any]], data: object) -> set[tuple[str, str]]:
    """Each column and key that the table breaks."""
    rules = evaluate({"contract": contract}, data).suites[0].rules
    names = (str(rule.rule.name).rpartition(": ") for rule in rules if not rule.passed)
    return {(column, key) for column, _, key in names}
