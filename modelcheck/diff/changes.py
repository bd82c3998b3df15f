"""One change to a rule file, and how a value is shown in it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import timedelta
from typing import Literal

from modelcheck.rules.scalars import SECONDS
from modelcheck.tables.sources import Source
from modelcheck.tables.sources.secrets import hide

Kind = Literal["looser", "changed", "tighter", "neutral"]
"""What a change does to the gate.

looser   it lets more through
changed  it cannot be shown to be at least as strict
tighter  it lets nothing more through, and may stop more
neutral  it touches no verdict, as a new owner does
"""


@dataclass(frozen=True)
class Change:
    """A key that had one value and has another. Both are given in words."""

    kind: Kind
    key: str
    old: str | None  # None for a whole rule or file, of which `new` says "added" or "removed"
    new: str
    note: str | None = None  # why a change that looks tighter is not known to be
    rule: str | None = None  # None for a top-level key
    place: str = ""

    @property
    def is_safe(self) -> bool:
        """Whether the gate is at least as strict after it."""
        return self.kind in ("tighter", "neutral")


def change(kind: Kind, key: str, old: object, new: object, note: str | None = None) -> Change:
    """A change between two values of a Suite or a Rule."""
    return Change(kind, key, shown(old), shown(new), note)


def shown(value: object) -> str:
    """A value much as a rule file would give it. A `${NAME}` is never filled in."""
    match value:
        case None | () if not isinstance(value, frozenset):
            return "none"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"
        case timedelta():
            seconds = value.total_seconds()
            units = [unit for unit in ("d", "h", "min") if seconds % SECONDS[unit] == 0] + ["s"]
            return f"{seconds / SECONDS[units[0]]:.15g}{units[0]}"
        case Mapping():
            return "{" + ", ".join(f"{key}: {shown(item)}" for key, item in value.items()) + "}"
        case tuple() | list() | frozenset():
            items = sorted(value) if isinstance(value, frozenset) else value
            return f"[{', '.join(map(shown, items))}]"
        case Source():
            return hide(shown(_given(value)), *value.secrets)
    return shown(_given(value)) if is_dataclass(value) else str(value)


def percent(share: float) -> str:
    """A share, as a rule file would give it."""
    return f"{100 * share:.12g}%"


def _given(record: object) -> dict[str, object]:
    assert is_dataclass(record)
    values = ((field, getattr(record, field.name)) for field in fields(record))
    return {field.name: value for field, value in values if value != field.default}
