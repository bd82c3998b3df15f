"""What can be said of a condition or a derived column before any table is read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from modelcheck.errors import ModelcheckError, at
from modelcheck.tables.formula import Columns
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need, Request, Table


@dataclass(frozen=True)
class Condition:
    """A condition that can be computed, and every reading of a column that it may need."""

    text: str
    needs: frozenset[Need]

    def evaluate(self, part: pl.DataFrame, kinds: Mapping[Need, Kind], timezone: str) -> pl.Series:
        """For each row true, false, or null where SQL says NULL."""
        from modelcheck.parts import Local
        from modelcheck.tables.expressions.formulas import formula

        request = Request(self.needs, timezone=timezone)
        table = Table(Local.of([part]), kinds, (None, None))  # type: ignore[arg-type]
        found = formula(Need(self.text, "condition"), self.text, request, table)
        assert found.compute
        return found.compute(Columns(part))


def parse_condition(text: str, place: str = "where") -> Condition:
    """Check a condition. `place` is what the rule file calls it, for messages."""
    from modelcheck.tables.expressions.formulas import inputs  # The SQL parser is slow to import.

    with at(f"`{place}: {text[:200]}`"):
        return Condition(text, inputs(Need(text, "condition"), text, Request(frozenset())))


def check_derived(
    name: str, text: str, earlier_names: Collection[str], later_names: Collection[str]
) -> None:
    """Refuse a derived column that no table could make computable."""
    from modelcheck.tables.expressions.formulas import inputs

    with at(f"`derive: {name[:60]}`"):
        if folded(name) in map(folded, earlier_names):
            raise ModelcheckError("a derived column above it has this name. Choose another.")
        used = {need.name for need in inputs(Need(name, "natural"), text, Request(frozenset()))}
        if folded(name) in map(folded, used):
            raise ModelcheckError(
                f"{name!r} is computed from itself. Give the derived column a name of its own."
            )
        if later := sorted(set(map(folded, used)) & set(map(folded, later_names))):
            raise ModelcheckError(f"it uses {later[0]!r}, which is derived below it. Swap the two.")


def quoted(column: str) -> str:
    """A column's name as SQL writes it, whatever characters it holds."""
    return '"' + column.replace('"', '""') + '"'
