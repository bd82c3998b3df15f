"""What a rule file's `contract` says of one column."""

from dataclasses import dataclass
from typing import Literal

from modelcheck.tables.sources import Source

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
