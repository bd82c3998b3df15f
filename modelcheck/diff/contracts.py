"""Changes to a contract. Its keys also decide how cells are read, so a new one may loosen."""

from collections.abc import Iterator
from typing import Any

from modelcheck.diff.changes import Change, Kind, change
from modelcheck.diff.meaning import differing, table_meaning
from modelcheck.diff.usage import Usage
from modelcheck.rules.suite import Clause
from modelcheck.tables.contract import ColumnContract, read_bound

_FIELDS = {"type": "type", "values": "values", "pattern": "pattern", "min": "min", "max": "max"}
_FIELDS |= {"in": "within"}
_READ_AS = "Other rules read the column by its type"
_AS_VALUE = "A missing word that is listed counts as a value in every rule"


def clause_changes(old: Clause, new: Clause, usage: Usage) -> Iterator[Change]:
    """The change to the one key that a contract's rule stands for. `usage` is the old suite's."""
    if old.column is None or new.column is None:
        return
    for name, before, after in differing(old.column, new.column):
        if name not in _FIELDS.values():
            yield change("changed", name, before, after)
        elif name == _FIELDS.get(old.key) and (
            judged := _judged(old.column, new.column, name, usage)
        ):
            yield change(judged[0], old.key, before, after, judged[1])


def doubt_about_added(clause: Clause, usage: Usage) -> str | None:
    """Why a new rule of a contract might let through what the old suite stopped."""
    if clause.column is None:
        return None
    column = clause.column.column
    if clause.key == "present" and usage.keys_of(None):
        return "`extra_columns` no longer counts this column"
    if clause.key == "type" and _is_read(usage, column):
        return _READ_AS
    if clause.key == "values" and usage.suite.missing_words.intersection(
        clause.column.values or ()
    ):
        return _AS_VALUE if usage.keys_of(column) or usage.reads_column(column) else None
    return None


def _judged(
    old: ColumnContract, new: ColumnContract, name: str, usage: Usage
) -> tuple[Kind, str | None] | None:
    """The kind of a change and its note, or None if only the spelling differs."""
    before, after = getattr(old, name), getattr(new, name)
    if name == "values":
        if set(before) == set(after):
            return None
        if not set(after) <= set(before):
            return "looser", None
        is_word_lost = usage.suite.missing_words & (set(before) - set(after))
        return ("changed", _AS_VALUE) if is_word_lost else ("tighter", None)
    if name in ("min", "max"):
        return _judged_bound(name, before, after)
    if name == "within":
        is_same = (table_meaning(before[0]), before[1]) == (table_meaning(after[0]), after[1])
        return None if is_same else ("changed", None)
    if name == "type" and (after == "category" or (before, after) == ("integer", "number")):
        return "looser", None
    if name == "type" and (before == "category" or (before, after) == ("number", "integer")):
        return ("changed", _READ_AS) if _is_read(usage, old.column) else ("tighter", None)
    return "changed", None


def _judged_bound(name: str, old: str, new: str) -> tuple[Kind, None] | None:
    before: Any = read_bound(old)
    after: Any = read_bound(new)
    if before == after:
        return None
    try:
        return "tighter" if (after > before) == (name == "min") else "looser", None
    except TypeError:  # a number and a time, or times with an offset and without
        return "changed", None


def _is_read(usage: Usage, column: str) -> bool:
    """Whether some rule's verdict could depend on the type that a column is read as."""
    others = usage.keys_of(column) - {"present", "missing", "type", "min", "max"}
    return bool(others) or usage.reads_column(column)
