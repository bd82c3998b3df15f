"""A measured table, held whole, so that rows can be picked by their position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups
from modelcheck.parts import Local
from modelcheck.plan import RulePlan
from modelcheck.read import LoadedTable
from modelcheck.rows import Batch, Input, Part, Subset, batches_of
from modelcheck.rules.suite import Suite
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need, Table

POSITION = Input(Need("", "number"))  # no column of the table goes without a name


@dataclass(frozen=True)
class Sheet:
    """`plans` are those of all the suite's rules."""

    loaded: LoadedTable
    plans: Sequence[RulePlan]

    @property
    def suite(self) -> Suite:
        return self.plans[0].suite

    @property
    def table(self) -> Table:
        return self.loaded.table

    def need(self, name: str | None, kind: Kind) -> Need | None:
        """The column that a name in the rule file means, if the table has it."""
        needs = [need for need in self.table.kinds if need.kind == kind and name]
        alike = [n for n in needs if folded(n.name) == folded(name or "") and not n.of_baseline]
        return min(alike, key=lambda need: need.name != name, default=None)

    def column(self, need: Need, positions: Array | None = None) -> pl.Series:
        whole = pl.concat(
            [part[need].to_frame() for part in self._parts], how="vertical_relaxed", rechunk=False
        ).to_series()
        if positions is None or (len(positions) == len(whole) and (np.diff(positions) > 0).all()):
            return whole
        return whole.gather(positions)

    def is_unknown(self, need: Need, positions: Array) -> bool:
        """Whether a join left some of these rows with no table to take the column from."""
        if need.unknown not in self._parts[0].frame:
            return False
        return bool(pl.concat([p.frame[need.unknown] for p in self._parts]).gather(positions).any())

    def used(self, subset: Subset, number: int) -> tuple[Batch, Array]:
        """The rows that a subset uses in one of its slices, and their positions."""
        numbered = replace(subset, inputs=(*subset.inputs, POSITION), row_by_row=True)
        cut = batches_of(Local.of(self._parts), {0: numbered})
        assert isinstance(cut, Local)
        batch = Batch.joined([b.take(np.flatnonzero(b.slices.indices == number)) for _, b in cut])
        columns = {key: values for key, values in batch.columns.items() if key != POSITION}
        unsliced = replace(batch, slices=Groups(1, len(batch)), columns=columns)
        return unsliced, batch.columns[POSITION].astype(np.intp)

    def within(self, subset: Subset, number: int) -> Array:
        """The positions of all the rows in that slice, whether they can be used or not."""

        def positions() -> Iterator[Array]:
            for part in self._parts:
                kept, _ = subset.slices.scope.select(part)
                inside = (subset.slices.of(part).indices == number) & (
                    True if kept is None else kept
                )
                yield part[POSITION.need].to_numpy()[inside]

        return np.concatenate(list(positions()))

    @cached_property
    def _parts(self) -> list[Part]:
        assert isinstance(self.loaded.parts, Local)
        parts, start = [], 0
        for part in self.loaded.parts:
            end = start + part.frame.height
            positions = pl.Series(POSITION.need.column, np.arange(start, end))
            parts.append(replace(part, frame=part.frame.with_columns(positions)))
            start = end
        return parts
