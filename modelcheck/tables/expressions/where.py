"""What can be said of a condition or a derived column before any table is read.

The imports are late, so that a rule file without SQL loads neither its parser nor polars.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError, at

if TYPE_CHECKING:
    from modelcheck.tables.table import Kind, Need


@dataclass(frozen=True)
class Condition:
    """A condition that can be computed, and every reading of a column that it may need."""

    text: str
    needs: frozenset["Need"]


def parse_condition(text: str, place: str = "where") -> Condition:
    """Check a condition. `place` is what the rule file calls it, for messages."""
    with at(f"`{place}: {text[:200]}`"):
        return Condition(text, _inputs(text, "condition", text))


def check_derived(
    name: str, text: str, earlier_names: Collection[str], later_names: Collection[str]
) -> None:
    """Refuse a derived column that no table could make computable."""
    from modelcheck.tables.header import folded

    with at(f"`derive: {name[:60]}`"):
        if folded(name) in map(folded, earlier_names):
            raise ModelcheckError("a derived column above it has this name. Choose another.")
        used = {folded(need.name) for need in _inputs(name, "natural", text)}
        if folded(name) in used:
            raise ModelcheckError(
                f"{name!r} is computed from itself. Give the derived column a name of its own."
            )
        if later := [other for other in later_names if folded(other) in used]:
            raise ModelcheckError(f"it uses {later[0]!r}, which is derived below it. Swap the two.")


def quoted(column: str) -> str:
    """A column's name as SQL writes it, whatever characters it holds."""
    return '"' + column.replace('"', '""') + '"'


def _inputs(name: str, kind: "Kind", text: str) -> frozenset["Need"]:
    from modelcheck.tables.expressions.formulas import inputs
    from modelcheck.tables.table import Need, Request

    return inputs(Need(name, kind), text, Request(frozenset()))
