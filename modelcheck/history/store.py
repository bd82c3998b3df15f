"""Adding a run to a history, and reading the runs back."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from modelcheck.history import keys, record
from modelcheck.history.database import Database, Place, name_of, opened
from modelcheck.history.history import History
from modelcheck.history.runs import Point, RuleFacts, Run
from modelcheck.reports.run import RunReport


def append(place: Place, report: RunReport) -> list[str]:
    """Add a run to a file, or to a `postgresql://` address. A history is made if there is none.

    Returns what each suite of the report goes by in the history.

    >>> import modelcheck
    >>> append("runs.db", modelcheck.evaluate("rows >= 1", {"id": [7]}, name="orders"))
    ['orders']
    >>> [run.verdict for run in read("runs.db").runs]
    ['PASSED']
    """
    whole = record.json_record(report)
    text = json.dumps(whole, separators=(",", ":"))
    with opened(place, write=True) as database:
        [(id,)] = database.select("runs", "coalesce(max(id), 0) + 1")
        suite_keys = keys.register(database, report.suites, id)
        added = record.as_history(report, suite_keys, id)
        [run] = added.runs
        database.insert("runs", [(id, whole["time"], run.verdict, run.tally, text)])
        database.insert("points", [(id, *point[1:]) for point in added.points])
        for suite in {suite for suite, _ in added.rule_facts}:
            database.execute("DELETE FROM {rules} WHERE suite = ?", suite)
        database.insert("rules", [(*key, *facts) for key, facts in added.rule_facts.items()])
    return suite_keys


def read(place: Place) -> History:
    """Every run of a file, or of a `postgresql://` address, the oldest first."""
    with opened(place, write=False) as database:
        return history_in(database, place)


def history_in(database: Database, place: Place, suites: Sequence[str] = ()) -> History:
    """With `suites`, the points of the others are left unread."""
    rows = database.select("runs", "id, time, verdict, tally")
    runs = {id: Run(id, datetime.fromisoformat(time), *rest) for id, time, *rest in rows}
    where = f"WHERE suite IN ({', '.join('?' * len(suites))})" if suites else ""
    columns = "run, suite, rule, outcome, value, limits, finding"
    rows = database.select("points", columns, f"{where} ORDER BY rowid", *suites)
    points = [Point(runs[run], *rest) for run, *rest in rows]
    rules = database.select("rules", "suite, rule, title, owner, scale, unit")
    return History(
        name_of(place),
        tuple(sorted(runs.values(), key=lambda run: (run.time, run.id))),
        sorted(points, key=lambda point: point.run.time),
        keys.known_suites(database),
        {(suite, rule): RuleFacts(*facts) for suite, rule, *facts in rules},
        reports=partial(_reports, place),
    )


def _reports(place: Place) -> dict[int, dict[str, Any]]:
    with opened(place, write=False) as database:
        return {id: json.loads(report) for id, report in database.select("runs", "id, report")}
