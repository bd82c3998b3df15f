"""Array types, and the ways of grouping and ordering rows that every tally shares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelcheck.lazy import lazy
from modelcheck.parts import PART_ROWS, in_threads

Array = NDArray[Any]
ODD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it mixes bits and loses none
FEW = 8  # to compare with so many codes is faster than to count them all at once


@dataclass(frozen=True)
class Groups:
    """Which group each row is in. With one group no codes are kept, and sums are plain."""

    size: int
    rows: int
    codes: Array | None = None

    def sum(self, values: Array | None = None, weight: Array | None = None) -> Array:
        """The weighted sum of the values in each group. What is None counts as ones."""
        if values is None or weight is None:
            values = weight if values is None else values
        else:
            values = values * weight
        if values is None:
            return self._counts
        if self._runs is not None:
            starts, codes = self._runs
            return np.bincount(codes, np.add.reduceat(values, starts, dtype=float), self.size)
        if self.codes is not None:
            return self._scattered(values.astype(float, copy=False))
        return np.array([np.count_nonzero(values) if values.dtype == bool else values.sum()], float)

    def table(self, inner: Array, width: int, weight: Array | None = None) -> Array:
        """The weight in each group (down) for each inner code (across)."""
        if self.codes is None and weight is None and width <= FEW:
            return np.array([[np.count_nonzero(inner == code) for code in range(width)]], float)
        return self.within(inner, width).sum(weight).reshape(self.size, width)

    def largest(self, values: Array) -> Array:
        if self.codes is None:
            return np.array([values.max(initial=-np.inf)])
        largest = np.full(self.size, -np.inf)
        with np.errstate(invalid="ignore"):
            np.maximum.at(largest, self._wide, values)
        return largest

    def each(self, entries: Array) -> Any:
        """Each row's own entry of an array with one entry per group."""
        if self._runs is not None:
            starts, codes = self._runs
            return entries.take(codes, axis=0).repeat(np.diff(starts, append=self.rows), axis=0)
        return entries[0] if self.codes is None else entries.take(self._wide, axis=0)

    def within(self, inner: Array, width: int) -> "Groups":
        """These groups, each split in `width` by an inner code."""
        if self.codes is None:
            return Groups(self.size * width, self.rows, inner)
        codes = self.codes.astype(np.min_scalar_type(-max(self.size, 1) * width - 1)) * width
        codes += inner.astype(codes.dtype, copy=False)
        return Groups(self.size * width, self.rows, codes)

    def __getitem__(self, rows: slice) -> "Groups":
        count = len(range(self.rows)[rows])
        return Groups(self.size, count, None if self.codes is None else self.codes[rows])

    def take(self, rows: Array) -> "Groups":
        return Groups(self.size, len(rows), None if self.codes is None else self.codes.take(rows))

    @property
    def indices(self) -> Array:
        return np.zeros(self.rows, np.uint8) if self.codes is None else self.codes

    def _scattered(self, values: Array | float) -> Array:
        """A third faster than `bincount`, which looks the codes over first."""
        sums = np.zeros(self.size)
        with np.errstate(all="ignore"):
            np.add.at(sums, self._wide, values)
        return sums

    @lazy
    def _wide(self) -> Array:
        """NumPy would make this copy for every sum."""
        return self.indices.astype(np.intp, copy=False)

    @lazy
    def _runs(self) -> tuple[Array, Array] | None:
        """Where each run of one code starts, and that code, if runs are long. They add up fast."""
        if self.codes is None or self.rows < 1024 or len(starts_of(self.codes[:1024])) > 64:
            return None
        starts = starts_of(self.codes)
        return starts, self.codes.take(starts).astype(np.intp)

    @lazy
    def _counts(self) -> Array:
        if self._runs is not None:
            return np.bincount(self._runs[1], np.diff(self._runs[0], append=self.rows), self.size)
        return np.array([self.rows], float) if self.codes is None else self._scattered(1.0)


