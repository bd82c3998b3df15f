"""PostgreSQL, through its ADBC driver."""

from functools import partial
from pathlib import Path

import adbc_driver_postgresql
import polars as pl

from modelcheck.tables.raw import Spans
from modelcheck.tables.sources.narrowing import TimeKind, condition, ranges
from modelcheck.tables.sources.sql.adbc import Adbc
from modelcheck.tables.sources.sql.database import (
    CONNECT_SECONDS,
    Column,
    Transfer,
    aliases,
    decimals,
    typed_literal,
    with_login_escaped,
)

_AS_THEY_ARE = {
    *("boolean", "smallint", "integer", "bigint", "real", "double precision"),
    *("text", "character varying"),
}
_TIMES: dict[str, TimeKind] = {
    "date": "day",
    "timestamp without time zone": "local",
    "timestamp with time zone": "instant",
}


def libpq_url(address: str) -> str:
    """The URL to connect by, from the user's URL after its `://`."""
    address = with_login_escaped(address)
    address += "&" if "?" in address else "?"
    if "connect_timeout=" not in address:
        address += f"connect_timeout={CONNECT_SECONDS}&"
    # Queries and rows are UTF-8 here, and libpq would take them to be in the database's encoding.
    return f"postgresql://{address}client_encoding=utf8"


class PostgreSQL(Adbc):
    """A read-only transaction."""

    dialect = "postgres"

    def __init__(self, url: str, base: Path) -> None:
        super().__init__(
            adbc_driver_postgresql.connect(libpq_url(url.partition("://")[2])),
            {"adbc.postgresql.batch_size_hint_bytes": str(1 << 22)},
            ["BEGIN READ ONLY"],
        )

    def describe(self, query: str) -> list[Column]:
        # A row as JSON keeps names that occur twice. COALESCE turns a domain into its base type.
        nothing = f"(SELECT) AS one LEFT JOIN (SELECT * FROM ({query}\n) AS q LIMIT 0) AS q"
        row = f"(SELECT q.* FROM {nothing} ON true) r"
        keys = self.fetch(f"SELECT json_object_keys(row_to_json(r.*)) FROM {row}")
        header = pl.concat(keys).to_series()
        width = len(header)
        types = ", ".join(f"pg_typeof(COALESCE(c{n}, NULL))::text AS c{n}" for n in range(width))
        found = pl.concat(self.fetch(f"SELECT {types} FROM {nothing}({aliases(width)}) ON true"))
        return list(map(Column, range(width), header, found.row(0)))

    def transfer(self, column: Column, is_number: bool) -> Transfer:
        sql, type = column.alias, column.type
        if type in _AS_THEY_ARE:
            return Transfer([sql])
        if type in _TIMES:  # 'infinity' is no time, and would arrive as some far day.
            return Transfer([f"CASE WHEN isfinite({sql}) THEN {sql} END"])
        if type in ("numeric", "money"):
            return Transfer([f"{sql}::numeric::text"], partial(decimals, is_number=is_number))
        if type == "interval":
            return Transfer([f"extract(epoch FROM {sql})::float8"])
        if type.endswith("[]"):  # Lists and nested fields are read from JSON text.
            return Transfer([f"to_json({sql})::text"])
        return Transfer([f"{sql}::text"])  # A uuid, an enum and the like would arrive as bytes.

    def within(self, query: str, time: Column, spans: Spans) -> str | None:
        if not (kind := _TIMES.get(time.type)):
            return None
        near = condition(time.alias, ranges(spans, kind), typed_literal)
        return f"{near} OR {time.alias} IN ('infinity', '-infinity')"
