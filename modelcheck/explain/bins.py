"""A column as small codes: text by value, numbers and times by range, and then the missing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from math import floor, log10
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from modelcheck.arrays import Array, narrow
from modelcheck.rows.windows import EPOCH, MICROSECOND
from modelcheck.tables.cells.text import as_text, as_text_by_value

SEED = 2_718_281_829  # not one that people use, or our draws would follow those that made the data
SAMPLED = 20_000  # rows that choose the bins, so that a column's variety costs nothing
FEWEST_SAMPLED = 8  # of one text; rarer ones share a bin that is never offered
LONGEST_TEXT = 200
MOST_VALUES = 100  # a column with more numbers is cut into ranges, which are finer in its tails
QUANTILES = np.r_[np.linspace(0, 1, 101), 0.001, 0.003, 0.997, 0.999]
COARSE_RANGES, COARSE_VALUES = 10, 30  # the bins with which every two columns are crossed
TIME_STEPS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1)


@dataclass(frozen=True, eq=False)
class Binned:
    """Codes run through the bins, then "any other text", then "missing"."""

    name: str
    kind: Literal["text", "value", "number", "time"]  # a "value" is a number with a bin of its own
    marks: Sequence[Any]  # each bin's text, or its lowest number
    codes: Array
    ordered: bool = True  # whether neighbouring bins may be joined
    has_gaps: bool = False  # anywhere in the table

    @property
    def size(self) -> int:
        return len(self.marks) + 2

    @property
    def missing(self) -> int:
        return self.size - 1

    def take(self, rows: Array) -> "Binned":
        return replace(self, codes=self.codes.take(rows))

    @cached_property
    def coarse(self) -> "Binned":
        """With fewer bins, each marked with the first and the last that it joins."""
        count = len(self.marks)
        if self.ordered:
            joined = min(count, COARSE_RANGES)
            lookup = np.arange(count) * joined // max(count, 1)
        else:
            joined = min(count, COARSE_VALUES)
            lookup = np.arange(count).clip(max=joined)
        marks = [tuple(np.flatnonzero(lookup == code)[[0, -1]]) for code in range(joined)]
        codes = np.append(lookup, [joined, joined + 1]).astype(np.uint8).take(self.codes)
        return replace(self, marks=marks, codes=codes)


def sampled(values: pl.Series) -> pl.Series:
    return values if len(values) <= SAMPLED else values.sample(SAMPLED, seed=SEED)


def of_text(name: str, values: pl.Series) -> Binned:
    counts = as_text(sampled(values)).alias("text").drop_nulls().value_counts()
    common = counts.filter(
        pl.col("count") >= FEWEST_SAMPLED, pl.col("text").str.len_chars() <= LONGEST_TEXT
    )
    marks = common.sort(["count", "text"], descending=[True, False])["text"]
    if not len(marks) and counts["count"].sum() == min(len(values), SAMPLED):
        return Binned(name, "text", [], np.zeros(len(values), np.uint8), ordered=False)
    texts = as_text_by_value(values)
    codes = texts.cast(pl.Enum(marks), strict=False).to_physical().cast(pl.UInt16)
    filled = codes.fill_null(len(marks)).to_numpy() + texts.is_null().to_numpy()
    return Binned(name, "text", marks.to_list(), narrow(filled, len(marks) + 2), ordered=False)


def of_numbers(name: str, values: pl.Series) -> Binned:
    some = _sorted(values)
    if len(np.unique(some)) <= MOST_VALUES:
        distinct = values.drop_nulls().drop_nans().unique().sort().to_numpy()
        if len(distinct) <= MOST_VALUES and np.isfinite(distinct).all():
            return Binned(name, "value", list(distinct), _codes(values, distinct[1:]))
    # As stored, which is how `where` compares: a Float32 0.7 is not below 0.7.
    edges = np.unique(np.array(list(_edges(some, _roundest_number)), some.dtype))
    return Binned(name, "number", [None, *edges], _codes(values, edges))


def of_times(name: str, values: pl.Series, timezone: str) -> Binned:
    zone = ZoneInfo(timezone)

    def roundest(low: int, high: int) -> int:
        offset = (EPOCH + high * MICROSECOND).astimezone(zone).utcoffset() or timedelta()
        floors = (high - (high + offset // MICROSECOND) % step for step in TIME_STEPS)
        return next(edge for edge in floors if edge > low)

    micros = values.to_physical()
    # The calendar ends where some tables put "never".
    some = _sorted(micros.clip(-60 * 10**15, 250 * 10**15))
    edges = np.unique(np.array(list(_edges(some, roundest)), np.int64))
    marks = [(EPOCH + edge * MICROSECOND).astimezone(zone) for edge in edges.tolist()]
    return Binned(name, "time", [None, *marks], _codes(micros, edges))


def _sorted(values: pl.Series) -> Array:
    some = sampled(values).drop_nulls().to_numpy()
    return np.sort(some[np.isfinite(some)])


def _edges(some: Array, roundest: Callable[[Any, Any], Any]) -> Iterator[Any]:
    """Between each two neighbouring quantiles, the value that is shortest to write."""
    steps = np.unique(some[(QUANTILES * (len(some) - 1)).astype(int)]) if len(some) else some
    return map(roundest, steps[:-1].tolist(), steps[1:].tolist())


def _roundest_number(low: float, high: float) -> float:
    if low < 0 <= high:
        return 0.0
    first = -floor(log10(max(abs(low), abs(high))))
    for digits in range(first, first + 15):
        for edge in (round(high, digits), round(low / 2 + high / 2, digits)):
            if low < edge <= high:
                return edge
    return high


def _codes(values: pl.Series, edges: Array) -> Array:
    codes = edges.searchsorted(values.fill_null(0).to_numpy(), "right").astype(np.uint8)
    missing = values.is_nan().fill_null(True) if values.dtype.is_float() else values.is_null()
    codes[missing.to_numpy()] = len(edges) + 2
    return codes
