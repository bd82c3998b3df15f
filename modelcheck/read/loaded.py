"""A table that has been read, and the faults of its columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Parts
from modelcheck.rows import Part
from modelcheck.tables.table import MISSING_WORDS, Kind, Need, Request, Table

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """A column that could not be read is an error only for the rules that use it."""

    table: Table
    parts: Parts[Part]
    request: Request
    load: Callable[[Request], Table]  # reads the same sources again

    @property
    def name(self) -> str:
        return self.table.origins[0].name

    def has(self, need: Need) -> bool:
        """Whether the column is there and could be read in this way."""
        return need in self.table.kinds

    def kind(self, need: Need) -> Kind:
        """What the column turned out to hold. Raises its fault, if it has one."""
        if not self.has(need):
            raise ModelcheckError(self.table.faults[need])
        return self.table.kinds[need]

    def require(self, need: Need, kind: Kind) -> None:
        """Raise if the column cannot be read so. Reading it again names the cell at fault."""
        if self.kind(need) != kind:
            wanted = replace(need, kind=kind)
            again = replace(self.request, needs=frozenset([wanted]), patterns=frozenset())
            if fault := self.load(again).faults.get(wanted):
                raise ModelcheckError(fault)

    def missing_words(self, need: Need, among_text: bool) -> frozenset[str]:
        """The texts that stand for no value in a column.

        Among numbers and times, the usual ones count in any letter case.
        """
        words = self.request.missing_in(need.name)
        if self.table.kinds.get(replace(need, kind="natural")) == "key":
            return words if among_text else frozenset()
        usual = words if self.request.missing == MISSING_WORDS else ()
        return words.union(*({word.lower(), word.upper(), word.title()} for word in usual))


def by_table(pairs: Iterable[tuple[LoadedTable, T]]) -> dict[LoadedTable, list[T]]:
    """What is wanted of each table, so that one pass over it can serve all."""
    grouped: dict[LoadedTable, list[T]] = {}
    for table, wanted in pairs:
        grouped.setdefault(table, []).append(wanted)
    return grouped
