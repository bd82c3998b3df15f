"""Values reduced to what they mean, so that another spelling compares as equal."""

import os
import re
from collections.abc import Hashable, Iterator
from dataclasses import fields
from functools import lru_cache
from typing import Any

from modelcheck.rules.suite import Check, Rule
from modelcheck.tables.sources import Source

_SQL_WORDS = {"AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "TRUE", "FALSE", "EQ", "NEQ"}
_SQL_WORDS |= {"CASE", "WHEN", "THEN", "ELSE", "END"}


def differing(old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each field in which two records differ, with both values. A new field is never overlooked."""
    for field in fields(old):
        before, after = getattr(old, field.name), getattr(new, field.name)
        if before != after:
            yield field.name, before, after


@lru_cache(maxsize=4096)
def sql_meaning(text: str | None) -> Hashable:
    """An expression less its spaces and comments, and the spelling of its commonest words."""
    if text is None:
        return None
    from sqlglot import tokenize

    tokens = ((token.token_type.name, token.text) for token in tokenize(text, read="sqlite"))
    return tuple((kind, "" if kind in _SQL_WORDS else typed) for kind, typed in tokens)


def table_meaning(source: Source | None) -> object:
    """A source with its path made absolute, so that it is the same from whichever file."""
    if source is None:
        return None
    keys = {field.name: getattr(source, field.name) for field in fields(source)}
    base, address = keys.pop("base"), keys.get("path") or keys.get("url") or ""
    if not address or address == "-" or re.match(r"[\w+]+://[^/$]", address):
        return type(source), keys
    if "path" in keys and "${" not in address:
        return type(source), keys | {"path": os.path.realpath(base / os.path.expanduser(address))}  # noqa: PTH111
    return type(source), keys, os.path.realpath(base)


def measured(rule: Rule) -> Hashable:
    """What a rule measures, whatever its limits and options."""
    if rule.clause:
        return rule.clause.key, rule.clause.column and rule.clause.column.column
    check = rule.check
    others = [field.name for field in fields(check) if field.name not in _NOT_AS_THEY_ARE]
    return check.metric.name, _arguments(check), *(getattr(check, name) for name in others)


_NOT_AS_THEY_ARE = ("text", "metric", "arguments", "limits")


def _arguments(check: Check) -> Hashable:
    kinds = {param.name: param.kind for param in check.metric.params}
    meanings: dict[str | None, Any] = {"condition": sql_meaning, "columns": frozenset}
    return tuple(
        (name, meanings.get(kinds.get(name), repr)(value)) for name, value in check.arguments
    )
