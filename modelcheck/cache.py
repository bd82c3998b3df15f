"""What the rule files of one run share: the tables, and what has been computed from each."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

MOST_TABLES = 32
MOST_CACHED_CELLS = 100_000_000


@dataclass(frozen=True)
class Cache:
    """A key must hold everything that its computation depends on, apart from the table."""

    _tables: OrderedDict[Hashable, tuple[Any, int]] = field(default_factory=OrderedDict)
    _computed: WeakKeyDictionary[Any, dict[Any, Any]] = field(default_factory=WeakKeyDictionary)

    def table(self, key: Hashable | None, read: Callable[[], T], cells: Callable[[T], int]) -> T:
        """The table that `read` gives. With no key, it cannot be recognised, and is not kept."""
        if key is None:
            return read()
        if key not in self._tables:
            self._tables[key] = (fresh := read()), cells(fresh)
        self._tables.move_to_end(key)
        table: T = self._tables[key][0]
        while len(self._tables) > MOST_TABLES or (
            len(self._tables) > 1
            and sum(size for _, size in self._tables.values()) > MOST_CACHED_CELLS
        ):
            self._tables.popitem(last=False)
        return table

    def many(
        self, table: object, keys: Iterable[K], compute: Callable[[list[K]], Mapping[K, T]]
    ) -> dict[K, T]:
        """What is known of a table under each key. One call computes all that are new."""
        known, wanted = self._computed.setdefault(table, {}), list(dict.fromkeys(keys))
        if new := [key for key in wanted if key not in known]:
            known.update(compute(new))
        return {key: known[key] for key in wanted}

    def one(self, table: object, key: Hashable, compute: Callable[[], T]) -> T:
        """What is known of a table under one key."""
        return self.many(table, [key], lambda _: {key: compute()})[key]
