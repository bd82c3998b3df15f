"""What the survey can ask of a table. Each probe looks at one part, and `|` joins the answers."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.cache import Cache
from modelcheck.read import LoadedTable, by_table
from modelcheck.rows import MOST_SLICES, Combinations, Part, Scope, too_many_slices
from modelcheck.tables.table import Need

MOST_LABELS = 20_000


class Probe(Hashable, Protocol):
    """A question about a table. Equal probes are answered once."""

    def look(self, part: Part) -> Any:
        """The answer for one part."""


Asked = tuple[LoadedTable, Probe]
Answers = Mapping[Asked, Any]


def answers(asked: Iterable[Asked], cache: Cache) -> Answers:
    """One pass over each table answers all its probes."""
    return {
        (table, probe): answer
        for table, probes in by_table(asked).items()
        for probe, answer in _of_table(table, probes, cache).items()
    }


def _of_table(table: LoadedTable, probes: list[Probe], cache: Cache) -> dict[Probe, Any]:
    def run(new: list[Probe]) -> dict[Probe, Any]:
        merged = table.parts.total(lambda part: enumerate(p.look(part) for p in new), _merge)
        return {probe: merged[number] for number, probe in enumerate(new)}

    return cache.many(table, probes, run)


def _merge(first: Any, second: Any) -> Any:
    is_overfull = isinstance(first, frozenset) and len(first) > MOST_LABELS  # it will be refused
    return first if is_overfull else first | second


def _surely_in(scope: Scope, part: Part) -> Array | None:
    kept, unsure = scope.select(part)
    masks = [~rows for rows in unsure.values()] + ([] if kept is None else [kept])
    return np.logical_and.reduce(masks) if masks else None


@dataclass(frozen=True)
class HasRows:
    """Whether any row is sure to be in the scope."""

    scope: Scope

    def look(self, part: Part) -> bool:
        rows = _surely_in(self.scope, part)
        return bool(part.frame.height if rows is None else rows.any())


@dataclass(frozen=True)
class Spellings:
    """The distinct texts of a column of labels, on the rows that are sure to be in the scope."""

    need: Need
    scope: Scope

    def look(self, part: Part) -> frozenset[str]:
        rows = _surely_in(self.scope, part)
        if rows is not None and self.need.kind == "list":
            rows = rows.repeat(part[self.need].list.len().fill_null(0).to_numpy())
        texts = part.factor(self.need).among(rows).head(MOST_LABELS + 2)
        return frozenset(filter(None, texts.to_list()))


@dataclass(frozen=True)
class SliceValues:
    """The combinations of the `by` columns' values in a scope."""

    scope: Scope

    def look(self, part: Part) -> "_Seen":
        kept, _ = self.scope.select(part)
        return _Seen(self.scope.by, Combinations.seen(part, self.scope.by, kept))


@dataclass(frozen=True, eq=False)
class _Seen:
    by: tuple[Need, ...]
    frame: pl.DataFrame

    def __or__(self, other: "_Seen") -> "_Seen":
        both = pl.concat([self.frame, other.frame])
        if len(both) > MOST_SLICES and len(both := both.unique()) > MOST_SLICES:
            raise too_many_slices(self.by)
        return _Seen(self.by, both)


@dataclass(frozen=True)
class Times:
    """Some of the times in a scope, with the earliest and the latest among them."""

    scope: Scope

    def look(self, part: Part) -> set[int]:
        return set(self.scope.times(part))


@dataclass(frozen=True)
class RuledOutCodings:
    """The binary codings that a column of numbers does not fit: 0 for 0/1, and -1 for -1/1."""

    need: Need

    def look(self, part: Part) -> set[int]:
        values = part.numbers(self.need)
        others = (values != 1) & ~np.isnan(values)
        return {negative for negative in (0, -1) if (others & (values != negative)).any()}


@dataclass(frozen=True)
class IsFloat32:
    """Whether any of a column's numbers are stored with no more digits than a Float32 has."""

    need: Need

    def look(self, part: Part) -> bool:
        return part[self.need].dtype in (pl.Float32, pl.Float16)
