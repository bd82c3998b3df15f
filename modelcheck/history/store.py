"""The history file: SQLite, one transaction a run, so a run lands whole or not at all."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from modelcheck.errors import ModelcheckError
from modelcheck.history.history import History
from modelcheck.history.runs import BROKEN, Point, Run
from modelcheck.report import Report
from modelcheck.reports import summary, wording

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"mchk")
WAIT_SECONDS = 60  # for the other runs that are writing
CREATE = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL,     -- ISO 8601, in UTC
        verdict TEXT NOT NULL,  -- PASSED, FAILED or ERROR
        tally TEXT NOT NULL,
        report TEXT NOT NULL    -- the JSON report, less its notes and matrices
    )""",
    """CREATE TABLE points (    -- each rule's worst result, so that trends need no report
        run INTEGER NOT NULL REFERENCES runs,
        suite TEXT NOT NULL,
        rule TEXT NOT NULL,     -- empty if the suite could not be checked
        outcome TEXT NOT NULL,
        value REAL,
        limits TEXT NOT NULL,   -- a JSON list
        finding TEXT NOT NULL
    )""",
)


def append(path: str | PathLike[str], report: Report) -> None:
    """Add a run. The file is made if there is none."""
    path, record = Path(path), _record(report)
    run = (record["time"], wording.verdict(report.suites), wording.tally(report.suites))
    text, points = json.dumps(record, separators=(",", ":")), list(_points(report))
    with _opened(path, write=True) as database:
        if _is_new(path, database):
            for statement in CREATE:
                database.execute(statement)
        added = database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?)", (*run, text))
        rows = [(added.lastrowid, *point) for point in points]
        database.executemany("INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def read(path: str | PathLike[str]) -> History:
    """Every run, the oldest first."""
    path = Path(path)
    if not path.exists():
        raise ModelcheckError(f"{path}: there is no such file. `check --history` starts one.")
    with _opened(path, write=False) as database:
        if _is_new(path, database):
            return History(path, (), (), list)
        found = database.execute("SELECT id, time, verdict, tally FROM runs ORDER BY time, id")
        runs = {id: Run(id, datetime.fromisoformat(time), *rest) for id, time, *rest in found}
        points = [
            Point(runs[run], *rest)
            for run, *rest in database.execute(
                "SELECT points.* FROM points JOIN runs ON id = run ORDER BY time, points.rowid"
            )
        ]
    return History(
        path, tuple(runs.values()), points, partial(_reports, path, max(runs, default=0))
    )


def _reports(path: Path, newest: int) -> list[dict[str, Any]]:
    with _opened(path, write=False) as database:
        found = database.execute(
            "SELECT report FROM runs WHERE id <= ? ORDER BY time, id", [newest]
        )
        return [json.loads(report) for (report,) in found]


@contextmanager
def _opened(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """One transaction. A reader may write too: it rolls back what a killed run left half done."""
    try:
        if path.exists() and not path.is_file():
            raise _foreign(path)
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if write else 'rw'}"
        connection = sqlite3.connect(uri, timeout=WAIT_SECONDS, uri=True, isolation_level=None)
        with closing(connection) as database, database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
    except (sqlite3.Error, OSError, ValueError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from None
        raise ModelcheckError(
            f"{path}: the history cannot be {'written' if write else 'read'} ({error}). "
            "Check the file, its permissions and the free space."
        ) from None


def _is_new(path: Path, database: sqlite3.Connection) -> bool:
    """Whether the file is still empty. Raises unless it is that, or a history that we know."""
    [application] = database.execute("PRAGMA application_id").fetchone()
    [format] = database.execute("PRAGMA user_version").fetchone()
    if path.stat().st_size == 0:
        return True
    if application != APPLICATION_ID:
        raise _foreign(path)
    if format > FORMAT:
        raise ModelcheckError(
            f"{path}: this history has format {format}, which is newer than this modelcheck's "
            f"{FORMAT}. It was left as it is. Upgrade modelcheck, or name another file."
        )
    return False


def _foreign(path: Path) -> ModelcheckError:
    return ModelcheckError(
        f"{path}: this is not a modelcheck history. It was left as it is. Name another file."
    )


def _record(report: Report) -> dict[str, Any]:
    """The JSON report. Notes go, since they may quote the ids and values of rows."""
    record = report.to_dict()
    for suite in record["suites"]:
        del suite["confusion"]  # with many labels it would outweigh all the rest
        for rule in suite["rules"]:
            del rule["notes"], rule["failing_rows"]
        for result in suite["results"]:
            del result["note"]
    return record


def _points(report: Report) -> Iterator[tuple[str, str, str, float | None, str, str]]:
    for name, suite in zip(wording.suite_keys(report.suites), report.suites, strict=True):
        if suite.error is not None:
            yield name, "", BROKEN, None, "[]", wording.one_line(suite.error)
        for key, rule in zip(wording.rule_keys(suite), suite.rules, strict=True):
            [worst] = summary.worst(rule.results, rule.rule, 1)
            finding = wording.finding(worst, rule.rule)
            if worst.slice:
                finding += f" at {wording.slice_name(worst.slice)}"
            yield name, key, summary.outcome(worst), worst.value, json.dumps(worst.limits), finding
