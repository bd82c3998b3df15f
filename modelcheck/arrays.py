"""Array types, and the ways of grouping and ordering rows that every tally shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelcheck.lazy import lazy

Array = NDArray[Any]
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
        if self.codes is not None:
            return np.bincount(self._wide, values, self.size).astype(float, copy=False)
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
        np.maximum.at(largest, self._wide, values)
        return largest

    def each(self, by_group: Array) -> Any:
        """Each row's own entry of an array with one entry per group."""
        return by_group[0] if self.codes is None else by_group.take(self._wide, axis=0)

    def within(self, inner: Array, width: int) -> "Groups":
        """These groups, each split in `width` by an inner code."""
        codes = inner if self.codes is None else self._wide * width + inner
        return Groups(self.size * width, self.rows, codes)

    def take(self, rows: Array) -> "Groups":
        return Groups(self.size, len(rows), None if self.codes is None else self.codes.take(rows))

    @property
    def indices(self) -> Array:
        return np.zeros(self.rows, np.uint8) if self.codes is None else self.codes

    @lazy
    def _wide(self) -> Array:
        """NumPy would make this copy for every sum."""
        return self.indices.astype(np.intp, copy=False)

    @lazy
    def _counts(self) -> Array:
        counts = [self.rows] if self.codes is None else np.bincount(self._wide, None, self.size)
        return np.array(counts, float)


def narrow(codes: Array, size: int) -> Array:
    """Codes below `size` in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(max(size - 1, 0)), copy=False)


def starts_of(*columns: Array | None) -> Array:
    """Where each run of equal rows starts."""
    first, *others = (column for column in columns if column is not None)
    new = np.ones(len(first), bool)
    np.not_equal(first[1:], first[:-1], out=new[1:])
    for column in others:
        new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(new)


def dense(keys: Array) -> Groups:
    """Number the distinct integers from 0, in rising order."""
    if len(keys) and int(keys.max()) - int(low := keys.min()) <= 2 * len(keys):
        offsets = (keys - low).astype(np.intp, copy=False)
        numbers = np.cumsum(np.bincount(offsets) > 0) - 1
        return Groups(int(numbers[-1]) + 1, len(keys), numbers.take(offsets))
    starts = starts_of(keys)  # equal keys often lie together, and then there is little to sort
    distinct, codes = np.unique(keys.take(starts), return_inverse=True)
    return Groups(len(distinct), len(keys), np.repeat(codes, np.diff(starts, append=len(keys))))


def partition(groups: Groups) -> Iterator[tuple[int, Array]]:
    """Each group that has rows, with their positions in rising order."""
    bits = groups.rows.bit_length()
    kind: Any = np.uint32 if bits + groups.size.bit_length() <= 32 else np.uint64
    packed = groups.indices.astype(kind) << kind(bits) | np.arange(groups.rows, dtype=kind)
    packed.sort()
    cuts = packed.searchsorted(np.arange(groups.size + 1, dtype=kind) << kind(bits))
    positions = (packed & kind((1 << bits) - 1)).astype(np.intp)
    for group in np.flatnonzero(np.diff(cuts)):
        yield int(group), positions[cuts[group] : cuts[group + 1]]


def descending(values: Array, groups: Groups) -> tuple[Array, Array]:
    """The order of the rows by group, then by falling value, and the values in that order.

    A sort is three times as fast as an argsort. So the group, the leading bits of the value and the
    position are packed in one integer, and the few rows that this leaves out of order are mended.
    """
    if not len(values):
        return np.zeros(0, np.intp), values
    position_bits, group_bits = len(values).bit_length(), (groups.size - 1).bit_length()
    packed = _rising_integers(values)
    np.subtract(packed.max(), packed, out=packed)
    packed = packed.view(np.uint64)
    spare = 64 - position_bits - group_bits
    packed >>= np.uint64(max(int(packed.max()).bit_length() - spare, 0))
    packed <<= np.uint64(position_bits)
    packed |= np.arange(len(values), dtype=np.uint64)
    if groups.codes is not None and group_bits:
        packed |= groups.codes.astype(np.uint64) << np.uint64(64 - group_bits)
    packed.sort()
    position_mask = np.uint64((1 << position_bits) - 1)
    order = (packed & position_mask).view(np.int64)
    ordered = values.take(order)

    rises = np.flatnonzero(ordered[1:] > ordered[:-1])
    leads = packed[rises] & ~position_mask
    leads = np.unique(leads[leads == packed[rises + 1] & ~position_mask])
    if len(leads):
        first = packed.searchsorted(leads)
        lengths = packed.searchsorted(leads | position_mask, "right") - first
        rows = np.repeat(first - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
        mended = rows[np.lexsort((-ordered[rows], np.repeat(first, lengths)))]
        order[rows], ordered[rows] = order[mended], ordered[mended]
    return order, ordered


def _rising_integers(values: Array) -> Array:
    bits: Array = (values + 0.0).view(np.int64)  # adding zero copies, and makes -0.0 equal to 0.0
    if bits.min() < 0:
        bits ^= (bits >> 63) & np.int64((1 << 63) - 1)
    return bits
