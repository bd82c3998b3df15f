"""What a rule file's `contract` says of one column."""

import re
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.source import Source

ColumnType = Literal["integer", "number", "text", "category", "boolean", "time"]
ContractKey = Literal[
    "present", "missing", "type", "values", "pattern", "min", "max", "unique", "in", "extra_columns"
]


@dataclass(frozen=True)
class ColumnContract:
    """The keys that say what the cells may hold. The shares that are allowed are in the rules."""

    column: str
    type: ColumnType | None = None
    values: tuple[str, ...] | None = None
    pattern: str | None = None
    min: str | None = None  # as typed: a number or an ISO 8601 time
    max: str | None = None
    within: tuple[Source, str] | None = None  # the key `in`: another table, and its column


def check_pattern(pattern: str) -> str:
    """A regular expression that matches whole cells, in time that is linear in their length."""
    import polars as pl  # A rule file without a pattern is loaded without it.

    whole = rf"\A(?:{pattern})\z"
    try:
        for expression in (pattern, whole):  # Alone too, since `a)|(b` is valid only in brackets.
            pl.Series([""]).str.contains(expression)
    except pl.exceptions.PolarsError as error:
        lines = str(error).splitlines()
        cause = next((line for line in lines if line.startswith("error: ")), lines[0])
        raise ModelcheckError(
            f"the pattern {pattern[:60]!r} cannot be used: {cause.removeprefix('error: ')[:200]}. "
            "Write a regular expression with no look-around and no backreference."
        ) from None
    return whole


def read_bound(text: str) -> Decimal | datetime:
    """A `min` or a `max`. A time with no offset is in the rule file's `timezone`."""
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", text := text.strip(), re.ASCII):
        return Decimal(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ModelcheckError(
            f"{text[:60]!r} is neither a number nor an ISO 8601 time, such as 2027-01-31."
        ) from None


def check_bounds(contract: ColumnContract) -> None:
    """Refuse a `min` and a `max` that no cell of the column's type could lie between."""
    bounds = [read_bound(text) for text in (contract.min, contract.max) if text is not None]
    numbers = [bound for bound in bounds if isinstance(bound, Decimal)]
    times = [bound for bound in bounds if isinstance(bound, datetime)]
    if numbers and times:
        raise ModelcheckError("`min` and `max` must both be numbers, or both be times.")
    if (numbers and contract.type == "time") or (times and contract.type in ("integer", "number")):
        wanted = "an ISO 8601 time" if numbers else "a number"
        raise ModelcheckError(f"with `type: {contract.type}`, `min` and `max` each take {wanted}.")
    comparable = len({time.tzinfo is None for time in times}) < 2
    if numbers != sorted(numbers) or (comparable and times != sorted(times)):
        raise ModelcheckError(f"`min: {contract.min}` is above `max: {contract.max}`. Swap them.")
