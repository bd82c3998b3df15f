"""The path of a nested field, such as `choices[0].text`, and following it through Python values."""

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from modelcheck.errors import some
from modelcheck.tables.formats.json.parsers import RepeatedKey, parse
from modelcheck.tables.raw import FieldPath

ABSENT = object()  # A record lacks the field. A null is a field that the record has.
_STEP = re.compile(r"""\.([^.\[]+)|\[(-?\d{1,9})\]|\["([^"]*)"\]|\['([^']*)'\]""")
_LISTED_ITEMS = 3  # of a list, among the paths that a message offers


class Broken(NamedTuple):
    """Text that starts as JSON does, and cannot be parsed. It may or may not hold the field."""

    text: str


def readings(name: str) -> Iterator[tuple[str, FieldPath]]:
    """Each way to read a name as a column and a path into it, the longest column first."""
    for mark in reversed(list(re.finditer(r"(?<=.)[.\[]", name[:1000]))):
        if path := parse_path(name[mark.start() :]):
            yield name[: mark.start()], path


def parse_path(text: str) -> FieldPath | None:
    """The steps of a text such as `.choices[0]["a.b"]`, or None if it is no path."""
    steps = list(_STEP.finditer(text))
    if sum(len(step[0]) for step in steps) < len(text):
        return None
    return tuple(int(step[2]) if step[2] else step[1] or step[3] or step[4] or "" for step in steps)


def spelt(path: FieldPath) -> str:
    """The text that `parse_path` reads as this path."""
    return "".join(
        f"[{step}]"
        if isinstance(step, int)
        else (f".{step}" if re.fullmatch(r"[^.\[]+", step) else f'["{step}"]')
        for step in path
    )


def opened(cell: Any) -> Any:
    """What a cell of JSON text holds, or of the text that Python prints for a dict or a list."""
    if not _starts_as_json(cell):
        return cell
    try:
        return parse(cell)
    except RepeatedKey:
        raise
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(cell.lstrip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _starts_as_json(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(("{", "["))


def follow(record: Any, path: FieldPath) -> Any:
    """The value at the end of the path, or `ABSENT`, or the `Broken` text on the way."""
    for step in path:
        record = opened(record)
        if isinstance(record, dict):
            record = record.get(step, ABSENT)
        elif isinstance(record, list | tuple) and isinstance(step, int):
            record = record[step] if -len(record) <= step < len(record) else ABSENT
        else:
            return Broken(record) if _starts_as_json(record) else ABSENT
    return record


def paths_in(record: Any, start: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Every path of a record with its value, but only to the first items of a list."""
    yield start, (record := opened(record))
    if isinstance(record, dict):
        for key, value in record.items():
            yield from paths_in(value, (*start, str(key)))
    elif isinstance(record, list | tuple):
        for index, value in enumerate(record[:_LISTED_ITEMS]):
            yield from paths_in(value, (*start, index))


def nearest(name: str, choices: set[str]) -> str:
    """A sentence that lists the paths most like this one, with a leading space, or nothing."""
    closest = get_close_matches(name[:200], sorted(choices, key=len)[:2000], n=5, cutoff=0)
    return f" The nearest are {some(closest)}." if closest else ""
