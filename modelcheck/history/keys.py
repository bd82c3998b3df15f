"""What each suite goes by in a history: its name, with " #2" and so on for another file's.

A key is given once and kept, so it does not depend on which suites run together.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from modelcheck.history.database import Database
from modelcheck.history.record import full_path, suite_facts
from modelcheck.history.runs import SuiteFacts
from modelcheck.reports import wording
from modelcheck.reports.run import WHOLE_RUN
from modelcheck.results import SuiteReport
from modelcheck.rules.load import default_name

COLUMNS = "suite, name, file, sha256, owner"


def known_suites(database: Database) -> dict[str, SuiteFacts]:
    """By key, the one that ran last first."""
    rows = database.select("suites", COLUMNS, "ORDER BY run DESC, suite")
    return {key: SuiteFacts(*facts) for key, *facts in rows}


def register(database: Database, suites: Sequence[SuiteReport], run: int) -> list[str]:
    """The key of each suite of this run. The history learns those that are new to it."""
    known = known_suites(database)
    keys: list[str] = []
    for report in suites:
        facts = suite_facts(report)
        free = {key: other for key, other in known.items() if key not in keys}
        stand_in = None
        if report.suite:
            stand_in = _stand_in(facts, free)
            known.pop(stand_in or "", None)
            key = _same_suite(facts, free)
        else:
            # A file that does not load goes by its path, less the ending.
            facts = facts._replace(file=full_path(Path(facts.name)))
            key = _same_file(facts, free)
            facts = known.get(key or "", facts)
        key = key or wording.distinct([*{*known, *keys}, facts.name])[-1]
        keys.append(key)
        if stand_in:
            database.execute("DELETE FROM {suites} WHERE suite = ?", stand_in)
            for table in ("{points}", "{alerts}"):
                statement = f"UPDATE {table} SET suite = ? WHERE suite = ? AND rule = ''"
                database.execute(statement, key, stand_in)
        if report.suite or report.name != WHOLE_RUN:
            known[key] = facts
            database.execute("DELETE FROM {suites} WHERE suite = ?", key)
            database.insert("suites", [(key, run, *facts)])
    return keys


def _same_suite(facts: SuiteFacts, known: Mapping[str, SuiteFacts]) -> str | None:
    """It has the same name and file, or the same name and content as a file that is gone."""
    namesakes = {key: other for key, other in known.items() if other.name == facts.name}
    same = [key for key, other in namesakes.items() if other.file == facts.file]
    moved = (
        key
        for key, other in namesakes.items()
        if facts.sha256 and other.sha256 == facts.sha256 and not os.path.exists(other.file)  # noqa: PTH110, never raises
    )
    return same[0] if same else next(moved, None)


def _same_file(unloaded: SuiteFacts, known: Mapping[str, SuiteFacts]) -> str | None:
    def is_same(other: SuiteFacts) -> bool:
        if not other.file:  # its rules were given as options, or in Python
            return other.name == unloaded.name
        return unloaded.file in (other.file, default_name(Path(other.file)))

    return next((key for key, other in known.items() if is_same(other)), None)


def _stand_in(facts: SuiteFacts, known: Mapping[str, SuiteFacts]) -> str | None:
    """The key that this suite's file had while it could not be loaded."""
    path = default_name(Path(facts.file)) if facts.file else None
    return next((key for key, it in known.items() if not it.sha256 and it.file == path), None)
