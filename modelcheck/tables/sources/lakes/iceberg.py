"""Iceberg tables, through pyiceberg, from their folder and without a catalogue."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from functools import reduce
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.expressions import (
    AlwaysTrue,
    And,
    GreaterThanOrEqual,
    IsNull,
    LessThan,
    Or,
    Reference,
)
from pyiceberg.io.pyarrow import ArrowScan, PyArrowFile, PyArrowFileIO
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import Table

from modelcheck.errors import ModelcheckError, some
from modelcheck.parts import in_threads
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.cloud import connect, is_cloud
from modelcheck.tables.sources.lakes import NUMBERED_METADATA, is_iceberg_file
from modelcheck.tables.sources.lakes.batches import table_of
from modelcheck.tables.sources.narrowing import TimeKind, ranges
from modelcheck.tables.sources.store import Store

_TIMES: dict[str, TimeKind] = {"timestamptz": "instant", "timestamp": "local", "date": "day"}


class _Files(PyArrowFileIO):
    """The table's files, through the store's credentials and never those in its own properties."""

    def __init__(self, store: Store, folder: PurePath) -> None:
        super().__init__()
        self._filesystem = store.filesystem()
        self._folder = folder.absolute() if isinstance(folder, Path) else folder
        self.written_at = ""  # The table's paths are absolute, and it may have been copied since.

    def inside(self, path: str) -> PyArrowFile:
        """The file at this path within the table's folder."""
        return PyArrowFile(path, f"{self._folder}/{path}", self._filesystem)

    def new_input(self, location: str) -> PyArrowFile:
        if location.startswith(start := self.written_at.rstrip("/") + "/"):
            return self.inside(location.removeprefix(start))
        if is_cloud(location):
            filesystem, path = connect(location)
            return PyArrowFile(location, path, filesystem)
        return super().new_input(location)


def open_table(store: Store, version: int | None, name: str, secrets: Sequence[str]) -> Raw:
    """The store's path is the table's folder, or one of the files in its `metadata`."""
    if is_iceberg_file(store.path):
        files = _Files(store, store.path.parent.parent)
        location = f"{store.path.parent.name}/{store.path.name}"
    else:
        files = _Files(store, store.path)
        location = _newest(files, store.names(store.path / "metadata"), name)
    metadata = FromInputFile.table_metadata(files.inside(location))
    files.written_at = metadata.location
    table = Table(("modelcheck",), metadata, location, files, NoopCatalog("modelcheck"))
    snapshot = table.current_snapshot() if version is None else table.snapshot_by_id(version)
    if snapshot is None:
        if version is None:
            raise ModelcheckError(f"{name}: the table has no rows.")
        known = some(earlier.snapshot_id for earlier in reversed(metadata.snapshots))
        raise ModelcheckError(f"{name}: no snapshot has the id {version}. The newest are {known}.")
    schema = table.scan(snapshot_id=version).projection()

    def batches(columns: Sequence[str], selection: Selection) -> Iterable[Any]:
        # pyiceberg looks a filter's column up in today's schema, whichever snapshot is read.
        filters = _filters(schema, selection) if schema == table.schema() else [AlwaysTrue()]
        planned = (table.scan(filter, snapshot_id=version).plan_files() for filter in filters)
        tasks = {task.file.file_path: task for task in chain.from_iterable(planned)}.values()
        scan = ArrowScan(metadata, files, schema.select(*columns), AlwaysTrue())
        # Given all the files at once, pyiceberg would hold all their rows at once.
        read = in_threads(lambda task: list(scan.to_record_batches([task])), tasks)
        return chain.from_iterable(read)

    def count() -> int:
        return table.scan(snapshot_id=version).count() if stated is None or has_deletes else stated

    def total(key: str) -> int | None:
        value = snapshot.summary[f"total-{key}"] if snapshot.summary else None
        return None if value is None else int(value)

    stated, has_deletes = total("records"), total("delete-files") != 0
    about_rows = count() if stated is None else stated
    header = [column.name for column in schema.columns]
    note = f"Iceberg snapshot {snapshot.snapshot_id}"
    return table_of(name, secrets, header, batches, about_rows, count, note)


def _newest(files: _Files, names: Iterable[str], name: str) -> str:
    """The last of the numbered metadata files, unless the folder leaves a doubt about that."""
    matches = filter(None, (re.fullmatch(NUMBERED_METADATA, entry) for entry in names))
    numbers = {f"metadata/{match[0]}": int(match[1] or match[2]) for match in matches}
    times_used = Counter(numbers.values())
    first, last = min(times_used, default=0), max(times_used, default=0)
    # A table that is dropped and made again starts at 0, beside the old table's higher numbers.
    rivals = [path for path, n in numbers.items() if times_used[n] > 1 or n in (first, last)]
    tables = {FromInputFile.table_metadata(files.inside(path)).table_uuid for path in rivals}
    if times_used[last] != 1 or len(tables) > 1:
        raise ModelcheckError(
            f"{name}: the folder does not show which of this Iceberg table's commits is current. "
            "Give the path of the .metadata.json file that your catalogue names."
        )
    return max(numbers, key=numbers.__getitem__)


def _filters(schema: Any, selection: Selection) -> list[Any]:
    """A file is read if it may meet any of these, so the files of other days are left out."""
    time, spans = selection.spans or ("", ())
    if not (kind := spans and _TIMES.get(str(schema.find_type(time)))):
        return [AlwaysTrue()]

    def between(low: date | None, high: date | None) -> Any:
        ends: list[tuple[Any, date | None]] = [(GreaterThanOrEqual, low), (LessThan, high)]
        return And(*(test(time, end.isoformat()) if end else AlwaysTrue() for test, end in ends))

    # Within one expression, pyiceberg would compare a null partition with the bounds, and fail.
    near = reduce(Or, (between(*ends) for ends in ranges(spans, kind)))
    return [near, IsNull(term=Reference(time))]
