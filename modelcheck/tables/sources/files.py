"""`{path}`: a file, a folder, a glob, a cloud address, or standard input."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.sources.locations import files_on_disk, find
from modelcheck.tables.sources.secrets import filled_in, guarded, hide
from modelcheck.tables.sources.source import Source

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class FileSource(ReadOptions, Source):
    """Files that this process reads itself. The path `-` is standard input."""

    path: str
    base: Path = Path()
    _: KW_ONLY
    version: str | None = None  # of a Delta or Iceberg table

    def name(self, role: str) -> str:
        return "standard input" if self.path == "-" else hide(self.path, self.path)

    def check(self) -> None:
        if "${" not in self.path.partition("://")[0]:
            self._check_address(self.path)

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        from modelcheck.tables.sources.reading import read_files

        name = self.name(role)
        with guarded(name, *self.secrets):
            address = filled_in(self.path)
            self._check_address(address)
            if self.version is not None:
                raise ModelcheckError(f"{name}: `version` is for Delta and Iceberg tables.")
            if "://" in address:
                from modelcheck.tables.sources.s3 import s3_files

                files = s3_files(self.path)
            else:
                files = files_on_disk(self.path, self.base)
            return read_files(name, files, self._options(), wanted, self.secrets)

    def local_files(self) -> list[Path]:
        try:
            return [] if self.path == "-" else find(self.path, self.base)[1]
        except (ModelcheckError, OSError, ValueError, RuntimeError):
            return []

    def fingerprint(self) -> Hashable | None:
        try:
            states = [(file.absolute(), file.stat()) for file in self.local_files()]
            options, version = self._options(), filled_in(self.version or "")
        except (ModelcheckError, OSError):
            return None
        files = tuple((file, stat.st_size, stat.st_mtime_ns) for file, stat in states)
        return (self.path, options, version, files) if files else None

    def is_same_table(self, other: Source) -> bool:
        if not isinstance(other, FileSource):
            return False
        ours, theirs = ([file.resolve() for file in side.local_files()] for side in (self, other))
        is_same_place = ours == theirs if ours else self.path == other.path
        parts = [(side.sheet, side.records, side.header, side.version) for side in (self, other)]
        return is_same_place and parts[0] == parts[1]

    def _options(self) -> ReadOptions:
        """With each `${NAME}` filled in."""
        options = {field.name: getattr(self, field.name) for field in fields(ReadOptions)}
        texts = {key: filled_in(text) for key, text in options.items() if isinstance(text, str)}
        options |= texts
        return ReadOptions(**options)

    def _check_address(self, address: str) -> None:
        if "://" in address and not address.startswith(("s3://", "s3a://")):
            raise ModelcheckError(
                f"{self.name('')}: only local paths and s3:// addresses are read. "
                "A database is given as `{url, query}`."
            )
