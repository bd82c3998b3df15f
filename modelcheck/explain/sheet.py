"""A measured table, held whole, so that rows can be picked by their position."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups
from modelcheck.measure.batch import Batch, Input, Sample
from modelcheck.measure.part import Part
from modelcheck.parts import Local
from modelcheck.plan.work import Work
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need

POSITION = Input(Need("", "number"))  # no column of the table goes without a name


@dataclass(frozen=True)
class Sheet:
    work: Work

    def need(self, name: str | None, kind: Kind) -> Need | None:
        """The column that a name in the rule file means, if the table has it."""
        needs = [need for need in self.work.table.kinds if need.kind == kind and name]
        alike = [n for n in needs if folded(n.name) == folded(name or "") and not n.of_baseline]
        return min(alike, key=lambda need: need.name != name, default=None)

    def column(self, need: Need, positions: Array | None = None) -> pl.Series:
        whole = pl.concat([part[need] for part in self._parts], rechunk=False)
        if positions is None or (len(positions) == len(whole) and (np.diff(positions) > 0).all()):
            return whole
        return whole.gather(positions)

    def is_unknown(self, need: Need, positions: Array) -> bool:
        """Whether a join left some of these rows with no table to take the column from."""
        if need.unknown not in self._parts[0].frame:
            return False
        return bool(pl.concat([p.frame[need.unknown] for p in self._parts]).gather(positions).any())

    def used(self, sample: Sample, number: int) -> tuple[Batch, Array]:
        """The rows that a sample uses in one of its slices, and their positions."""
        numbered = replace(sample, inputs=(*sample.inputs, POSITION), row_by_row=True)
        cut = replace(self.work.cutter, parts=Local.of(self._parts)).batches({0: numbered})
        assert isinstance(cut, Local)
        batch = Batch.joined([b.take(np.flatnonzero(b.slices.indices == number)) for _, b in cut])
        columns = {key: values for key, values in batch.columns.items() if key != POSITION}
        unsliced = replace(batch, slices=Groups(1, len(batch)), columns=columns)
        return unsliced, batch.columns[POSITION].astype(np.intp)

    def within(self, sample: Sample, number: int) -> Array:
        """The positions of all the rows in that slice, whether they can be used or not."""
        slices = self.work.cutter.slices[sample.scope]

        def positions() -> Iterator[Array]:
            for part in self._parts:
                kept, _ = self.work.selector.select(part, slices.scope)
                inside = (slices.of(part).indices == number) & (True if kept is None else kept)
                yield part[POSITION.need].to_numpy()[inside]

        return np.concatenate(list(positions()))

    @cached_property
    def _parts(self) -> list[Part]:
        assert isinstance(self.work.parts, Local)
        parts, start = [], 0
        for part in self.work.parts:
            end = start + part.frame.height
            positions = pl.Series(POSITION.need.column, np.arange(start, end))
            parts.append(replace(part, frame=part.frame.with_columns(positions)))
            start = end
        return parts
