"""The needed columns of a query, fetched once, with a limit on every wait."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Local
from modelcheck.tables.formats import scans
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.secrets import guarded
from modelcheck.tables.sources.sql.database import Database
from modelcheck.tables.sources.waiting import Worker

SILENT_SECONDS = 60  # how long a database may send nothing, unless this variable says otherwise:
PATIENCE = "MODELCHECK_SQL_TIMEOUT"
# Databases quote a stretch of the statement: our wrapping, or a piece of a secret.
_EXCERPT = re.compile(r"\n+LINE \d+: .*\n *\^|(?s:\n(?:\[SQL: |\(Background on this).*)")


def open_query(
    name: str, connect: Callable[[], Database], dialect: str, query: str, secrets: Sequence[str]
) -> Raw:
    """Each visit to the database has a connection of its own."""
    with guarded(name, *secrets):
        query = _one_statement(query, dialect, name)
        with _connected(connect) as (database, worker):
            columns = worker.run(lambda: database.describe(query))
    header = tuple(column.name for column in columns)

    def frames(database: Database, selection: Selection) -> Iterator[pl.DataFrame]:
        transfers = [
            database.transfer(columns[header.index(column)], column in selection.numbers)
            for column in selection.columns
        ]
        where = None
        if selection.spans:
            time, spans = selection.spans
            where = database.within(query, columns[header.index(time)], spans)
        selected = [sql for transfer in transfers for sql in transfer.select]
        asked = database.first_rows(query, selection.head) if selection.head else query
        for batch in database.rows(asked, len(columns), selected, where):
            sent = iter(batch.get_columns())
            received = [each.receive(*islice(sent, len(each.select))) for each in transfers]
            named = dict(zip(selection.names, received, strict=True))
            if batch.height:
                yield pl.DataFrame(named or None, height=batch.height)

    def read(selection: Selection) -> Local[pl.DataFrame]:
        with guarded(name, *secrets), _connected(connect) as (database, worker):
            return _held(scans.in_parts(worker.iterate(frames(database, selection))))

    def count() -> int:
        with guarded(name, *secrets), _connected(connect) as (database, worker):
            return worker.run(lambda: database.count(query, len(columns)))

    return Raw(name, header, read, count=count, timeless=database.timeless)


def _one_statement(query: str, dialect: str, name: str) -> str:
    """The query without its closing semicolon, since it is to stand inside another."""
    if ";" not in query:
        return query
    from sqlglot import TokenError, TokenType, tokenize

    try:
        tokens = tokenize(query, dialect)
    except TokenError:
        raise ModelcheckError(f"{name}: `query` leaves a quote or a comment open.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        query = query[: tokens.pop().start]
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise ModelcheckError(f"{name}: `query` holds several statements. Give one SELECT.")
    return query


@contextmanager
def _connected(connect: Callable[[], Database]) -> Iterator[tuple[Database, Worker]]:
    """A connection, and the worker that is to make every call on it."""
    remedy = f"If the query needs longer, set {PATIENCE} to the seconds to wait."
    with Worker(_patience(), "the database", remedy) as worker, _without_excerpts():
        database = worker.run(connect)
        try:
            yield database, worker
        except BaseException as error:
            if isinstance(error, TimeoutError | KeyboardInterrupt):  # A call is still under way.
                with suppress(Exception), Worker(2, "the database") as other:
                    other.run(database.cancel)
            worker.later(database.close)
            raise
        worker.run(database.close)


@contextmanager
def _without_excerpts() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if _EXCERPT.search(str(error)):
            raise RuntimeError(_EXCERPT.sub("", str(error))) from None
        raise


def _patience() -> float:
    given = os.environ.get(PATIENCE) or str(SILENT_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,5}", given):
        raise ModelcheckError(f"{PATIENCE} must be a whole number of seconds, such as 600.")
    return int(given)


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
