"""A rule's slices in one table: the values of its `by` columns, and its windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.cache import Cache
from modelcheck.plan import RulePlan
from modelcheck.read import LoadedTable
from modelcheck.rows import EVERY_SIDE, Combinations, Scope, Slices, spelt_slice, windows
from modelcheck.rules.suite import SliceKey
from modelcheck.survey.probes import Answers, Asked, SliceValues, Times
from modelcheck.tables.header import folded
from modelcheck.tables.table import Need


@dataclass(frozen=True)
class View:
    """A table, cut into a rule's slices."""

    table: LoadedTable
    slices: Slices
    expected: Array | None = None  # the combinations that get a result even without rows, by number
    # For each `by` column that may rest on the metric's inputs, the values that stand for none.
    blanks: tuple[frozenset[str | None], ...] = ()


@dataclass(frozen=True)
class Slicing:
    """How a rule cuts one table."""

    plan: RulePlan
    table: LoadedTable
    scope: Scope
    watched: Sequence[Asked] = ()  # probes for the combinations that must be there
    listed: Sequence[SliceKey] = ()  # and those that the rule names

    def probes(self) -> list[Asked]:
        """What must be asked of the tables before `view` can be called."""
        return [*filter(None, [self._values, self._times]), *self.watched]

    def view(self, answered: Answers, cache: Cache) -> View:
        """Rules that cut a table alike get the very same Slices, and so share their batches."""
        by, expected = self.scope.by, None
        combinations = cache.one(self.table, "no combinations", lambda: Combinations(()))
        if probe := self._values:
            named = tuple(spelt_slice(key[need.name] for need in by) for key in self.listed)
            schema = {str(position): pl.String for position in range(len(by))}
            wanted = pl.concat(
                [
                    pl.DataFrame(named, schema, orient="row"),
                    *(answered[p].frame for p in self.watched),
                ]
            )
            combinations = cache.one(
                self.table,
                (probe[1], named, *(answered[asked] for asked in self.watched)),
                lambda: Combinations.of(by, pl.concat([answered[probe].frame, wanted])),
            )
            expected = np.unique(combinations.numbers(wanted)) if len(wanted) else None
        times = answered[self._times] if self._times else set()
        key = self.scope, combinations, self.plan.suite.timezone
        slices = cache.one(self.table, key, lambda: self._slices(combinations, times))
        return View(self.table, slices, expected, tuple(map(self._blanks, by)))

    def _blanks(self, column: Need) -> frozenset[str | None]:
        plan = self.plan
        names = [*(need.name for need in plan.needs(plan.models)), *dict(plan.suite.derive)]
        if folded(column.name) not in map(folded, names):
            return frozenset()
        return frozenset([None, *self.table.request.missing_in(column.name)])

    @property
    def _values(self) -> Asked | None:
        scope = Scope(self.plan.file_conditions, self.scope.by, sides=EVERY_SIDE)
        return (self.table, SliceValues(scope)) if scope.by else None

    @property
    def _times(self) -> Asked | None:
        return (self.table, Times(self.scope)) if self.scope.every and not self.scope.span else None

    def _slices(self, combinations: Combinations, times: set[int]) -> Slices:
        scope, timezone = self.scope, self.plan.suite.timezone
        if not scope.every:
            return Slices(scope, combinations)
        if scope.span:
            complete = windows.inside(*scope.span, scope.every, timezone)
            return Slices(replace(scope, span=complete.span), combinations, complete)
        if not times:
            return Slices(scope, combinations, windows.Windows((), np.zeros(0, int)))
        return Slices(
            scope, combinations, windows.covering(min(times), max(times), scope.every, timezone)
        )
