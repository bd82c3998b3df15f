"""Moving rows, so that those of one query, value or cluster meet in one batch."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from modelcheck.arrays import Groups
from modelcheck.measure.batch import Batch, Batches, Input, Sample
from modelcheck.measure.census import Census
from modelcheck.measure.queries import by_query
from modelcheck.measure.study import Study
from modelcheck.parts import PART_ROWS, Local

MOST_BUCKETS = 1024


def arranged(
    cut: Callable[[Mapping[int, Sample]], Batches],
    samples: Mapping[int, Sample],
    censuses: Mapping[int, Census],
    studies: Sequence[Study],
) -> Batches:
    """The batches of the samples that need it. Those of a ranking then hold queries, not items."""
    keys = {n: key for n, one in samples.items() if (key := one.together or one.cluster)}
    if not keys:
        return Local.of([])
    buckets = {n: min(int(censuses[n].rows.sum()) // PART_ROWS + 1, MOST_BUCKETS) for n in keys}

    def as_queries(item: tuple[int, Batch]) -> list[tuple[int, Batch]]:
        number, batch = item
        own = [one for one in studies if one.sample == number and "query" in one.tally.roles]
        return [(number, by_query(samples[number], batch, own)) if own else item]

    once = _regrouped(cut({n: samples[n] for n in keys}), keys, buckets).expand(as_queries).keep()
    again = {n: one.cluster for n, one in samples.items() if one.together and one.cluster}
    if not again:
        return once
    return _regrouped(only(once, again), again, buckets).plus(only(once, keys.keys() - again))


def only(batches: Batches, numbers: Collection[int]) -> Batches:
    wanted = set(numbers)
    return batches.expand(lambda item: [item] if item[0] in wanted else [])


def _regrouped(batches: Batches, keys: Mapping[int, Input], buckets: Mapping[int, int]) -> Batches:
    def split(item: tuple[int, Batch]) -> Iterator[tuple[tuple[int, int], Batch]]:
        number, batch = item
        if buckets[number] == 1 or not len(batch):
            yield (number, 0), batch
            return
        leading = batch.columns[keys[number]] >> np.uint64(32)
        bucket = leading * np.uint64(buckets[number]) >> np.uint64(32)
        for which, piece in batch.split(Groups(buckets[number], len(batch), bucket)):
            yield (number, which), piece

    return batches.regroup(split).expand(lambda group: [(group[0][0], Batch.joined(group[1]))])
