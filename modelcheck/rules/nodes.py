"""A value with the place where it was written: in a rule file, in Python or in an option."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from numbers import Number
from pathlib import Path

from modelcheck.errors import ModelcheckError, some


@dataclass(frozen=True, eq=False)
class Node:
    value: object = field(repr=False)  # text, a list or dict of nodes, or any Python value
    origin: str  # a file, an option such as `--cutoff`, or the path to a Python value
    line: int | None = None
    key: str = "the rule file"  # what to call it in a message
    base: Path = Path()  # what a path in it is relative to
    quoted: bool = False

    @property
    def place(self) -> str:
        return self.origin if self.line is None else f"{self.origin}:{self.line}"

    def error(self, message: str) -> ModelcheckError:
        return ModelcheckError(f"{self.place}: {message}")

    @property
    def text(self) -> str | None:
        """A single value as a rule file would spell it, so that every door reads it alike."""
        return _spelling(self.value)

    @property
    def entries(self) -> dict[str, "Node"] | None:
        if not isinstance(self.value, Mapping):
            return None
        names = [_spelling(key) or str(key) for key in self.value]
        return {
            name: self._child(value, f"[{(shown := some([name]))}]", shown)
            for name, value in zip(names, self.value.values(), strict=True)
        }

    @property
    def items(self) -> list["Node"] | None:
        if self.text is not None or isinstance(self.value, Mapping | bytes):
            return None
        if not isinstance(self.value, Collection):
            return None
        key = f"an item of {self.key}"
        return [self._child(value, f"[{n}]", key) for n, value in enumerate(self.value)]

    def _child(self, value: object, step: str, key: str) -> "Node":
        if isinstance(value, Node):
            return replace(value, key=key)
        return Node(value, self.origin + step, key=key, quoted=True)


def _spelling(value: object) -> str | None:
    if isinstance(value, str):
        return str.__str__(value)  # the text itself, also of an enum's member
    if value is None:
        return ""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "__array__") and getattr(value, "ndim", None) == 0:  # a NumPy scalar
        plain = value.item()  # type: ignore[attr-defined]
        # As a Python float, a Float32 0.7 would be 0.699999988.
        return _spelling(plain) if isinstance(plain, bool | timedelta) else str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, Number) else None
