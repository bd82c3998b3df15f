"""Which rows a rule is about."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from modelcheck.arrays import Array
from modelcheck.rows.part import Part
from modelcheck.tables.table import Need, Side, found_in

EVERY_SIDE: tuple[Side, ...] = ("data", "targets", "baseline")


@dataclass(frozen=True)
class Scope:
    """A rule's `where`, `by`, `every` and `last`."""

    conditions: tuple[Need, ...] = ()
    by: tuple[Need, ...] = ()
    time: Need | None = None  # set if there is a period or a span
    every: str | None = None
    span: tuple[int, int] | None = None  # microseconds since 1970; the end is outside
    sides: tuple[Side, ...] = ("data",)  # of a join, it has the rows that are in any of these

    @property
    def needs(self) -> tuple[Need, ...]:
        return (*self.conditions, *self.by, *filter(None, [self.time]))

    def select(self, part: Part) -> tuple[Array | None, dict[str, Array]]:
        """A mask of the rows that may be in the scope, or None if all may be.

        With it come masks of the rows of which that cannot be told, each under what they lack.
        """
        masks: list[Array] = []
        unsure: dict[str, Array] = {}
        in_sides = [flag for side in self.sides if (flag := part.flag(found_in(side))) is not None]
        if len(in_sides) == len(self.sides):
            masks.append(reduce(np.logical_or, in_sides))
        for need in filter(None, (*self.by, self.time)):
            if (left_out := part.flag(need.unknown)) is not None:
                unsure[_left_out(need.name)] = left_out
        for condition in self.conditions:
            answer = part[condition]
            masks.append(answer.fill_null(True).to_numpy())
            if answer.has_nulls():
                null = answer.is_null().to_numpy()
                if (left_out := part.flag(condition.unknown)) is not None:
                    unsure[_left_out(f"column of `{condition.name}`")] = null & left_out
                unsure[f"no answer to `{condition.name}`, which is NULL there"] = null
        if self.time and (times := part[self.time]).has_nulls():
            unsure[f"no {self.time.name}"] = times.is_null().to_numpy()
        if self.span:
            inside = times.to_physical().is_between(*self.span, closed="left")
            masks.append(inside.fill_null(True).to_numpy())
        kept = reduce(np.logical_and, masks) if masks else None
        return None if kept is None or kept.all() else kept, unsure

    def times(self, part: Part) -> frozenset[int]:
        """The earliest and the latest time among the scope's rows in a part, if any has one."""
        assert self.time
        kept, _ = self.select(part)
        times = part[self.time].to_physical()
        times = times if kept is None else times.filter(kept)
        ends: set[Any] = {times.min(), times.max()}
        return frozenset(ends - {None})


def _left_out(column: str) -> str:
    return (
        f"no prediction, and no {column} to place them by (add that column to the table "
        "that has these rows)"
    )
