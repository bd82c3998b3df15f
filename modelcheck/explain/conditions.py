"""A slice as the `where` that selects just its rows."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any

from modelcheck.errors import ModelcheckError
from modelcheck.explain.bins import Binned
from modelcheck.explain.search import Terms
from modelcheck.tables.expressions.where import parse_condition


def condition(columns: Sequence[Binned], terms: Terms) -> str:
    text = " AND ".join(
        test for n, first, last in terms for test in _tests(columns[n], first, last)
    )
    return f"({text})" if text.startswith('"') else text  # YAML would take the quote for its own


def _tests(column: Binned, first: int, last: int) -> Iterator[str]:
    name, marks = _name(column.name), column.marks
    if first == column.missing:
        yield f"{name} IS NULL"
        return
    everything = column.ordered and first == 0 and last == len(marks) - 1
    if column.has_gaps or everything:  # a row on which `where` is NULL would count as missing
        yield f"{name} IS NOT NULL"
    if everything:
        return
    if first == last and column.kind in ("text", "value"):
        yield f"{name} = {_literal(marks[first])}"
        return
    if first > 0:
        yield f"{name} >= {_literal(marks[first])}"
    if last < len(marks) - 1 and column.kind == "value":
        yield f"{name} <= {_literal(marks[last])}"
    elif last < len(marks) - 1:
        yield f"{name} < {_literal(marks[last + 1])}"


def _name(name: str) -> str:
    """Bare, unless SQL would take it for something else."""
    if re.fullmatch(r"[^\W\d]\w*", name):
        try:
            tests = (f"{name} IS NULL", f"{name} = 'a'", f"{name} < 1 AND {name} >= -1")
            if all({need.name for need in parse_condition(one).needs} == {name} for one in tests):
                return name
        except ModelcheckError:
            pass
    return _quoted(name, '"')


def _literal(mark: Any) -> str:
    if isinstance(mark, datetime):
        is_day = mark.time() == time() and not mark.fold
        return _quoted(mark.date().isoformat() if is_day else mark.isoformat(), "'")
    return _quoted(mark, "'") if isinstance(mark, str) else str(mark).removesuffix(".0")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark
