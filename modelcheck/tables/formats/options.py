"""How to read a file. Rule files are loaded with this module, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is a key of `{path: ...}` in a rule file."""

    reader: Literal["polars", "pandas"] = "polars"
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    records: str | None = None  # where the list of records is, inside a JSON document
    header: tuple[str, ...] | None = None  # the columns of a file that does not name them
