"""A table that gains computed columns one by one, and what a join means for each of them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formula import Columns, Formula
from modelcheck.tables.header import folded
from modelcheck.tables.table import Need, Origin, Side, Table, found_in


@dataclass(frozen=True)
class Roles:
    """The folded names of the columns that one table must supply."""

    target: str
    outputs: frozenset[str]


@dataclass(frozen=True)
class _Step:
    need: Need
    inputs: tuple[Need, ...]
    compute: Callable[[Columns], pl.Series] | None
    home: Side | None  # The need has no value in a row that this table lacks.


class Steps:
    """Nothing is computed until a part is visited, and then all steps run in order."""

    def __init__(self, stored: Table, roles: Roles) -> None:
        self.stored = stored
        self._roles = roles
        self._steps: list[_Step] = []
        self._kinds, self._faults = dict(stored.kinds), dict(stored.faults)
        self._sides, self._widths = dict(stored.sides), dict(stored.widths)
        self._untyped, self._timeless, self._mixed = stored.untyped, stored.timeless, stored.mixed
        self._joined = {origin.role for origin in stored.origins[1:]} | {*stored.side_faults}

    @property
    def table(self) -> Table:
        """The table with every need that has been met so far."""
        return self._table(frozenset())

    def add(self, need: Need, formula: Formula) -> None:
        """Meet a need."""
        inputs = tuple(sorted(formula.inputs, key=lambda used: used.column))
        sides = [self._sides.get(used, "data") for used in inputs]
        home = self._home(need, sides)
        if side := home or next((side for side in sides if side != "data"), None):
            self._sides |= {need: side} if side != "data" else {}
        self._kinds[need] = formula.kind
        self._faults.pop(need, None)
        copied = None if formula.compute else inputs[0]
        if copied and copied in self._widths:
            self._widths[need] = self._widths[copied]
        if need.kind == "stored" and (not copied or copied in self._untyped):
            self._untyped |= {need}
        if copied in self._timeless:
            self._timeless |= {need}
        if copied in self._mixed:
            self._mixed |= {need}
        if (need.kind, formula.kind) != ("list", "key"):  # Such a need has no column.
            self._steps.append(_Step(need, inputs, formula.compute, home))

    def refuse(self, need: Need, fault: str | None) -> None:
        """Leave a need unmet. It has no fault if it is optional, and its input is absent."""
        self._kinds.pop(need, None)
        if fault is not None:
            self._faults[need] = fault

    def lend_to_baseline(self, need: Need) -> None:
        """A baseline's table need not repeat the target, or a column of `targets`."""
        shared = replace(need, of_baseline=False)
        if need not in self._kinds and shared in self._kinds:
            name = folded(need.name)
            is_truth = name == self._roles.target or self._sides.get(shared) == "targets"
            if is_truth and name not in self._roles.outputs:
                self.add(need, Formula(self._kinds[shared], frozenset([shared])))

    def finished(
        self, helpers: Collection[Need], unreported: Collection[Need], origins: Sequence[Origin]
    ) -> Table:
        """The table without the needs that only served others."""
        table = self._table(frozenset(helpers))
        return replace(
            table,
            parts=table.parts.keep(),
            origins=(*table.origins, *origins),
            kinds={need: kind for need, kind in table.kinds.items() if need not in helpers},
            sides={need: side for need, side in table.sides.items() if need not in helpers},
            faults={need: fault for need, fault in table.faults.items() if need not in unreported},
        )

    def _home(self, need: Need, sides: Sequence[Side]) -> Side | None:
        """`ELSE 0` must not make up a prediction or a target for a row that has none."""
        name = folded(need.name) if need.kind not in ("condition", "breach") else None
        if need.of_baseline:
            return "baseline" if "baseline" in self._joined else None
        if name == self._roles.target and "targets" in self._joined and not need.of_data:
            if "targets" not in sides:
                raise ModelcheckError(
                    "the target must come from `targets`, but every column that it is computed "
                    "from is in `data`. Rename or remove those columns there."
                )
            return "targets"
        if name in self._roles.outputs:
            if "baseline" in sides or set(sides) == {"targets"}:
                raise ModelcheckError(
                    "it is the model's own output, but `data` lacks a column that it is "
                    "computed from. Add that column there."
                )
            return "data"
        return None

    def _table(self, dropped: frozenset[Need]) -> Table:
        names = frozenset(name for need in dropped for name in (need.column, need.unknown))
        return replace(
            self.stored,
            parts=self.stored.parts.expand(partial(_extended, tuple(self._steps), names)),
            kinds=self._kinds,
            faults=self._faults,
            sides=self._sides,
            widths=self._widths,
            untyped=self._untyped,
            timeless=self._timeless,
            mixed=self._mixed,
        )


def _extended(
    steps: Sequence[_Step], dropped: frozenset[str], part: pl.DataFrame
) -> list[pl.DataFrame]:
    columns = Columns(part)
    for step in steps:
        columns.named |= _columns_of(step, columns)
    kept = {name: column for name, column in columns.named.items() if name not in dropped}
    return [pl.DataFrame(kept) if kept else pl.DataFrame(height=part.height)]


def _columns_of(step: _Step, columns: Columns) -> dict[str, pl.Series]:
    need, named = step.need, columns.named
    values = step.compute(columns) if step.compute else columns[step.inputs[0]]
    flags = [named[used.unknown] for used in step.inputs if used.unknown in named]
    unknown = reduce(or_, flags) if flags else None
    if step.home and (found := named.get(found_in(step.home))) is not None:
        values = _only(found, values)
        if step.home != "data":  # As for a stored target or baseline, null says all there is.
            unknown = None
        elif unknown is None:
            unknown = ~found
    if unknown is None:
        return {need.column: values.rechunk()}
    if need.kind == "condition":  # What is known of the row may have settled it.
        unknown &= values.is_null()
    elif need.kind != "breach":
        values = _only(~unknown, values)
    return {need.column: values.rechunk(), need.unknown: unknown}


def _only(rows: pl.Series, values: pl.Series) -> pl.Series:
    return values.zip_with(rows, values.clear(len(values)))
