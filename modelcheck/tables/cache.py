"""Within one run, a file that many rule files name is read once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from modelcheck.tables.locations import input_files
from modelcheck.tables.source import Source
from modelcheck.tables.table import Table

MOST_TABLES = 32
MOST_CELLS = 100_000_000

_tables: ContextVar[OrderedDict[Hashable, Table] | None] = ContextVar("tables", default=None)


@contextmanager
def reading_once() -> Iterator[None]:
    """While this is open, tables from local files that have not changed are not read again."""
    outer = _tables.get()
    _tables.set(OrderedDict() if outer is None else outer)
    try:
        yield
    finally:
        _tables.set(outer)


def remembered(sources: Iterable[Source], asked: Hashable, read: Callable[[], Table]) -> Table:
    tables = _tables.get()
    versions = [] if tables is None else [_version(source) for source in sources]
    if tables is None or not all(versions):
        return read()
    key = (asked, *versions)
    table = tables.pop(key, None) or read()
    tables[key] = table
    while len(tables) > MOST_TABLES or (len(tables) > 1 and _cells(tables.values()) > MOST_CELLS):
        tables.popitem(last=False)
    return table


def _version(source: Source) -> Hashable:
    """What tells this source's content from any other, or None if nothing does."""
    files = [(file.resolve(), file.stat()) for file in input_files(source) if file.is_file()]
    options = (
        source.path,
        source.reader,
        source.separator,
        source.decimal,
        source.encoding,
        source.sheet,
    )
    stamps = tuple((path, stat.st_size, stat.st_mtime_ns) for path, stat in files)
    return (options, stamps) if files and source.engine is None else None


def _cells(tables: Iterable[Table]) -> int:
    return sum(table.origins[0].rows * len(table.kinds) for table in tables)
