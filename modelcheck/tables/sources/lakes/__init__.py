"""Tables that keep a log of which of their files count: Delta, Iceberg, Hudi, Paimon and others.

Overwritten and uncommitted files stay in such a table's folder. So the table is read through its
log, or not at all. `lake_named` finds the kind, and `refuse_inside_lake` guards all other paths.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.source import needs_extra
from modelcheck.tables.sources.store import Folders, Store

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw

_WHOLE_TABLE = "Give the table's own folder, and choose rows with `where`."
_THROUGH_SPARK = "Read it with Spark, and give the frame or the `table`."


@dataclass(frozen=True)
class Lake:
    """One kind of table, known by the folder of its log."""

    noun: str
    log: str
    reader: str | None = None  # the module here that reads it, and the extra that it needs
    entry: str | None = None  # If the log's name is a common one, it holds a file of this pattern.

    def open(self, store: Store, version: int | None, name: str, secrets: Sequence[str]) -> "Raw":
        """The rows of the table at the store's path: the current ones, or those of `version`."""
        if not self.reader:
            raise self.refusal(name)
        with needs_extra(self.reader, name):
            module = import_module(f"{__name__}.{self.reader}")
        raw: Raw = module.open_table(store, version, name, secrets)
        return raw

    def refusal(self, name: str, remedy: str | None = None) -> ModelcheckError:
        """The error for a path that would take this table's files for its rows."""
        return ModelcheckError(
            f"{name}: this leads into {self.noun} (see its {self.log}), whose files also hold rows "
            f"that were deleted or never committed. "
            f"{remedy or (_WHOLE_TABLE if self.reader else _THROUGH_SPARK)}"
        )


NUMBERED_METADATA = r"(?:v(\d+)|(\d+)-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?"

DELTA = Lake("a Delta table", "_delta_log", "delta")
ICEBERG = Lake("an Iceberg table", "metadata", "iceberg", rf"{NUMBERED_METADATA}|snap-.+\.avro")
PAIMON = Lake("a Paimon table", "snapshot", entry=r"snapshot-\d+")
SPARK_SINK = Lake("the output of a Spark stream", "_spark_metadata")
# A Hudi or Delta table may also keep another kind's log, which lags behind its own.
LAKES = (Lake("a Hudi table", ".hoodie"), PAIMON, DELTA, ICEBERG, SPARK_SINK)
# Hive keeps the log of a transactional table in its metastore, and names a folder for each write.
_HIVE_WRITE = re.compile(r"(base|(delete_)?delta_\d{7})_\d{7}(_\d{4})?(_v\d+)?")


def lake_at(folders: Folders, folder: PurePath) -> Lake | None:
    """The kind of table whose own folder this is."""
    for lake in LAKES:
        if folders.is_folder(log := folder / lake.log):
            entry = lake.entry
            if not entry or any(re.fullmatch(entry, name) for name in folders.names(log)):
                return lake
    return None


def lake_named(store: Store) -> Lake | None:
    """The kind of table that the store's path names, by its folder or by Iceberg's own file."""
    return ICEBERG if is_iceberg_file(store.path) else lake_at(store, store.path)


def is_iceberg_file(path: PurePath) -> bool:
    """Whether this is the file that an Iceberg catalogue would name."""
    is_named_so = path.name.removesuffix(".gz").endswith(".metadata.json")
    return is_named_so and path.parent.name == ICEBERG.log and "*" not in path.name


def lake_above(folders: Folders, files: Iterable[PurePath]) -> Lake | None:
    """The kind of a table in whose folder one of the files lies, however deep."""
    above = {up for folder in folders.real_folders(files) for up in (folder, *folder.parents)}
    writes = (folder.name for folder in above if _HIVE_WRITE.fullmatch(folder.name))
    if write := min(writes, default=None):
        return Lake("a transactional Hive table", write)
    found = folders.map(lambda folder: lake_at(folders, folder), sorted(above, key=str))
    return next(filter(None, found), None)


def refuse_inside_lake(folders: Folders, files: Iterable[PurePath], name: str) -> None:
    """A glob, a partition or one file of such a table cannot be told from what was deleted."""
    if lake := lake_above(folders, files):
        raise lake.refusal(name)
