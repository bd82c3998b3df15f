"""Joined tables that each hold the target must agree on it."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product

import polars as pl

from modelcheck.tables.cells.numbers import read_numbers
from modelcheck.tables.cells.text import as_text, filled
from modelcheck.tables.suppliers import Plan, SideFault
from modelcheck.tables.table import Need, Side
from modelcheck.tables.typed import Decisions, has_column


def targets_to_compare(
    decisions: Mapping[Side, Decisions], plan: Plan
) -> Iterator[tuple[Side, Side, Need]]:
    """For each column of the target, the first way of reading it that suits both of two tables."""
    names = dict.fromkeys(need.name for need in plan.truths)
    for (first, second), name in product(combinations(decisions, 2), names):
        met = {
            side: [
                need
                for need in plan.truths
                if need.name == name
                if (reading := decisions[side].readings.get(need)) and has_column(need, reading)
            ]
            for side in (first, second)
        }
        source, copy = (second, first) if second == "targets" else (first, second)
        unread = [fault for need in met[source] if (fault := decisions[copy].faults.get(need))]
        if shared := [need for need in met[first] if need in met[second]]:
            yield first, second, shared[0]
        elif unread:  # A copy that cannot be read cannot be shown to agree.
            raise SideFault(second, unread[0])


def first_disagreement(left: pl.Series, right: pl.Series) -> tuple[int, str, str] | None:
    """The first row in which both columns have a value and not the same one, with the two."""
    rows = pl.int_range(len(left), eager=True)
    if left.dtype == right.dtype:
        rows = (left != right).arg_true()
    if not len(rows):
        return None
    left, right = _spelt(left.gather(rows)), _spelt(right.gather(rows))
    if not (left != right).any() or not len(found := _differ(left, right).arg_true()):
        return None
    return rows[found[0]], left[found[0]], right[found[0]]


def _spelt(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Array):
        return values.cast(pl.List(pl.Float32)).cast(pl.List(pl.String)).list.join(", ")
    if isinstance(values.dtype, pl.List):
        return "[" + values.list.unique().list.sort().list.join(", ") + "]"
    return as_text(values)


def _differ(left: pl.Series, right: pl.Series) -> pl.Series:
    """As labels or as numbers, not as spellings. A fraction may have been stored as Float32."""
    a, b = read_numbers(left, "."), read_numbers(right, ".")
    close = (a == b) | ((a % 1 != 0) & ((a - b).abs() <= 1e-6 * a.abs()))
    spelt = filled(left).str.to_lowercase() != filled(right).str.to_lowercase()
    return spelt & ~close.fill_null(False)
