"""A DuckDB file, through DuckDB's own library."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import polars as pl

from modelcheck.parts import PART_ROWS
from modelcheck.tables.raw import Spans
from modelcheck.tables.sources.narrowing import TimeKind, condition, ranges
from modelcheck.tables.sources.sql.database import (
    Column,
    Database,
    Transfer,
    database_file,
    decimals,
    typed_literal,
)

_TIMES: dict[str, TimeKind] = {
    "date": "day",
    **dict.fromkeys(["timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"], "local"),
    "timestamp with time zone": "instant",
}
_AS_THEY_ARE = {
    *("boolean", "float", "double", "varchar", "list", "struct", "array"),
    *(
        f"{sign}{size}"
        for sign in ("", "u")
        for size in ("tinyint", "smallint", "integer", "bigint")
    ),
}


class DuckDB(Database):
    """A file that is opened for reading only. `duckdb:///:memory:` serves a query over files."""

    dialect = "duckdb"

    def __init__(self, url: str, base: Path) -> None:
        in_memory = url.endswith(":///:memory:")
        self._connection = duckdb.connect(
            ":memory:" if in_memory else database_file(url, base),
            read_only=not in_memory,
            config={"autoinstall_known_extensions": False},  # A check downloads no code.
        )
        self._connection.execute("SET enable_progress_bar = false")
        self._connection.execute("SET file_search_path = ?", [str(base.absolute())])

    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        reader = self._connection.sql(sql).to_arrow_reader(PART_ROWS)
        yield pl.DataFrame(reader.schema.empty_table())
        yield from map(pl.DataFrame, reader)

    def describe(self, query: str) -> list[Column]:
        relation = self._connection.sql(f"({query}\n)")
        types = ("json" if str(type) == "JSON" else type.id for type in relation.types)
        return list(map(Column, range(len(relation.columns)), relation.columns, types))

    def transfer(self, column: Column, is_number: bool) -> Transfer:
        sql, type = column.alias, column.type
        if type in _AS_THEY_ARE:
            return Transfer([sql])
        if type in _TIMES:  # 'infinity' is no time, and would arrive as some far day.
            finite = f"CASE WHEN isfinite({sql}) THEN {sql} END"
            if _TIMES[type] == "instant":  # It would be labelled with this machine's zone.
                return Transfer([f"make_timestamp(epoch_us({finite}))"], _in_utc)
            return Transfer([finite])
        if type in ("decimal", "hugeint", "uhugeint"):
            return Transfer([f"{sql}::text"], partial(decimals, is_number=is_number))
        if type == "interval":
            return Transfer([f"epoch({sql})"])
        return Transfer([f"to_json({sql})::text" if type == "map" else f"{sql}::text"])

    def within(self, query: str, time: Column, spans: Spans) -> str | None:
        if not (kind := _TIMES.get(time.type)):
            return None
        near = condition(time.alias, ranges(spans, kind), typed_literal)
        return f"{near} OR NOT isfinite({time.alias})"

    def cancel(self) -> None:
        self._connection.interrupt()

    def close(self) -> None:
        self._connection.close()


def _in_utc(times: pl.Series) -> pl.Series:
    return times.dt.replace_time_zone("UTC")