def narrow(codes: Array, size: int) -> Array:
    """Codes below `size` in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(max(size - 1, 0)), copy=False)


def starts_of(values: Array) -> Array:
    """Where each run of equal values starts."""
    return np.flatnonzero(_begins(values)[:-1])


def distinct(values: Array) -> Array:
    """In rising order. `np.unique` would first import `numpy.ma`, which is half of a small run."""
    ordered = np.sort(values)
    return ordered.take(starts_of(ordered))


def dense(keys: Array) -> Groups:
    """Number the distinct integers from 0, in rising order."""
    if len(keys) and (span := int(keys.max()) - int(low := keys.min())) <= 2 * len(keys):
        offsets = np.subtract(keys, low, dtype=np.intp, casting="unsafe")
        occurs = np.zeros(span + 1, bool)
        occurs[offsets] = True
        numbers = np.cumsum(occurs) - 1
        return Groups(
            int(numbers[-1]) + 1, len(keys), offsets if occurs.all() else numbers.take(offsets)
        )
    starts = starts_of(keys)  # equal keys often lie together, and then there is little to sort
    order, bounds = descending(keys.take(starts), Groups(1, len(starts)))
    codes = np.empty(len(starts), np.intp)
    codes[order] = np.arange(len(bounds) - 1)[::-1].repeat(np.diff(bounds))
    if len(starts) < len(keys):
        codes = codes.repeat(np.diff(starts, append=len(keys)))
    return Groups(len(bounds) - 1, len(keys), codes)


def one_row_of_each(groups: Groups) -> Array:
    """The position of one row of each group. Every group must have rows."""
    codes = groups.indices
    if 0 < groups.size <= 2:
        return np.array([codes.argmin(), codes.argmax()][: groups.size])
    rows = np.full(groups.size, -1)
    for some in (codes[: 128 * groups.size], codes):  # most often the first rows show every group
        rows[some] = np.arange(len(some))
        if rows.min(initial=0) >= 0:
            break
    return rows


def added(first: Any, second: Any) -> Any:
    """The sum of two arrays, or of two mappings of them by key. None stands for nothing."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, Mapping):
        return {key: added(first.get(key), second.get(key)) for key in {**first, **second}}
    return first + second


def by_group(groups: Groups) -> tuple[Array, list[tuple[int, slice]]]:
    """A stable order of the rows by group, and the stretch of it for each group that has rows."""
    codes = narrow(groups.indices, groups.size)
    if codes.itemsize <= 2:  # NumPy has a radix sort for these
        order = codes.argsort(kind="stable")
    else:
        order = descending(~codes, Groups(1, groups.rows))[0]
    ends = codes.searchsorted(np.arange(groups.size, dtype=codes.dtype), "right", order)
    filled = np.flatnonzero(np.diff(ends, prepend=0))
    stretches = starmap(slice, pairwise([0, *ends[filled].tolist()]))
    return order, list(zip(filled.tolist(), stretches, strict=True))


def partition(groups: Groups) -> Iterator[tuple[int, Array]]:
    """Each group that has rows, with their positions in rising order."""
    order, stretches = by_group(groups)
    return ((group, order[own]) for group, own in stretches)


