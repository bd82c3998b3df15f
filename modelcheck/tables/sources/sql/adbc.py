"""A connection through an ADBC driver, which gives rows as Arrow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from adbc_driver_manager import AdbcConnection, AdbcDatabase, AdbcStatement
from pyarrow import RecordBatchReader

from modelcheck.tables.sources.sql.database import Database


class Adbc(Database):
    """`setup` are the statements that make the connection read-only."""

    def __init__(
        self, database: AdbcDatabase, options: Mapping[str, str], setup: Sequence[str]
    ) -> None:
        self._connection = AdbcConnection(database)
        self._statement = AdbcStatement(self._connection)
        self._opened: list[Any] = [database, self._connection, self._statement]
        self._statement.set_options(**options)
        for sql in setup:
            self._statement.set_sql_query(sql)
            self._statement.execute_update()

    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        self._statement.set_sql_query(sql)
        stream, _ = self._statement.execute_query()
        self._opened.append(reader := RecordBatchReader.from_stream(stream))
        yield pl.DataFrame(reader.schema.empty_table())
        yield from map(pl.DataFrame, reader)

    def cancel(self) -> None:
        self._connection.cancel()

    def close(self) -> None:
        for resource in reversed(self._opened):
            resource.close()
