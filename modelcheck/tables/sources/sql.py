"""`{url, query}`: the needed columns of a query, read once, as Arrow."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar

import polars as pl
from adbc_driver_manager import AdbcConnection, AdbcStatement
from pyarrow import RecordBatchReader

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Local
from modelcheck.tables.formats import scans
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.databases import DATABASES, Database, Fetch
from modelcheck.tables.sources.secrets import guarded

T = TypeVar("T")

SILENT_SECONDS = 60  # how long a database may send nothing, unless this variable says otherwise:
PATIENCE = "MODELCHECK_SQL_TIMEOUT"
# PostgreSQL quotes a stretch of the statement: our wrapping, or a piece of a secret.
_EXCERPT = re.compile(r"\nLINE \d+: .*\n *\^")


def open_query(name: str, url: str, query: str, base: Path, secrets: Sequence[str]) -> Raw:
    scheme, _, address = url.partition("://")
    database = DATABASES[scheme.partition("+")[0].lower()]  # SQLAlchemy's URLs name a driver too
    with guarded(name, *secrets):
        query = _one_statement(query, database, name)
        connected = partial(_connected, database, address, base)
        with connected() as fetch:
            header, types = database.describe(fetch, query)

    def read(selection: Selection) -> Local[pl.DataFrame]:
        places = [header.index(column) for column in selection.columns]
        transfers = [
            database.transfer(f"c{place}", types[place], header[place] in selection.numbers)
            for place in places
        ]

        def frames(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
            for batch in batches:
                sent = iter(batch.get_columns())
                columns = [one.receive(*(next(sent) for _ in one.select)) for one in transfers]
                named = dict(zip(selection.names, columns, strict=True))
                yield pl.DataFrame(named or None, height=batch.height)

        selected = [expression for one in transfers for expression in one.select]
        with guarded(name, *secrets), connected() as fetch:
            return _held(scans.in_parts(frames(database.rows(fetch, query, len(header), selected))))

    return Raw(name, header, read)


def _one_statement(query: str, database: Database, name: str) -> str:
    """The query without its closing semicolon, since it is to stand inside another."""
    if re.match(r"\s*(insert|update|delete|merge|create|drop|alter|truncate)\b", query, re.I):
        raise ModelcheckError(f"{name}: a check never writes. Give one SELECT as `query`.")
    if ";" not in query:
        return query
    from sqlglot import TokenError, TokenType, tokenize

    try:
        tokens = tokenize(query, database.dialect)
    except TokenError:
        raise ModelcheckError(f"{name}: `query` leaves a quote or a comment open.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        query = query[: tokens.pop().start]
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise ModelcheckError(f"{name}: `query` holds several statements. Give one SELECT.")
    return query


@contextmanager
def _connected(database: Database, address: str, base: Path) -> Iterator[Fetch]:
    """A read-only connection. It commits nothing, and no call on it waits without end."""
    seconds = _patience()
    opened = _waiting(seconds, lambda: database.open(address, base))
    connection = _waiting(seconds, lambda: AdbcConnection(opened))
    statement = AdbcStatement(connection)
    statement.set_options(**database.options)
    readers: list[Any] = []

    def fetch(sql: str) -> Iterator[pl.DataFrame]:
        """At least one frame, which may have no rows."""
        statement.set_sql_query(sql)
        stream, _ = _waiting(seconds, statement.execute_query)
        readers.append(reader := RecordBatchReader.from_stream(stream))
        yield pl.DataFrame(reader.schema.empty_table())
        while (batch := _waiting(seconds, lambda: next(reader, None))) is not None:
            yield pl.DataFrame(batch)

    def run(sql: str) -> None:
        statement.set_sql_query(sql)
        _waiting(seconds, statement.execute_update)

    def close() -> None:
        for one in (*readers, statement, connection, opened):
            one.close()

    try:
        for sql in database.read_only:
            run(sql)
        yield fetch
    except (TimeoutError, KeyboardInterrupt):
        with suppress(Exception):  # a call is still under way, so nothing may be closed
            _waiting(2, connection.cancel)
        raise
    except Exception as error:
        with suppress(Exception):
            _waiting(2, close)
        if _EXCERPT.search(str(error)):
            raise RuntimeError(_EXCERPT.sub("", str(error))) from None
        raise
    _waiting(seconds, close)


def _patience() -> float:
    given = os.environ.get(PATIENCE) or str(SILENT_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,5}", given):
        raise ModelcheckError(f"{PATIENCE} must be a whole number of seconds, such as 600.")
    return int(given)


def _waiting(seconds: float, call: Callable[[], T]) -> T:
    """The drivers wait for ever on a server that has gone silent, and cannot be interrupted."""
    outcome: SimpleQueue[Any] = SimpleQueue()

    def attempt() -> None:
        try:
            outcome.put(call())
        except Exception as error:
            outcome.put(error)

    Thread(target=attempt, daemon=True).start()
    try:
        result: T = outcome.get(timeout=seconds)
    except Empty:
        raise TimeoutError(
            f"the database sent nothing for {seconds} seconds. "
            f"If the query needs longer, set {PATIENCE} to the seconds to wait."
        ) from None
    if isinstance(result, Exception):
        raise result
    return result


def _held(parts: Iterator[pl.DataFrame]) -> Local[pl.DataFrame]:
    """A query need not give the same rows twice, so what does not fit in memory goes to disk."""
    held: list[pl.DataFrame] = []
    rows = 0
    for part in parts:
        held.append(part)
        if (rows := rows + part.height) > scans.KEPT_ROWS:
            break
    else:
        return Local.of(held)
    folder = TemporaryDirectory(prefix="modelcheck-")
    files = 0
    for part in chain(held, parts):
        part.write_ipc(Path(folder.name, str(files)))
        files += 1
    return Local(lambda: (pl.read_ipc(Path(folder.name, str(n))) for n in range(files)), fits=False)
