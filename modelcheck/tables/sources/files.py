"""`{path}`: a file, a folder, a glob, a Delta or Iceberg table, or standard input."""

import re
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.sources.cloud import is_cloud
from modelcheck.tables.sources.disk import Disk, standard_input
from modelcheck.tables.sources.folders import files_in
from modelcheck.tables.sources.lakes import lake_at, lake_named
from modelcheck.tables.sources.secrets import filled_in, guarded, name_of, public
from modelcheck.tables.sources.source import Source
from modelcheck.tables.sources.store import Store

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class FileSource(ReadOptions, Source):
    """Files that this process reads itself, on disk or in a cloud. `-` is standard input."""

    path: str
    base: Path = Path()
    _: KW_ONLY
    version: str | None = None  # of a Delta or Iceberg table

    def name(self, role: str) -> str:
        return "standard input" if self.path == "-" else name_of(self.path)

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(map(public, super().secrets))

    def check(self) -> None:
        if "${" not in self.path.partition("://")[0]:
            self._check_address(self.path)

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        from modelcheck.tables.sources.reading import Reader

        name = self.name(role)
        with guarded(name, *self.secrets):
            options = self._options()
            store = None if self.path == "-" else self._store()
            if store and (lake := lake_named(store)):
                if options != ReadOptions():
                    raise ModelcheckError(
                        f"{name}: this is {lake.noun}, which takes no option but `version`."
                    )
                return lake.open(store, version_number(self.version), name, self.secrets)
            reader = Reader(name, options, wanted, self.secrets)
            raw = reader.read_store(store) if store else reader.read_pipe(standard_input())
            if self.version is not None:
                raise ModelcheckError(
                    f"{name}: this is no Delta or Iceberg table, so it has no `version`."
                )
            return raw

    def local_files(self) -> list[Path]:
        """Those of a Delta or Iceberg table are its log's, which says what its rows are."""
        try:
            if self.path == "-" or "://" in filled_in(self.path):
                return []
            disk = Disk(self.path, self.base)
            if lake := lake_at(disk, disk.path):
                return sorted(files_in(disk.path / lake.log))
            return list(map(Path, disk.find().paths))
        except (ModelcheckError, OSError, ValueError, RuntimeError):
            return []

    def fingerprint(self) -> Hashable | None:
        try:
            stats = [(file.absolute(), file.stat()) for file in self.local_files()]
            settings = (filled_in(self.path), self._options(), version_number(self.version))
        except (ModelcheckError, OSError):
            return None
        files = tuple((file, stat.st_size, stat.st_mtime_ns, stat.st_ino) for file, stat in stats)
        return (self.path, settings, files) if files else None

    def is_same_table(self, other: Source) -> bool:
        if not isinstance(other, FileSource):
            return other.on_spark and other.is_same_table(self)
        if (self.sheet, self.records, self.header) != (other.sheet, other.records, other.header):
            return False
        return self._is_same_place(other) and self._is_same_version(other)

    def _is_same_place(self, other: "FileSource") -> bool:
        ours, theirs = self.local_files(), other.local_files()
        if ours or theirs:
            return len(ours) == len(theirs) and all(map(Path.samefile, ours, theirs))
        return public(self.path).rstrip("/") == public(other.path).rstrip("/")

    def _is_same_version(self, other: "FileSource") -> bool:
        """A version that is named may be the current one, which only the table's log can tell."""
        try:
            versions = {version_number(self.version), version_number(other.version)}
            if len(versions) == 1 or None not in versions:
                return len(versions) == 1
            return self.open(frozenset(), "data").notes == other.open(frozenset(), "data").notes
        except ModelcheckError:  # Reading the table will say what is wrong.
            return False

    def _store(self) -> Store:
        address = filled_in(self.path)
        self._check_address(address)
        if not is_cloud(address):
            return Disk(self.path, self.base)
        from modelcheck.tables.sources.buckets import Bucket

        return Bucket(self.path)

    def _options(self) -> ReadOptions:
        """With each `${NAME}` filled in."""
        options = {field.name: getattr(self, field.name) for field in fields(ReadOptions)}
        options |= {key: filled_in(text) for key, text in options.items() if isinstance(text, str)}
        return ReadOptions(**options)

    def _check_address(self, address: str) -> None:
        if "://" in address and not is_cloud(address):
            raise ModelcheckError(
                f"{self.name('')}: only local paths and s3://, gs://, az:// and abfss:// addresses "
                "are read. A database is given as `{url, query}`."
            )
        if re.fullmatch(r"\w+://(/.*)?", address):
            raise ModelcheckError(f"{self.name('')}: the address names no bucket.")


def version_number(typed: str | None) -> int | None:
    """The `version` of a source, which may come from `${NAME}`."""
    if typed is None:
        return None
    if not re.fullmatch(r"[0-9]{1,19}", text := filled_in(str(typed))):
        raise ModelcheckError("`version` must be a Delta table's version or a snapshot's id.")
    return int(text)
