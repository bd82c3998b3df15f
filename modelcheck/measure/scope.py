"""Which rows a rule is about, and which slice each of them is in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, narrow
from modelcheck.errors import ModelcheckError, some
from modelcheck.measure.part import Part, examples, numbered
from modelcheck.measure.windows import Windows
from modelcheck.rules.suite import Period
from modelcheck.tables.expressions.where import Condition
from modelcheck.tables.table import Kind, Need, Side, found_in

MOST_SLICES = 1_000_000
UNKNOWN = "\0unknown"  # stands for the slice value of a row that the model left out
Causes = dict[str, Array]  # rows that lack a value, under the words for what they lack


@dataclass(frozen=True)
class Scope:
    conditions: tuple[Condition, ...] = ()
    by: tuple[Need, ...] = ()
    time: Need | None = None  # set if there is a period or a span
    every: Period | None = None
    span: tuple[int, int] | None = None  # microseconds; the end is outside
    sides: tuple[Side, ...] = ("data",)  # of a join, the rows that are in any of these tables

    @property
    def needs(self) -> set[Need]:
        own = {*self.by, *filter(None, [self.time])}
        return own.union(*(condition.needs for condition in self.conditions))


@dataclass(frozen=True)
class Selector:
    """Finds a scope's rows in a part."""

    kinds: Mapping[Need, Kind]
    timezone: str

    def select(self, part: Part, scope: Scope) -> tuple[Array | None, Causes]:
        """The rows that may be in the scope (None for all), and those of which that is unsure."""
        masks: list[Array] = []
        unsure: Causes = {}
        found = [flag for side in scope.sides if (flag := part.flag(found_in(side))) is not None]
        if len(found) == len(scope.sides):
            masks.append(reduce(np.logical_or, found))
        for need in filter(None, (*scope.by, scope.time)):
            if (flag := part.flag(need.unknown)) is not None:
                unsure[_left_out(need)] = flag
        for condition in scope.conditions:
            answer = condition.evaluate(part.frame, self.kinds, self.timezone)
            masks.append(answer.fill_null(True).to_numpy())
            if answer.has_nulls():
                unsure |= _why_null(part, condition, answer.is_null().to_numpy())
        if scope.time and (times := part[scope.time]).has_nulls():
            unsure[f"no {scope.time.name}"] = times.is_null().to_numpy()
        if scope.span:
            inside = times.to_physical().is_between(*scope.span, closed="left")
            masks.append(inside.fill_null(True).to_numpy())
        kept = reduce(np.logical_and, masks) if masks else None
        return None if kept is None or kept.all() else kept, unsure


@dataclass(frozen=True, eq=False)
class Keys:
    """Every combination of the `by` columns' values that the table has."""

    by: tuple[Need, ...]
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)

    @staticmethod
    def seen(part: Part, by: tuple[Need, ...], kept: Array | None) -> pl.DataFrame:
        codes, combinations = _combined(part, by)
        if kept is None:
            return combinations
        return combinations.filter(np.bincount(codes[kept], minlength=len(combinations)) > 0)

    @staticmethod
    def of(by: tuple[Need, ...], seen: pl.DataFrame) -> "Keys":
        """In the order in which people list them: numbers by size, then text, then no value."""
        columns = [pl.col(name) for name in seen.columns]
        order = [key for one in columns for key in (one.cast(pl.Float64, strict=False), one)]
        return Keys(by, seen.unique().sort(order, nulls_last=True))

    @cached_property
    def values(self) -> list[tuple[str | None, ...]]:
        return self.frame.rows() or [()] * (not self.by)

    @cached_property
    def unknown(self) -> dict[tuple[str | None, ...], int]:
        """The combinations that have an unknown value, with their numbers."""
        return {key: number for number, key in enumerate(self.values) if UNKNOWN in key}

    @cached_property
    def named(self) -> list[dict[str, str | None]]:
        """As results show them."""
        shown = self.frame.select(pl.all().replace(UNKNOWN, None)) if self.unknown else self.frame
        names = [need.name for need in self.by]
        return shown.rename(dict(zip(shown.columns, names, strict=True))).to_dicts() or [{}]

    def codes(self, part: Part) -> Array:
        def coded() -> Array:
            codes, combinations = _combined(part, self.by)
            prints, numbers = self._index
            own = combinations.hash_rows().to_numpy()
            order, places = own.argsort(), np.empty(len(own), np.intp)
            places[order] = prints.searchsorted(own[order])  # far faster in order
            return numbers.take(places, mode="clip").take(codes)  # a row not kept may get any

        return part.once(("slices", self.by), coded)

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        prints = self.frame.hash_rows().to_numpy()
        order = prints.argsort()
        return prints[order], narrow(order, len(order))