def repeats(pieces: Sequence[Array]) -> Array:
    """Each value of the pieces as often as it occurs after its first time, in rising order."""
    values = np.concatenate(pieces)
    if len(values) > 4 * PART_ROWS:  # to split at the median is cheap, and gives two cores work
        values.partition(middle := len(values) // 2)
        list(in_threads(np.ndarray.sort, [values[:middle], values[middle:]]))
    else:
        values.sort()
    return np.asarray(values[1:][values[1:] == values[:-1]])


def descending(values: Array, groups: Groups) -> tuple[Array, Array]:
    """The order of the rows by group, then by falling value; and where each run of rows that are
    equal in both begins, followed by the number of rows.

    A sort is three times as fast as an argsort. So the group, the leading bits of the value and the
    position are packed in one integer. Only rows whose leading bits tie need a look at the values.
    """
    rows = len(values)
    if not rows:
        return np.zeros(0, np.intp), np.zeros(1, np.intp)
    bits = np.uint64(rows.bit_length())
    packed, is_exact = _packed(values, groups, int(bits))
    positions = np.arange(rows, dtype=np.uint64)
    packed |= positions
    packed.sort()
    order = np.bitwise_and(packed, ~(~np.uint64(0) << bits), out=positions).view(np.int64)
    packed >>= bits
    begins = _begins(packed)
    if not is_exact:
        _mend(values, order, begins)
    return order, np.flatnonzero(begins)


def descending_flags(
    values: Array, groups: Groups, flags: Array
) -> tuple[Groups, Array, Array | None]:
    """The groups and the flags in the order of `descending`, and its runs, or None if no rows tie.

    A flag takes one bit in place of the position, so there is nothing to look up afterwards.
    """
    packed, is_exact = _packed(values, groups, 1)
    if not is_exact:
        order, bounds = descending(values, groups)
        return groups.take(order), flags.take(order), bounds
    packed |= flags
    packed.sort()
    flags = (packed.astype(np.uint8) & 1).view(bool)
    packed >>= np.uint64(1)
    begins = _begins(packed)
    if groups.codes is not None:
        packed >>= np.uint64(63 - (groups.size - 1).bit_length())
        groups = Groups(groups.size, groups.rows, narrow(packed, groups.size))
    return groups, flags, None if begins.all() else np.flatnonzero(begins)


def _packed(values: Array, groups: Groups, spare_bits: int) -> tuple[Array, bool]:
    """Integers that rise with the group and then as the values fall, with their last bits clear;
    and whether the values went in whole.
    """
    group_bits = (groups.size - 1).bit_length()
    packed = _below_largest(values)
    used = int(np.bitwise_or.reduce(packed))
    if cut := max(used.bit_length() + group_bits + spare_bits - 64, 0):
        packed >>= np.uint64(cut)
    packed <<= np.uint64(spare_bits)
    if groups.codes is not None and group_bits:
        packed |= np.left_shift(groups.codes, 64 - group_bits, dtype=np.uint64, casting="unsafe")
    return packed, not used & ((1 << cut) - 1)


def _begins(keys: Array) -> Array:
    """Whether a run of equal keys begins at each row, and after the last."""
    begins = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=begins[1:-1])
    return begins


def _below_largest(values: Array) -> Array:
    """Integers that rise as the values fall, from 0."""
    if values.dtype.kind != "f":
        return np.asarray(values.max().astype(np.uint64) - values.astype(np.uint64, copy=False))
    bits: Array = values.view(np.int64)
    if bits.min() < 0:
        bits = (values + 0.0).view(np.int64)  # which makes -0.0 equal to 0.0
        bits ^= (bits >> 63) & np.int64((1 << 63) - 1)
    return np.asarray(bits.max() - bits).view(np.uint64)


def _mend(values: Array, order: Array, begins: Array) -> None:
    """Sort and split the runs whose values differ beyond the bits that were packed."""
    tied = np.flatnonzero(~(begins[:-1] & begins[1:]))
    exact, first = values.take(order.take(tied)), begins.take(tied)
    differs = (exact[1:] != exact[:-1]) & ~first[1:]
    if not differs.any():
        return
    run = first.cumsum()
    mixed = np.zeros(run[-1] + 1, bool)
    mixed[run[1:][differs]] = True
    tied, exact, run = (one[mixed.take(run)] for one in (tied, exact, run))
    mended = np.lexsort((-exact if exact.dtype.kind == "f" else ~exact, run))
    order[tied], exact = order[tied[mended]], exact[mended]
    begins[tied[1:]] |= exact[1:] != exact[:-1]
