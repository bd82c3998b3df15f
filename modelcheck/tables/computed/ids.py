"""A derived id, which each table of a join must have before they can be joined."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.parts import Parts
from modelcheck.tables.computed.recipes import Recipes
from modelcheck.tables.computed.steps import Roles, Steps
from modelcheck.tables.expressions import readers
from modelcheck.tables.formats.fields import with_fields
from modelcheck.tables.header import find_column, folded
from modelcheck.tables.raw import EMPTY_ROW, FILE, Raw, Selection, broken_in, raw_name
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Kind, Need, Request, Table


@dataclass(frozen=True)
class WithDerivedId(Source):
    """A source that seems to store a derived column."""

    source: Source
    column: str
    request: Request

    def name(self, role: str) -> str:
        return self.source.name(role)

    @property
    def secrets(self) -> tuple[str, ...]:
        return self.source.secrets

    def open(self, wanted: frozenset[str], role: str) -> Raw:
        recipes = Recipes(self.request)
        computed = recipes.with_inputs([Need(self.column, "key")])
        inputs = sorted(recipes.rest_on(computed).difference(computed), key=str)
        names = {need.name for need in inputs}
        raw = with_fields(self.source.open(wanted | set(map(folded, names)), role), names)
        found = {need: find_column(need.name, raw.header, raw.name) for need in inputs}
        columns = {need: column for need, column in found.items() if column is not None}
        absent = [need.name for need in inputs if need not in columns]
        has_id = find_column(self.column, raw.header, raw.name) is not None
        if has_id and absent:  # It is the other tables that have to derive it.
            return raw
        if has_id or absent:
            fact = f"there is no column {absent[0]!r}" if absent else "the table has that column"
            raise ModelcheckError(f"{raw.name}: `derive: {self.column}` is the id, but {fact}.")
        read = partial(self._read, raw, columns)
        return replace(raw, header=(*raw.header, self.column), read=read)

    def _read(
        self, raw: Raw, columns: dict[Need, str], selection: Selection
    ) -> Parts[pl.DataFrame]:
        if self.column not in selection.columns:
            return raw.read(selection)
        stored = dict.fromkeys([*selection.columns, *columns.values()])
        del stored[self.column]
        numbers = selection.numbers.intersection(stored).difference(columns.values())
        parts = raw.read(replace(selection, columns=tuple(stored), numbers=numbers, spans=None))
        cells = [self._cells(need, column).alias(need.column) for need, column in columns.items()]
        kinds: dict[Need, Kind] = {
            need: "key" if need.kind == "natural" else need.kind for need in columns
        }
        table = Table(parts.expand(lambda part: [part.with_columns(cells)]), kinds, ())
        id, recipes = Need(self.column, "key"), Recipes(self.request)
        steps = Steps(table, Roles("", frozenset()))
        for need in recipes.with_inputs([id]):
            recipes.meet(need, steps)
        if fault := steps.table.faults.get(id):
            raise ModelcheckError(fault)
        renamed = {id.column: raw_name(self.column)}
        kept = [*selection.names, *map(broken_in, selection.names), EMPTY_ROW, FILE]
        return steps.table.parts.expand(partial(_selected, renamed, kept))

    def _cells(self, need: Need, column: str) -> pl.Expr:
        """Read cell by cell. One that does not read leaves the id empty, which a join refuses."""
        cells = pl.col(raw_name(column))
        if need.kind == "number":
            return readers.numbers(readers.spelt(cells))
        if need.kind == "time":
            request = self.request
            return readers.times(readers.spelt(cells), request.timezone, request.time_format)
        return cells


def _selected(renamed: dict[str, str], kept: list[str], part: pl.DataFrame) -> list[pl.DataFrame]:
    part = part.rename(renamed)
    return [part.select(name for name in kept if name in part)]