@dataclass(frozen=True)
class Slices:
    """A scope's slices: each key in each window, and then for the rows that have no time."""

    scope: Scope  # its span is cut down to the complete windows
    keys: Keys
    windows: Windows | None = None

    def __post_init__(self) -> None:
        if self.size > MOST_SLICES:
            raise too_many_slices(self.scope.by)

    @property
    def width(self) -> int:
        return len(self.windows.names) + 1 if self.windows else 1

    @property
    def size(self) -> int:
        return (max(len(self.keys.frame), 1)) * self.width

    @property
    def unsliced(self) -> "Slices":
        return Slices(replace(self.scope, by=(), every=None), Keys(()))

    def of(self, part: Part) -> Groups:
        rows = part.frame.height
        codes = self.keys.codes(part) if self.scope.by and len(self.keys.frame) > 1 else None
        groups = Groups(self.size // self.width, rows, codes)
        if not (self.windows and self.scope.time):
            return groups
        window = part.once(("windows", self.scope), lambda: self._windows_of(part))
        return groups.within(window, self.width)

    def _windows_of(self, part: Part) -> Array:
        assert self.windows and self.scope.time
        times = part[self.scope.time].to_physical()
        window = self.windows.of((times.fill_null(0) if times.has_nulls() else times).to_numpy())
        if times.has_nulls():
            window[times.is_null().to_numpy()] = self.width - 1
        return narrow(window, self.width)


def too_many_slices(by: tuple[Need, ...]) -> ModelcheckError:
    return ModelcheckError(
        f"`by` on {some(need.name for need in by)} gives more than {MOST_SLICES:,} slices, "
        "the limit. Slice by a coarser column, or keep fewer rows with a top-level `where`."
    )


def _combined(part: Part, by: tuple[Need, ...]) -> tuple[Array, pl.DataFrame]:
    """The combinations in one part, and each row's place among them."""

    def combine() -> tuple[Array, pl.DataFrame]:
        factors = [_with_unknown(part, need) for need in by]
        groups = Groups(len(factors[0][1]), part.frame.height, factors[0][0])
        for codes, texts in factors[1:]:
            groups = numbered(groups.within(codes, len(texts)).indices)
        if len(by) == 1:
            return groups.indices, pl.DataFrame({"0": factors[0][1]})
        rows = examples(groups)
        columns = {str(n): texts.gather(codes[rows]) for n, (codes, texts) in enumerate(factors)}
        return narrow(groups.indices, groups.size), pl.DataFrame(columns)

    return part.once(("combined", by), combine)


def _with_unknown(part: Part, need: Need) -> tuple[Array, pl.Series]:
    codes, texts = part.factor(need)
    if (unknown := part.flag(need.unknown)) is None or not unknown.any():
        return codes, texts
    return np.where(unknown, len(texts), codes.astype(np.intp)), pl.concat(
        [texts, pl.Series([UNKNOWN])]
    )


def _why_null(part: Part, condition: Condition, null: Array) -> Causes:
    flags = {need: part.flag(need.unknown) for need in sorted(condition.needs, key=str)}
    causes = {_left_out(need): null & flag for need, flag in flags.items() if flag is not None}
    return causes | {f"no answer to `{condition.text}`, which is NULL there": null}


def _left_out(need: Need) -> str:
    return (
        f"no prediction, and no {need.name} to place them by (add that column to the table "
        "that has these rows)"
    )
