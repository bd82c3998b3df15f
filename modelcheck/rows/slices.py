"""Which slice each row is in."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, narrow, one_row_of_each
from modelcheck.errors import ModelcheckError, some
from modelcheck.rows.part import Part, numbered
from modelcheck.rows.scope import Scope
from modelcheck.rows.windows import NO_TIME, Windows, weeks_before
from modelcheck.tables.table import Need

SliceName = dict[str, str | None]  # the value of each `by` column, and the name of the window
MOST_SLICES = 1_000_000
UNKNOWN = "\0unknown"  # stands for the slice value of a row that the model left out


@dataclass(frozen=True, eq=False)
class Combinations:
    """Combinations of the `by` columns' values, as a frame of texts with a row for each."""

    by: tuple[Need, ...]
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)

    @staticmethod
    def seen(part: Part, by: tuple[Need, ...], kept: Array | None) -> pl.DataFrame:
        """The combinations among the kept rows of one part."""
        codes, combinations = _combined(part, by)
        if kept is None:
            return combinations
        return combinations.filter(np.bincount(codes[kept], minlength=len(combinations)) > 0)

    @staticmethod
    def of(by: tuple[Need, ...], seen: pl.DataFrame) -> "Combinations":
        """In the order in which people list them: numbers by size, then text, then no value."""
        columns = [pl.col(name) for name in seen.columns]
        order = [key for text in columns for key in (text.cast(pl.Float64, strict=False), text)]
        return Combinations(by, seen.unique().sort(order, nulls_last=True))

    @cached_property
    def values(self) -> list[tuple[str | None, ...]]:
        """Each combination as a tuple. With no `by`, there is one, which is empty."""
        return self.frame.rows() or [()] * (not self.by)

    @cached_property
    def unknown(self) -> dict[tuple[str | None, ...], int]:
        """The combinations that have an unknown value, with their numbers."""
        if not any((column == UNKNOWN).any() for column in self.frame):
            return {}
        return {key: number for number, key in enumerate(self.values) if UNKNOWN in key}

    @cached_property
    def named(self) -> list[SliceName]:
        """The combinations as results show them."""
        shown = self.frame.select(pl.all().replace(UNKNOWN, None)) if self.unknown else self.frame
        names = [need.name for need in self.by]
        return shown.rename(dict(zip(shown.columns, names, strict=True))).to_dicts() or [{}]

    def numbers(self, combinations: pl.DataFrame) -> Array:
        """The number of each of some combinations. One that is not among these may get any."""
        hashes, numbers = self._index
        wanted = combinations.hash_rows().to_numpy()
        order, places = wanted.argsort(), np.empty(len(wanted), np.intp)
        places[order] = hashes.searchsorted(wanted[order])  # searching is far faster in order
        return numbers.take(places, mode="clip")

    def codes(self, part: Part) -> Array:
        """The number of each row's combination."""

        def coded() -> Array:
            codes, combinations = _combined(part, self.by)
            return self.numbers(combinations).take(codes)

        return part.once(self, coded)

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        hashes = self.frame.hash_rows().to_numpy()
        order = hashes.argsort()
        return hashes[order], narrow(order, len(order))


@dataclass(frozen=True, eq=False)
class Slices:
    """A scope's slices in one table: each combination's windows, and then its undated rows."""

    scope: Scope  # its span is cut down to the complete windows
    combinations: Combinations
    windows: Windows | None = None

    def __post_init__(self) -> None:
        if self.size > MOST_SLICES:
            raise too_many_slices(self.scope.by)

    @property
    def width(self) -> int:
        """The number of slices of each combination."""
        return len(self.windows.names) + 1 if self.windows else 1

    @property
    def undated(self) -> int:
        """With windows, the place among a combination's slices of its rows that have no time."""
        return self.width - 1

    @property
    def newest(self) -> int:
        """The place of the newest window among a combination's slices."""
        return max(self.undated - 1, 0)

    @property
    def size(self) -> int:
        return (max(len(self.combinations.frame), 1)) * self.width

    @property
    def unsliced(self) -> "Slices":
        """The same rows as one slice."""
        return Slices(replace(self.scope, by=(), every=None), Combinations(()))

    def numbers(self, combinations: Array) -> Array:
        """The slices of some combinations, but for those of undated rows, which get no result."""
        places = np.arange(self.undated if self.windows else 1)
        return np.ravel(combinations[:, None] * self.width + places)

    def names(self, numbers: Array) -> list[SliceName]:
        """Some slices, as results show them."""
        every, windows, named = self.scope.every, self.windows, self.combinations.named
        if not (windows and every):
            return [named[number] for number in numbers.tolist()]
        places = (divmod(number, self.width) for number in numbers.tolist())
        return [{**named[row], every: windows.names[window]} for row, window in places]

    def moved_back(self, weeks: int, timezone: str) -> "Slices":
        """The same combinations, with the span or each window so many weeks earlier."""
        times = self.windows.edges.tolist() if self.windows else self.scope.span or ()
        # An hour that the clocks repeat would make an edge step back.
        edges = np.maximum.accumulate([weeks_before(time, weeks, timezone) for time in times])
        span = (int(edges[0]), int(edges[-1])) if len(edges) else NO_TIME
        windows = self.windows and Windows(self.windows.names, edges)
        return Slices(replace(self.scope, span=span), self.combinations, windows)

    def of(self, part: Part) -> Groups:
        """The slice of each row. A row outside the scope may get any."""
        rows = part.frame.height
        codes = (
            self.combinations.codes(part)
            if self.scope.by and len(self.combinations.frame) > 1
            else None
        )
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
            window[times.is_null().to_numpy()] = self.undated
        return narrow(window, self.width)


def too_many_slices(by: tuple[Need, ...], each_label: bool = False) -> ModelcheckError:
    """The error for a rule that passes the limit on slices."""
    return ModelcheckError(
        f"`by` on {some(need.name for need in by)}{' with label=each' * each_label} gives more "
        f"than {MOST_SLICES:,} slices, the limit. Slice by a coarser column, or keep fewer rows "
        "with a top-level `where`."
    )


def _combined(part: Part, by: tuple[Need, ...]) -> tuple[Array, pl.DataFrame]:
    """Each row's place among the combinations that one part has, and those combinations."""

    def combine() -> tuple[Array, pl.DataFrame]:
        factors = [_with_unknown(part, need) for need in by]
        groups = Groups(len(factors[0][1]), part.frame.height, factors[0][0])
        for codes, texts in factors[1:]:
            groups = numbered(groups.within(codes, len(texts)).indices)
        if len(by) == 1:
            return groups.indices, pl.DataFrame({"0": factors[0][1]})
        rows = one_row_of_each(groups)
        columns = {str(n): texts.gather(codes[rows]) for n, (codes, texts) in enumerate(factors)}
        return narrow(groups.indices, groups.size), pl.DataFrame(columns)

    return part.once(("combined", by), combine)


def _with_unknown(part: Part, need: Need) -> tuple[Array, pl.Series]:
    codes, texts = part.factor(need)
    if (unknown := part.flag(need.unknown)) is None or not unknown.any():
        return codes, texts
    codes = np.where(unknown, len(texts), codes.astype(np.intp))
    return codes, pl.concat([texts, pl.Series([UNKNOWN])])
