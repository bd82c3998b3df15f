"""Where a history is kept: an SQLite file or a PostgreSQL database, behind one small interface.

Statements are written once. They name a table as `{runs}`, and a parameter as `?`.
"""

import os
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from modelcheck.addresses import is_address, unsupported
from modelcheck.errors import ModelcheckError

Place = str | os.PathLike[str]

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"mchk")
WAIT_SECONDS = 60  # for the other runs that are writing
POSTGRESQL = ("postgresql://", "postgres://")
# A file from an earlier version has only the first two tables, and gains the rest when written.
TABLES = {
    "runs": """
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL,     -- ISO 8601, in UTC
        verdict TEXT NOT NULL,  -- PASSED, FAILED or ERROR
        tally TEXT NOT NULL,
        report TEXT NOT NULL    -- the JSON report, less its notes, failing rows and matrices
    """,
    "points": """               -- each rule's worst result, so that trends need no report
        run INTEGER NOT NULL REFERENCES {runs},
        suite TEXT NOT NULL,
        rule TEXT NOT NULL,     -- empty if the suite could not be checked
        outcome TEXT NOT NULL,
        value DOUBLE PRECISION,
        limits TEXT NOT NULL,   -- a JSON list
        finding TEXT NOT NULL
    """,
    "suites": """               -- as of each one's newest run
        suite TEXT PRIMARY KEY,
        run INTEGER NOT NULL,
        name TEXT NOT NULL,
        file TEXT NOT NULL,
        sha256 TEXT NOT NULL,
        owner TEXT NOT NULL
    """,
    "rules": """                -- likewise
        suite TEXT NOT NULL,
        rule TEXT NOT NULL,
        title TEXT NOT NULL,
        owner TEXT NOT NULL,
        scale DOUBLE PRECISION NOT NULL,
        unit TEXT NOT NULL
    """,
    "alerts": """               -- what --notify has found failing, and has not yet seen recover
        suite TEXT NOT NULL,
        rule TEXT NOT NULL,
        since TEXT NOT NULL,
        finding TEXT NOT NULL,
        sent INTEGER NOT NULL
    """,
}


@dataclass(frozen=True)
class Database:
    """One transaction."""

    cursor: Any
    tables: set[str]  # those of TABLES that it has
    prefix: str = ""  # of the tables' names
    parameter: str = "?{}"

    def execute(self, statement: str, *parameters: object) -> None:
        self.cursor.execute(self._spelt(statement), *([parameters] if parameters else []))

    def select(self, table: str, columns: str, rest: str = "", *parameters: object) -> list[Any]:
        """A table that is absent has no rows."""
        if table not in self.tables:
            return []
        self.execute(f"SELECT {columns} FROM {{{table}}} {rest}", *parameters)
        return list(self.cursor.fetchall())

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            statement = f"INSERT INTO {{{table}}} VALUES ({', '.join('?' * len(rows[0]))})"
            self.cursor.executemany(self._spelt(statement), rows)

    def add_tables(self, more_columns: Mapping[str, str]) -> None:
        for table, columns in TABLES.items():
            if table not in self.tables:
                self.execute(f"CREATE TABLE {{{table}}} ({columns}{more_columns.get(table, '')})")
                self.tables.add(table)

    def _spelt(self, statement: str) -> str:
        numbers = count(1)
        statement = re.sub(r"\?", lambda _: self.parameter.format(next(numbers)), statement)
        return statement.format_map({table: self.prefix + table for table in TABLES})


def name_of(place: Place) -> str:
    """What to call a history. An address is shown without its password."""
    from modelcheck.tables.sources.secrets import hide

    text = os.fspath(place)
    return hide(text, text) if is_address(text) else text


def opened(place: Place, write: bool) -> AbstractContextManager[Database]:
    """A transaction, which lands whole or not at all. Writers take turns."""
    text = os.fspath(place)
    if text.startswith(POSTGRESQL):
        return _postgresql(text, write)
    if is_address(text):
        raise unsupported(text, "a history", "Give a file, or a postgresql:// address.")
    return _sqlite(Path(text), write)


@contextmanager
def _sqlite(path: Path, write: bool) -> Iterator[Database]:
    """A reader may write too: it rolls back what a killed run left half done."""
    foreign = ModelcheckError(
        f"{path}: this is not a modelcheck history. It was left as it is. Name another file."
    )
    try:
        if not write and not path.exists():
            raise ModelcheckError(f"{path}: there is no such file. `check --history` starts one.")
        if path.exists() and not path.is_file():
            raise foreign
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if write else 'rw'}"
        connection = sqlite3.connect(uri, timeout=WAIT_SECONDS, uri=True, isolation_level=None)
        with closing(connection), connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            [application] = connection.execute("PRAGMA application_id").fetchone()
            [format] = connection.execute("PRAGMA user_version").fetchone()
            is_new = path.stat().st_size == 0
            if not is_new and application != APPLICATION_ID:
                raise foreign
            _refuse_newer(str(path), format)
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            database = Database(connection.cursor(), tables)
            if write and is_new:
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            if write:
                database.add_tables({})
            yield database
    except (sqlite3.Error, OSError, ValueError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            raise foreign from None
        remedy = "Check the file, its permissions and the free space."
        raise _failed(str(path), write, str(error), remedy) from None


@contextmanager
def _postgresql(url: str, write: bool) -> Iterator[Database]:
    from modelcheck.tables.sources.secrets import hide
    from modelcheck.tables.sources.source import needs_extra

    name, prefix = name_of(url), "modelcheck_"
    with needs_extra("sql", name):
        from adbc_driver_postgresql import dbapi

        from modelcheck.tables.sources.sql.postgresql import libpq_url

    try:
        with dbapi.connect(libpq_url(url.partition("://")[2])) as link, link.cursor() as cursor:
            if write:
                cursor.execute(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
                cursor.execute(f"DO 'BEGIN PERFORM pg_advisory_xact_lock({APPLICATION_ID}); END'")
            else:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            cursor.execute(
                "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()"
            )
            names = [table for (table,) in cursor.fetchall() if table.startswith(prefix)]
            database = Database(cursor, {n.removeprefix(prefix) for n in names}, prefix, "${}")
            if "format" in database.tables:
                cursor.execute(f"SELECT format FROM {prefix}format")
                _refuse_newer(name, cursor.fetchall()[0][0])
            elif write:
                cursor.execute(f"CREATE TABLE {prefix}format AS SELECT {FORMAT} AS format")
            else:
                raise ModelcheckError(f"{name}: it has no history. `check --history` starts one.")
            if write:  # SQLite numbers the rows of a table without being asked
                database.add_tables({"points": ", rowid BIGINT GENERATED ALWAYS AS IDENTITY"})
            yield database
            link.commit()
    except dbapi.Error as error:
        cause = " ".join(hide(str(error), url, pieces=True).split())[:500]
        raise _failed(name, write, cause, "Check the address and its user's rights.") from None


def _refuse_newer(name: str, format: int) -> None:
    if format > FORMAT:
        raise ModelcheckError(
            f"{name}: this history has format {format}, which is newer than this modelcheck's "
            f"{FORMAT}. It was left as it is. Upgrade modelcheck, or name another history."
        )


def _failed(name: str, write: bool, cause: str, remedy: str) -> ModelcheckError:
    action = "written" if write else "read"
    return ModelcheckError(f"{name}: the history cannot be {action} ({cause}). {remedy}")
