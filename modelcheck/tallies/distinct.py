"""The number of different values in a column, or in several together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import add
from typing import Any

import numpy as np

from modelcheck.arrays import Array, Groups, dense, descending, partition, repeats
from modelcheck.parts import PART_ROWS
from modelcheck.rows import Batch
from modelcheck.rows.batch import concatenated
from modelcheck.tallies.base import Aggregation, Finished, Influence, Tally, Totals, Traits
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.dataset import Dataset, bucket_of
from modelcheck.tallies.terms import ABSENT

BUCKET_ROWS = 64 * PART_ROWS  # fingerprints that are sorted at a time
Piece = tuple[Groups, Array]  # some fingerprints, and the slice of each


@dataclass(frozen=True)
class Distinct(Tally):
    """`distinct`, the number of values of the input `column`, and `weight`, the number of rows.

    If the metric has an input `present` too, the rows that have no value are passed over.
    """

    def declare(self) -> Traits:
        return Traits()

    def add_up(self, rows: Rows) -> Totals:
        return Totals({"weight": _piece(rows)[0].sum()})

    @classmethod
    def finish(
        cls, found: Mapping[Aggregation, Any], dataset: Dataset, requests: Sequence[Influence]
    ) -> Finished:
        """Equal values are brought together in one bucket, and each bucket is sorted alone."""
        work: dict[int, list[Any]] = {}
        for position, (_, binding) in enumerate(found):
            buckets = dataset.buckets(binding.subset, BUCKET_ROWS)
            work.setdefault(dataset.numbers[binding.subset], []).append(
                (position, binding, buckets)
            )

        def split(item: tuple[int, Batch]) -> Iterator[tuple[tuple[int, int], Piece]]:
            for position, binding, buckets in work[item[0]]:
                groups, values = _piece(Rows(binding, item[1]))
                if buckets == 1 or not len(values):
                    yield (position, 0), (groups, values)
                    continue
                for bucket, rows in partition(bucket_of(values, buckets)):
                    yield (position, bucket), (groups.take(rows), values.take(rows))

        dealt = dataset.batches(binding.subset for _, binding in found).regroup(split)
        counts = dealt.total(lambda bucket: [(bucket[0][0], _distinct(bucket[1]))], add)
        return Finished(
            {key: found[key] + Totals({"distinct": counts[n]}) for n, key in enumerate(found)}
        )

    def blame(self, rows: Rows) -> Array:
        alike, present = dense(rows("column")), rows("present")
        return np.asarray((1 - 1 / alike.each(alike.sum())) * (present is ABSENT or present))


def _piece(rows: Rows) -> Piece:
    if (present := rows("present")) is ABSENT or present.all():
        return rows.groups, rows("column")
    return rows.groups.take(np.flatnonzero(present)), rows("column")[present]


def _distinct(pieces: Sequence[Piece]) -> Array:
    fingerprints = [values for _, values in pieces]
    codes = concatenated([groups.codes for groups, _ in pieces])
    if codes is None:
        return np.array([sum(map(len, fingerprints)) - len(repeats(fingerprints))], float)
    values = np.concatenate(fingerprints)
    groups = Groups(pieces[0][0].size, len(values), codes)
    order, runs = descending(values, groups)
    return groups.take(order.take(runs[:-1])).sum()
