"""Any database that SQLAlchemy has a driver for. Its rows come as Python values."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import polars as pl
import sqlalchemy

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.arrays import from_objects
from modelcheck.tables.raw import Spans
from modelcheck.tables.sources.narrowing import TimeKind, condition, ranges
from modelcheck.tables.sources.sql.database import (
    CONNECT_SECONDS,
    Column,
    Database,
    Transfer,
    decimals,
    named,
    with_login_escaped,
)

BATCH_ROWS = 1 << 16
_WITH_READ_ONLY_TRANSACTIONS = {"cockroachdb", "oracle", "postgresql", "redshift"}


class Alchemy(Database):
    """A transaction that is rolled back. Columns go by their names, which every database takes."""

    dialect = "databricks"  # Its quotes and comments are those of most warehouses.
    connect_options: ClassVar[dict[str, int]] = {}

    def __init__(self, url: str, base: Path) -> None:
        scheme, _, address = url.partition("://")
        options = {key: value for key, value in self.connect_options.items() if key not in url}
        try:
            engine = sqlalchemy.create_engine(
                f"{scheme}://{with_login_escaped(address)}",
                poolclass=sqlalchemy.NullPool,
                connect_args=options,
            )
        except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
            raise ModelcheckError(
                f"SQLAlchemy has no driver for {scheme}:// here ({error}). Install the database's "
                "own. For MySQL, run `pip install pymysql` and write mysql+pymysql://."
            ) from None
        self._dialect = engine.dialect
        # With no parameters, a % or a colon in the query means nothing to the driver.
        self._connection = engine.connect().execution_options(no_parameters=True)
        self._stay_read_only()

    def _stay_read_only(self) -> None:
        if self._dialect.name in _WITH_READ_ONLY_TRANSACTIONS:
            self._connection.exec_driver_sql("SET TRANSACTION READ ONLY")

    def _run(self, sql: str, *, streamed: bool = False) -> closing[Any]:
        options = {"stream_results": streamed, "max_row_buffer": BATCH_ROWS}
        return closing(self._connection.exec_driver_sql(sql, execution_options=options))

    def _quoted(self, column: Column) -> str:
        # SQLAlchemy doubles a % in a name for the driver's sake, which `no_parameters` undoes.
        quoted = self._dialect.identifier_preparer.quote_identifier(column.name)
        return quoted if "%%" in column.name else quoted.replace("%%", "%")

    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        """Columns of Python's own values, which `transfer` gives their types."""
        with self._run(sql, streamed=True) as result:
            names = list(result.keys())
            yield pl.DataFrame(schema=dict.fromkeys(names, pl.Null))
            for rows in result.partitions(BATCH_ROWS):
                yield pl.DataFrame(list(map(_series, zip(*rows, strict=True), names)))

    def describe(self, query: str) -> list[Column]:
        with self._run(f"SELECT * FROM ({query}\n) q WHERE 1 = 0") as result:
            described = result.cursor.description
        return [Column(place, own[0], str(own[1])) for place, own in enumerate(described)]

    def transfer(self, column: Column, is_number: bool) -> Transfer:
        return Transfer([self._quoted(column)])

    def within(self, query: str, time: Column, spans: Spans) -> str | None:
        if not (kind := self._time_kind(query, time)):
            return None
        return condition(self._quoted(time), ranges(spans, kind), partial(self._literal, kind))

    def _time_kind(self, query: str, time: Column) -> TimeKind | None:
        """Drivers have no common names for types, so one cell shows whether these are times."""
        column = self._quoted(time)
        cells = sqlalchemy.text(f"({query}\n) q WHERE {column} IS NOT NULL".replace(":", "\\:"))
        first = sqlalchemy.select(sqlalchemy.text(column.replace(":", "\\:"))).select_from(cells)
        options = {"no_parameters": False}
        cell = self._connection.execute(first.limit(1), execution_options=options).scalar()
        # Some databases compare an instant with a literal in the session's zone, so none is exact.
        return "local" if isinstance(cell, datetime) else "day" if isinstance(cell, date) else None

    def _literal(self, kind: TimeKind, bound: date) -> str:
        if self._dialect.name in ("mssql", "bigquery"):  # Text suits each of their kinds of time.
            return f"'{bound.isoformat()}'"
        return f"{'DATE' if kind == 'day' else 'TIMESTAMP'} '{bound}'"

    def rows(
        self, query: str, width: int, selected: Sequence[str], where: str | None
    ) -> Iterator[pl.DataFrame]:
        return self.fetch(f"SELECT {named(selected)} FROM ({query}\n) q WHERE {where or '1 = 1'}")

    def first_rows(self, query: str, rows: int) -> str:
        has_limit = self._dialect.name not in ("mssql", "oracle")
        return super().first_rows(query, rows) if has_limit else query

    def cancel(self) -> None:
        """Python's drivers have no common way. The server sees the connection end at exit."""

    def close(self) -> None:
        self._connection.invalidate()  # Closing alone would first wait for the rest of the rows.
        self._connection.close()


class MySQL(Alchemy):
    """MySQL and MariaDB, whose drivers give the protocol's own numbers for types."""

    dialect = "mysql"
    connect_options: ClassVar[dict[str, int]] = {"connect_timeout": CONNECT_SECONDS}
    _TIMESTAMP, _BIT = "7", "16"
    _TIMES: ClassVar[dict[str, TimeKind]] = {_TIMESTAMP: "local", "10": "day", "12": "local"}

    def _stay_read_only(self) -> None:
        self._connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")

    def transfer(self, column: Column, is_number: bool) -> Transfer:
        sql = self._quoted(column)
        if column.type == self._TIMESTAMP:  # An instant would arrive as the session's local time.
            micros = f"CAST(NULLIF(UNIX_TIMESTAMP({sql}), 0) * 1000000 AS SIGNED)"
            return Transfer([micros], lambda cells: cells.cast(pl.Datetime("us", "UTC")))
        if column.type in self._TIMES:  # The zero date, 0000-00-00, is no time.
            return Transfer([f"CASE WHEN DAY({sql}) > 0 THEN {sql} END"])
        return Transfer([f"{sql} + 0" if column.type == self._BIT else sql])

    def within(self, query: str, time: Column, spans: Spans) -> str | None:
        near = super().within(query, time, spans)
        return near and f"{near} OR {self._quoted(time)} < '1000-01-01'"  # The zero date stays.

    def _time_kind(self, query: str, time: Column) -> TimeKind | None:
        return self._TIMES.get(time.type)


def _series(cells: Sequence[Any], name: str) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {Decimal}:
        digits = [None if cell is None else f"{cell:f}" for cell in cells]
        return decimals(pl.Series(name, digits), is_number=False)
    if kinds == {timedelta}:
        return pl.Series(name, [None if cell is None else cell.total_seconds() for cell in cells])
    return from_objects(list(cells)).alias(name)
