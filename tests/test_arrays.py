"""The quick ways of ordering and grouping rows, against plain sorting."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelcheck.arrays import (
    Groups,
    dense,
    descending,
    descending_flags,
    distinct,
    one_row_of_each,
    partition,
    repeats,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
SCORES = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.integers(-9, 9).map(lambda steps: 0.5 + steps * 1e-16),
    st.integers(-9, 9).map(lambda steps: -3 + steps * 1e-15),
    st.sampled_from([0.0, -0.0, 5e-324, -5e-324, 1.7e308, -1.7e308]),
)
SIZES = st.sampled_from([1, 2, 3, 255, 256, 257, 65_536, 1_000_000])


def grouped(size, numbers):
    codes = np.array([size - 1 - number % size for number in numbers], np.min_scalar_type(size))
    return Groups(size, len(numbers), codes if size > 1 else None)


@seeded
@given(st.lists(st.tuples(SCORES, st.integers(0, 3))), SIZES)
def test_descending_orders_by_group_and_then_by_falling_value(rows, size):
    values = np.array([value for value, _ in rows], float)
    groups = grouped(size, [number for _, number in rows])
    order, bounds = descending(values, groups)
    assert order.tolist() == np.lexsort((-values, groups.indices)).tolist()
    ordered = list(zip(groups.indices[order], values[order], strict=True))
    starts = [n for n, row in enumerate(ordered) if n == 0 or row != ordered[n - 1]]
    assert bounds.tolist() == [*starts, len(rows)]


@seeded
@given(st.lists(st.tuples(SCORES, st.integers(0, 3), st.booleans()), min_size=1), SIZES)
def test_descending_flags_fall_in_the_same_runs(rows, size):
    values, numbers, flags = map(np.array, zip(*rows, strict=True))
    groups = grouped(size, numbers.tolist())
    order, bounds = descending(values, groups)
    sorted_groups, sorted_flags, runs = descending_flags(values, groups, flags)
    assert sorted_groups.indices.tolist() == groups.indices[order].tolist()
    assert list(range(len(rows) + 1) if runs is None else runs) == bounds.tolist()
    by_run = [np.add.reduceat(one, bounds[:-1], dtype=int) for one in (sorted_flags, flags[order])]
    assert by_run[0].tolist() == by_run[1].tolist()


def test_descending_mends_many_crowded_values_beside_huge_ones():
    random = np.random.default_rng(0)
    values = np.append(0.5 + random.integers(0, 50, 70_000) * 1e-16, [1e308, -1e308])
    groups = grouped(300, random.integers(0, 300, len(values)))
    assert (descending(values, groups)[0] == np.lexsort((-values, groups.indices))).all()


@seeded
@given(st.lists(st.integers(0, 300)), SIZES)
def test_partition_gives_the_positions_of_each_group(numbers, size):
    groups = grouped(size, numbers)
    codes = groups.indices
    expected = [(code, np.flatnonzero(codes == code).tolist()) for code in np.unique(codes)]
    assert [(code, rows.tolist()) for code, rows in partition(groups)] == expected


@seeded
@given(st.data(), st.sampled_from([np.int8, np.uint8, np.int16, np.int64, np.uint64]))
def test_dense_numbers_the_distinct_keys_in_order(data, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ranges = [(low, high), (low, low + 5), (high - 5, high)]
    keys = data.draw(st.lists(st.integers(*data.draw(st.sampled_from(ranges)))))
    keys = np.array(keys * data.draw(st.sampled_from([1, 130])), dtype)
    distinct, codes = np.unique(keys, return_inverse=True)
    groups = dense(keys)
    assert (groups.size, groups.indices.tolist()) == (len(distinct), codes.tolist())


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 3000)), min_size=1, max_size=6))
def test_sums_over_long_runs_of_one_group(runs):
    codes = np.repeat(*np.array(runs).T).astype(np.uint8)
    groups, values = Groups(5, len(codes), codes), np.arange(len(codes)) % 7
    for one in (None, values, values > 2):
        assert groups.sum(one).tolist() == np.bincount(codes, one, 5).tolist()
    assert groups.largest(values).tolist() == [
        max(values[codes == n], default=-np.inf) for n in range(5)
    ]


@pytest.mark.parametrize("rows", [0, 1, 50, 1_100_001])
def test_repeats_are_found_on_both_sides_of_the_median_and_across_it(rows):
    values = np.random.default_rng(0).integers(0, rows // 4 + 1, rows).astype(np.uint64)
    found, counts = np.unique(values, return_counts=True)
    assert np.array_equal(repeats(np.array_split(values, 3)), found.repeat(counts - 1))
    assert np.array_equal(distinct(values), found)


def test_a_group_that_shows_only_in_the_last_row_has_a_row():
    codes = np.array([0, 1] * 1000 + [2])
    assert codes[one_row_of_each(Groups(3, len(codes), codes))].tolist() == [0, 1, 2]
