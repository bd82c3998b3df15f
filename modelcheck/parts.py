"""A table in parts: all that the rest of the code knows about where the work runs.

Every computation is a function of one part, whose results merge. So one piece of code serves a
frame in memory, a file that is streamed, and Spark.
"""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K", bound=Hashable)
T_co = TypeVar("T_co", covariant=True)

PART_ROWS = 1 << 18  # a column of one part fits the processor's cache
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Parts(Protocol[T_co]):
    """Items that can be visited any number of times. Their order means nothing."""

    @property
    def local(self) -> bool:
        """Whether the items live in this process, so that rows may be gathered here."""

    def expand(self, each: Callable[[T_co], Iterable[U]]) -> "Parts[U]":
        """What `each` yields for every item. Nothing runs yet, and every visit runs it again."""

    def plus(self, other: "Parts[U]") -> "Parts[T_co | U]":
        """The items of both."""

    def keep(self) -> "Parts[T_co]":
        """The same items, computed once if there is room for them."""

    def regroup(self, split: Callable[[T_co], Iterable[tuple[K, U]]]) -> "Parts[tuple[K, list[U]]]":
        """One item for each key, which holds all the pieces that `split` gave that key."""

    def total(
        self, each: Callable[[T_co], Iterable[tuple[K, U]]], merge: Callable[[U, U], U]
    ) -> dict[K, U]:
        """Visit every item, and merge the values that `each` yields under one key."""


def _alone(item: T) -> Iterable[T]:
    return (item,)


@dataclass(frozen=True)
class Local(Parts[T_co]):
    """Parts that are worked on by this process's threads. NumPy and polars release the GIL."""

    read: Callable[[], Iterable[Any]]
    pipeline: Callable[[Any], Iterable[T_co]] = _alone
    fits: bool = True  # false for a table that is too large to keep, and is read on every visit

    @property
    def local(self) -> bool:
        return True

    @staticmethod
    def of(items: Iterable[U]) -> "Local[U]":
        held = list(items)
        return Local(lambda: held)

    def expand(self, each: Callable[[T_co], Iterable[U]]) -> "Local[U]":
        return Local(self.read, lambda raw: _flat(each, self.pipeline(raw)), self.fits)

    def plus(self, other: Parts[U]) -> Parts[T_co | U]:
        if not isinstance(other, Local):
            return other.plus(self)
        both: list[Local[Any]] = [self, other]
        return Local(
            lambda: ((side.pipeline, raw) for side in both for raw in side.read()),
            lambda pair: pair[0](pair[1]),
            self.fits and other.fits,
        )

    def keep(self) -> "Local[T_co]":
        return Local.of(self) if self.fits else self

    def regroup(self, split: Callable[[T_co], Iterable[tuple[K, U]]]) -> "Local[tuple[K, list[U]]]":
        groups: dict[K, list[U]] = {}
        for key, piece in self.expand(split):
            groups.setdefault(key, []).append(piece)
        return Local.of(groups.items())

    def total(
        self, each: Callable[[T_co], Iterable[tuple[K, U]]], merge: Callable[[U, U], U]
    ) -> dict[K, U]:
        totals: dict[K, U] = {}
        for key, value in self.expand(each):
            totals[key] = merge(totals[key], value) if key in totals else value
        return totals

    def __iter__(self) -> Iterator[T_co]:
        return chain.from_iterable(in_threads(lambda raw: list(self.pipeline(raw)), self.read()))


def _flat(each: Callable[[T], Iterable[U]], items: Iterable[T]) -> Iterable[U]:
    return chain.from_iterable(map(each, items))


def reuse_freed_memory() -> None:
    """Have the C library keep one part's freed arrays for the next, which saves a third of a run.

    glibc hands large blocks back to the system, and pays for each page of the next ones, until the
    program has freed a still larger block. This block is never touched, so it costs nothing.
    """
    bytes(30_000_000)


def in_threads(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, in order, with only a few items in flight, so that a stream stays a stream."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        running: deque[Future[U]] = deque(pool.submit(work, item) for item in first)
        first.clear()
        for item in rest:
            running.append(pool.submit(work, item))
            if len(running) > 2 * THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
