"""Delta tables, through deltalake."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, DeltaProtocolError
from pyarrow import fs

from modelcheck.errors import ModelcheckError
from modelcheck.parts import PART_ROWS
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.lakes.batches import table_of
from modelcheck.tables.sources.narrowing import TimeKind, condition, is_outside, ranges
from modelcheck.tables.sources.store import Store

_TIMES: dict[str, TimeKind] = {"timestamp": "instant", "timestamp_ntz": "local", "date": "day"}
_BYTES_A_ROW = 8  # a low guess, for a file whose rows the log does not count


def open_table(store: Store, version: int | None, name: str, secrets: Sequence[str]) -> Raw:
    """On disk, deltalake's own engine reads every feature that it knows.

    In a cloud it would look for credentials in its own way. So it gets a copy of the log, and
    pyarrow reads the files that the log names.
    """
    is_local = isinstance(store.path, Path)
    copy = None if is_local else TemporaryDirectory(prefix="modelcheck-")
    folder = _copy_log(store, version, Path(copy.name)) if copy else Path(store.path).absolute()
    try:
        table = DeltaTable(folder, version)
    except DeltaError:
        if version is not None and version > (newest := DeltaTable(folder).version()):
            message = f"{name}: there is no version {version}. The newest is {newest}."
            raise ModelcheckError(message) from None
        raise
    header = [field.name for field in table.schema().fields]
    files = table.get_add_actions(flatten=True)
    counts, sizes = (files[column].to_pylist() for column in ("num_records", "size_bytes"))
    about_rows = sum(rows or size // _BYTES_A_ROW for rows, size in zip(counts, sizes, strict=True))

    def batches(columns: Sequence[str], selection: Selection) -> Iterable[Any]:
        within = _within(table, files, selection)
        if not copy:  # Naming the copy here keeps it for as long as the table can be read.
            settings = {"datafusion.execution.batch_size": PART_ROWS}
            stream = table.scan(list(columns), within, settings)
            return cast(Iterable[Any], pa.RecordBatchReader.from_stream(stream))
        dataset = _dataset(table, store, within, name)
        return cast(Iterable[Any], dataset.to_batches(columns=list(columns), batch_size=PART_ROWS))

    def count() -> int:
        if None in counts:
            return sum(batch.num_rows for batch in batches(header[:1], Selection(())))
        return table.count()

    note = f"Delta version {table.version()}"
    return table_of(name, secrets, header, batches, about_rows, count, note)


def _within(table: DeltaTable, files: Any, selection: Selection) -> str | None:
    """A condition in SQL by which the files of other days are left out."""
    if not selection.spans:
        return None
    time, spans = selection.spans
    column = '"{}"'.format(time.replace('"', '""'))
    stored = next(field.type for field in table.schema().fields if field.name == time)
    type = getattr(stored, "type", "")
    if kind := _TIMES.get(type):
        return condition(column, ranges(spans, kind), _literal)
    if type == "string" and f"partition.{time}" in files.column_names:
        days = ranges(spans, "day")
        values = set(files[f"partition.{time}"].to_pylist()) - {None}
        near = [value.replace("'", "''") for value in values if not is_outside(value, days)]
        return " OR ".join([f"{column} IS NULL", f"{column} IN ('" + "', '".join(near) + "')"])
    return None


def _literal(bound: date) -> str:
    return f"'{bound.isoformat()}'"


def _dataset(table: DeltaTable, store: Store, within: str | None, name: str) -> Any:
    filesystem = fs.SubTreeFileSystem(str(store.path), store.filesystem())
    try:
        return table.to_pyarrow_dataset(filesystem=filesystem, file_pruning_predicate=within)
    except DeltaProtocolError:
        features = ", ".join(table.protocol().reader_features or ["columnMapping"])
        raise ModelcheckError(
            f"{name}: this Delta table has features that cannot be read from a cloud ({features}). "
            "Read it with Spark or through SQL, or copy it to this machine."
        ) from None


def _copy_log(store: Store, version: int | None, folder: Path) -> Path:
    """Commits before the last checkpoint are left out, unless an earlier version is wanted."""
    filesystem, log = store.filesystem(), f"{store.path}/_delta_log/"
    listed = filesystem.get_file_info(fs.FileSelector(log.rstrip("/"), recursive=True))
    names = [info.path.removeprefix(log) for info in listed if info.is_file and info.size]

    def content(name: str) -> bytes:
        with filesystem.open_input_stream(log + name, compression=None) as stream:
            return bytes(stream.read())

    first = json.loads(content("_last_checkpoint"))["version"] if "_last_checkpoint" in names else 0
    first = first if version is None or version >= first else 0

    def copy(name: str) -> None:
        entry = re.fullmatch(r"(\d{20})\.[\w.-]+|_sidecars/\w[\w.-]*", name)
        if entry and int(entry[1] or first) >= first:
            target = folder / "_delta_log" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content(name))

    store.map(copy, names)
    return folder
