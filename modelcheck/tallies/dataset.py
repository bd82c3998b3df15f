"""The batches of one table, and the three ways to go through them: visit, regroup and gather."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any, TypeVar

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.errors import ModelcheckError
from modelcheck.parts import PART_ROWS, Local
from modelcheck.rows import Batch, Batches, Input, RowCounts, Subset

K = TypeVar("K", bound=Hashable)
Job = tuple[Subset, Callable[[Batch], Any]]  # the results for all of a subset's batches add up

MOST_BUCKETS = 1024
MOST_GATHERED = 20_000_000  # rows that may leave Spark for this process


@dataclass(frozen=True)
class Dataset:
    """Batches go by their subsets' numbers, since those cost nothing to send to Spark."""

    cut: Callable[[Mapping[int, Subset]], Batches]
    numbers: Mapping[Subset, int]
    blocks: int = 1  # as in each batch
    counts: Mapping[Subset, RowCounts] = field(default_factory=dict)  # once they are known
    moved: Mapping[Subset, Batches] = field(default_factory=dict)  # in place of those as cut

    @property
    def is_local(self) -> bool:
        return self.cut({}).local

    def batches(self, subsets: Iterable[Subset]) -> Batches:
        """Those of some subsets, with whole queries or clusters if they were brought together."""
        chosen = {self.numbers[subset]: subset for subset in subsets}
        plain = {number: subset for number, subset in chosen.items() if subset not in self.moved}
        moved = {id(self.moved[s]): self.moved[s] for s in chosen.values() if s in self.moved}
        wanted = chosen.keys() - plain.keys()
        sources = [only(batches, wanted) for batches in moved.values()]
        first, *others = [self.cut(plain), *sources] if plain or not sources else sources
        for other in others:
            first = first.plus(other)
        return first

    def visit(self, jobs: Mapping[K, Job]) -> dict[K, Any]:
        """One pass, in which each job sees each batch of its subset."""
        work: dict[int, list[tuple[int, Callable[[Batch], Any]]]] = {}
        for position, (subset, each) in enumerate(jobs.values()):
            work.setdefault(self.numbers[subset], []).append((position, each))

        def look(item: tuple[int, Batch]) -> Iterator[tuple[int, Any]]:
            batch = replace(item[1])  # what the jobs derive must not stay with a batch that is kept
            return ((position, each(batch)) for position, each in work[item[0]])

        subsets = (subset for subset, _ in jobs.values())
        found = self.batches(subsets).total(look, add) if jobs else {}
        return {key: found[position] for position, key in enumerate(jobs)}

    def gather(self, subsets: Collection[Subset], purpose: str) -> dict[Subset, Batch]:
        """All the rows of some subsets, in this process."""
        rows = max((self.counts[subset].rows.sum() for subset in subsets), default=0)
        if rows > MOST_GATHERED and not self.is_local:
            raise ModelcheckError(
                f"{purpose} needs its {rows:,.0f} rows in one process, and at most "
                f"{MOST_GATHERED:,} are collected from Spark. Narrow the rule with `where`."
            )
        jobs: dict[Subset, Job] = {subset: (subset, lambda batch: [batch]) for subset in subsets}
        found = replace(self, moved={}).visit(jobs)
        return {subset: Batch.joined(batches) for subset, batches in found.items()}

    def regrouped(
        self,
        keys: Mapping[Subset, Input],
        then: Callable[[int, Batch], Batch] = lambda number, batch: batch,
    ) -> "Dataset":
        """With the rows of each subset moved, so that those that share its key meet in one batch.

        Each such batch is passed through `then`, with its subset's number.
        """
        if not keys:
            return self
        how = {
            self.numbers[subset]: (key, self.buckets(subset, PART_ROWS))
            for subset, key in keys.items()
        }

        def split(item: tuple[int, Batch]) -> Iterator[tuple[tuple[int, int], Batch]]:
            number, batch = item
            key, buckets = how[number]
            if buckets == 1 or not len(batch):
                yield (number, 0), batch
                return
            for bucket, piece in batch.split(bucket_of(batch.columns[key], buckets)):
                yield (number, bucket), piece

        def joined(group: tuple[tuple[int, int], list[Batch]]) -> list[tuple[int, Batch]]:
            (number, _), pieces = group
            return [(number, then(number, Batch.joined(pieces)))]

        batches: Batches = self.batches(keys).regroup(split).expand(joined).keep()
        return replace(self, moved={**self.moved, **dict.fromkeys(keys, batches)})

    def buckets(self, subset: Subset, rows: int) -> int:
        """How many buckets of about so many rows the subset fills."""
        return min(int(self.counts[subset].rows.sum()) // rows + 1, MOST_BUCKETS)

    @staticmethod
    def of(subset: Subset, batch: Batch) -> "Dataset":
        """Rows that are at hand, sliced in any way."""
        return Dataset(lambda _: Local.of([(0, batch)]), {subset: 0}, batch.blocks)


def bucket_of(fingerprints: Array, buckets: int) -> Groups:
    """Buckets of about equal size, by the leading bits."""
    leading = fingerprints >> np.uint64(32)
    return Groups(buckets, len(leading), leading * np.uint64(buckets) >> np.uint64(32))


def only(batches: Batches, numbers: Collection[int]) -> Batches:
    return batches.expand(lambda item: [item] if item[0] in numbers else [])
