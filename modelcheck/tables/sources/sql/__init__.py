"""`{url, query}`: a table that a database gives.

Each kind of database is one module here, with a subclass of `Database`, and one line in `DRIVERS`.
"""

import re
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.cloud import SCHEMES
from modelcheck.tables.sources.secrets import filled_in, hide
from modelcheck.tables.sources.source import Source, needs_extra

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw

# For each scheme: the module, its class, and the extra that installs its library.
DRIVERS = {
    **dict.fromkeys(["postgresql", "postgres"], ("postgresql", "PostgreSQL", "sql")),
    "sqlite": ("sqlite", "SQLite", "sql"),
    "duckdb": ("duckdb", "DuckDB", "duckdb"),
    **dict.fromkeys(["mysql", "mariadb"], ("alchemy", "MySQL", "sqlalchemy")),
}
_ANY_OTHER = ("alchemy", "Alchemy", "sqlalchemy")


@dataclass(frozen=True)
class QuerySource(Source):
    """One SELECT, and the database to run it on."""

    url: str = field(repr=False)
    query: str
    base: Path = Path()

    def name(self, role: str) -> str:
        return hide(self.url, *self.secrets)

    def check(self) -> None:
        if "${" not in self.url.partition("://")[0]:
            _scheme(self.url)
        _refuse_writing(self.query)

    def is_same_table(self, other: Source) -> bool:
        return isinstance(other, QuerySource) and self._essence() == other._essence()

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        from modelcheck.tables.sources.sql.reading import open_query

        url, query = filled_in(self.url).strip(), filled_in(self.query)
        module, kind, extra = DRIVERS.get(_scheme(url), _ANY_OTHER)
        _refuse_writing(query)
        with needs_extra(extra, role):
            database = getattr(import_module(f"{__name__}.{module}"), kind)
        connect = partial(database, url, self.base)
        return open_query(self.name(role), connect, database.dialect, query, self.secrets)

    def _essence(self) -> tuple[object, ...]:
        return self.url, self.query.strip().rstrip(";"), self.base.resolve()


def _scheme(url: str) -> str:
    found = re.match(r"\s*(\w+)(?:\+\w+)?://", url)  # SQLAlchemy's URLs name a driver too.
    if not found or (scheme := found[1].lower()) in ("file", "http", "https", *SCHEMES):
        raise ModelcheckError(
            "a database's `url` starts with postgresql://, sqlite:///, duckdb:///, or as "
            "SQLAlchemy writes it, such as mysql+pymysql://. A file is given as `path`."
        )
    return scheme


def _refuse_writing(query: str) -> None:
    if re.match(r"\s*(insert|update|delete|merge|create|drop|alter|truncate)\b", query, re.I):
        raise ModelcheckError("a check never writes. Give one SELECT as `query`.")
