"""`Parts` on Spark: the executors run the very functions that threads run on one machine."""

import re
import weakref
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from threading import Thread
from typing import Any, TypeVar

from py4j.protocol import Py4JError
from pyspark import RDD, SparkContext, StorageLevel

from modelcheck.parts import Local, Parts
from modelcheck.tables.sources.spark.errors import plain_errors
from modelcheck.tables.sources.spark.tasks import (
    Record,
    Task,
    packed,
    shipped,
    unpacked,
    unpacked_groups,
)

T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")
K = TypeVar("K", bound=Hashable)

FAN_IN = 64  # the most partial totals that one process merges, be it the driver


@dataclass(frozen=True)
class OnSpark(Parts[T_co]):
    """No function that goes to the executors may refer to one of these, only to its `pipeline`."""

    context: SparkContext
    run: Callable[[Task], RDD[Record]]  # gives each partition to a task
    pipeline: Callable[[Iterable[Any]], Iterable[T_co]]  # from a partition to its items
    secrets: tuple[str, ...] = ()  # the sources' fields, to keep out of Spark's messages
    kept: bool = False
    leases: tuple["_Lease", ...] = ()  # on all the stored data that this is computed from

    @property
    def local(self) -> bool:
        return False

    def expand(self, each: Callable[[T_co], Iterable[U]]) -> "OnSpark[U]":
        pipeline = self.pipeline
        return self._then(lambda inputs: chain.from_iterable(map(each, pipeline(inputs))))

    def plus(self, other: Parts[U]) -> "OnSpark[T_co | U]":
        if isinstance(other, OnSpark):
            theirs, secrets, leases = other._records(), other.secrets, other.leases
        else:
            assert isinstance(other, Local)
            records = [packed(None, item) for item in other]
            theirs, secrets, leases = self.context.parallelize(records, len(records) or 1), (), ()
        both = self._from(self._records().union(theirs), unpacked)
        return replace(both, secrets=self.secrets + secrets, leases=self.leases + leases)

    def keep(self) -> "OnSpark[T_co]":
        if self.kept:  # the few steps from a stored copy cost less than a second copy
            return self
        # On disk, it crowds nothing out of the user's cache. And since a query need not give the
        # same rows twice, it is never computed again: a replica stands in for a lost executor's.
        alone = re.fullmatch(r"local(\[.*\])?", str(self.context.master))
        stored = self._records().persist(
            StorageLevel.DISK_ONLY if alone else StorageLevel.DISK_ONLY_2
        )
        stored.localCheckpoint()
        leases = (*self.leases, _Lease(stored))
        return replace(self._from(stored, unpacked), kept=True, leases=leases)

    def regroup(
        self, split: Callable[[T_co], Iterable[tuple[K, U]]]
    ) -> "OnSpark[tuple[K, list[U]]]":
        """Spark holds on to a shuffle's files, so `split` runs once, however many visits follow."""
        pairs = self.expand(split).pipeline
        pieces = self.run(shipped(lambda inputs: (packed(*pair) for pair in pairs(inputs))))
        partitions = max(pieces.getNumPartitions(), self.context.defaultParallelism)
        return self._from(pieces.groupByKey(partitions), unpacked_groups)

    def total(
        self, each: Callable[[T_co], Iterable[tuple[K, U]]], merge: Callable[[U, U], U]
    ) -> dict[K, U]:
        pairs = self.expand(each).pipeline

        def merged(records: Iterable[Record]) -> dict[K, U]:
            return _merged(merge, chain.from_iterable(one.items() for one in unpacked(records)))

        with plain_errors("The table on Spark", *self.secrets):
            totals = self.run(shipped(lambda inputs: [packed(None, _merged(merge, pairs(inputs)))]))
            while (partitions := totals.getNumPartitions()) > FAN_IN:
                totals = totals.repartition(-(-partitions // FAN_IN)).mapPartitions(
                    shipped(lambda records: [packed(None, merged(records))])
                )
            return merged(totals.collect())

    def _then(self, pipeline: Callable[[Iterable[Any]], Iterable[U]]) -> "OnSpark[U]":
        return OnSpark(self.context, self.run, pipeline, self.secrets, self.kept, self.leases)

    def _from(
        self, rdd: RDD[Any], read: Callable[[Iterable[Any]], Iterable[Any]]
    ) -> "OnSpark[Any]":
        return replace(self._then(read), run=rdd.mapPartitions, kept=False)

    def _records(self) -> RDD[Record]:
        pipeline = self.pipeline
        return self.run(shipped(lambda inputs: map(partial(packed, None), pipeline(inputs))))


def _merged(merge: Callable[[U, U], U], pairs: Iterable[tuple[K, U]]) -> dict[K, U]:
    totals: dict[K, U] = {}
    for key, value in pairs:
        totals[key] = merge(totals[key], value) if key in totals else value
    return totals


class _Lease:
    """Stored data is released when the last parts that need it are gone."""

    def __init__(self, stored: RDD[Record]) -> None:
        context: Any = stored.context
        java, number = context._jsc.sc(), stored.id()

        def release() -> None:
            with suppress(Py4JError, OSError):  # the session has ended, and its data with it
                java.unpersistRDD(number, False)  # `unpersist` would log a warning

        # Python may collect this in the middle of another call to Java, so it takes a thread.
        weakref.finalize(self, Thread(target=release, daemon=True).start).atexit = False
