"""What differs between databases: connecting, staying read-only, and how each type travels."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote, unquote_to_bytes

import polars as pl

from modelcheck.tables.raw import Spans

CONNECT_SECONDS = 10

# A user, a password that is not a port followed by options, and the host with all that follows it.
_LOGIN = re.compile(r"([^:/]*):(?!\d*(?:/[^@]*)?\?\w+=)(.*?)@([^@?]*(?:\?\w+=.*)?)")


@dataclass(frozen=True)
class Column:
    """One column of a query. It is known by its place, as c0, c1 and so on, where SQL allows."""

    place: int
    name: str
    type: str  # in the database's own words

    @property
    def alias(self) -> str:
        return f"c{self.place}"


@dataclass(frozen=True)
class Transfer:
    """How one column travels: what is selected for it, and how that becomes the column."""

    select: Sequence[str]
    receive: Callable[..., pl.Series] = lambda values: values


class Database(ABC):
    """An open connection, made from a URL and the folder that relative paths start from.

    It is read-only where the database allows, and commits nothing.
    """

    dialect: ClassVar[str]  # as sqlglot calls it
    timeless: ClassVar[bool] = False  # It has no type for times, and holds them as text.

    @abstractmethod
    def __init__(self, url: str, base: Path) -> None: ...

    @abstractmethod
    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        """The rows of a statement, in at least one frame, which may have no rows."""

    @abstractmethod
    def describe(self, query: str) -> list[Column]:
        """The query's columns. None of its rows is fetched."""

    @abstractmethod
    def transfer(self, column: Column, is_number: bool) -> Transfer:
        """`is_number` says that the column is read as nothing but numbers."""

    @abstractmethod
    def within(self, query: str, time: Column, spans: Spans) -> str | None:
        """A condition that leaves out only rows that are certainly outside the spans, or None."""

    def rows(
        self, query: str, width: int, selected: Sequence[str], where: str | None
    ) -> Iterator[pl.DataFrame]:
        """The selected expressions, for the query's rows that meet the condition."""
        source = f"({query}\n) AS q({aliases(width)})"
        return self.fetch(f"SELECT {named(selected)} FROM {source} WHERE {where or '1 = 1'}")

    def first_rows(self, query: str, rows: int) -> str:
        """A query that gives at least that many of this one's rows, if there are so many."""
        return f"SELECT * FROM ({query}\n) q LIMIT {rows}"

    def count(self, query: str, width: int) -> int:
        """The number of the query's rows."""
        frames = self.rows(query, width, ["count(*)"], None)
        return sum(int(frame.item()) for frame in frames if frame.height)

    @abstractmethod
    def cancel(self) -> None:
        """Stop the statement that is running. This is called from another thread."""

    @abstractmethod
    def close(self) -> None:
        """Give the connection up."""


def aliases(width: int) -> str:
    """The names that a query's columns go by, so that no name of its own is put into SQL."""
    return ", ".join(f"c{place}" for place in range(width))


def named(selected: Sequence[str]) -> str:
    """A list for SELECT, in which no two expressions have the same name."""
    return ", ".join(f"{sql} AS s{place}" for place, sql in enumerate(selected or ["0"]))


def typed_literal(bound: date) -> str:
    """A day or a time as PostgreSQL and DuckDB write it."""
    kind = "DATE" if type(bound) is date else "TIMESTAMP"
    return f"{kind}{'TZ' if getattr(bound, 'tzinfo', None) else ''} '{bound}'"


def with_login_escaped(address: str) -> str:
    """A URL after its `://`. The end of a password with @ or / would be taken for a host."""
    if not (found := _LOGIN.fullmatch(address)):
        return address
    user, password = (quote(unquote_to_bytes(text), safe="") for text in found.groups()[:2])
    return f"{user}:{password}@{found[3]}"


def database_file(url: str, base: Path) -> Path:
    """As in SQLAlchemy, `sqlite:///name` is relative, and a fourth slash starts a full path."""
    scheme, _, address = url.partition("://")
    path = base / Path(address.partition("?")[0].removeprefix("/")).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"there is no such file. Write {scheme}:///relative.db or {scheme}:////full/path.db."
        )
    return path.absolute()


def decimals(text: pl.Series, is_number: bool) -> pl.Series:
    """Floats, or else text, since an id may have more digits than a float. 1.50 is 1.5."""
    if is_number:
        return text.cast(pl.Float64)
    return text.str.replace(r"(\.\d*?)0+$", "${1}").str.strip_suffix(".").replace("NaN", None)
