"""Where a table is, as the user said it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Source:
    """Text fields are as typed: `${NAME}` is filled in only at the moment of reading."""

    path: str | None = None  # a file, folder, glob or s3:// address, or "-" for standard input
    base: Path = Path()  # what a relative path is relative to
    reader: Literal["polars", "pandas"] = "polars"
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    url: str | None = field(default=None, repr=False)
    query: str | None = None
    engine: Literal["spark"] | None = None
    table: str | None = None
    frame: object = field(default=None, repr=False, compare=False)  # a table given in Python
