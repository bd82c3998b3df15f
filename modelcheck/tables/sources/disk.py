"""The files that a path names on this machine: one file, a folder, a glob, or a pipe."""

import glob
import io
import os
import sys
from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache
from pathlib import Path, PurePath
from stat import S_ISFIFO
from typing import IO, Any

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.tables.formats.file import File, ending_of
from modelcheck.tables.sources.folders import files_in
from modelcheck.tables.sources.secrets import filled_in, name_of, printable, public
from modelcheck.tables.sources.store import Listing, Store, data_files, fixed_start


class Disk(Store):
    """`written` is the path as the user typed it, relative to `base`."""

    path: Path

    def __init__(self, written: str, base: Path) -> None:
        typed = Path(filled_in(written))
        self._typed = typed.expanduser() if typed.parts[:1] == ("~",) else typed
        self._written, self._base = written, base
        self.path = base / self._typed
        self._working_folder = "" if self.path.is_absolute() else str(Path.cwd())

    def find(self) -> Listing:
        if self.path.is_dir():
            root, matches, pattern = self.path, [self.path], "*"
        elif self.path.exists():
            return Listing(self.path, [self.path])
        else:
            root, pattern = self._base / fixed_start(self._typed), self.path.name
            found = glob.glob(str(self._typed), root_dir=self._base, recursive=True)  # noqa: PTH207
            matches = [self._base / match for match in found]
        depth = len(root.parts)
        inside = {PurePath(*file.parts[depth:]): file for at in matches for file in files_in(at)}
        if wanted := data_files(inside, self.path):
            return Listing(root, [inside[file] for file in wanted], pattern)
        if matches or glob.has_magic(str(self._typed)):
            raise ModelcheckError(f"{name_of(self._written)}: no files were found there.")
        raise ModelcheckError(self._absence())

    def _absence(self) -> str:
        if "${" in public(self._written):  # The files beside it would give the value away.
            return f"{name_of(self._written)}: there is no such file."
        hint = did_you_mean(self.path.name, self.names(self.path.parent))
        return f"{self.path}: there is no such file.{hint}"

    def file(self, path: PurePath, inside: PurePath | None) -> File:
        stat = os.stat(path)  # noqa: PTH116
        if S_ISFIFO(stat.st_mode):
            return _piped(ending_of(path), Path(path).read_bytes())
        address = os.path.join(self._working_folder, path)  # noqa: PTH118, pathlib is much slower
        is_utf8 = printable(address) == address  # polars takes no other name.

        def opened() -> IO[bytes]:
            return open(address, "rb")  # noqa: PTH123

        return File(ending_of(path), stat.st_size, opened, address if is_utf8 else None, inside)

    def state(self, path: PurePath, *, again: bool = False) -> Hashable:
        try:
            stat = os.stat(path)  # noqa: PTH116
        except FileNotFoundError:
            return None
        return "a pipe" if S_ISFIFO(stat.st_mode) else (stat.st_size, stat.st_mtime_ns)

    def is_folder(self, path: PurePath) -> bool:
        return os.path.isdir(path)  # noqa: PTH112, never raises

    def names(self, folder: PurePath) -> Collection[str]:
        try:
            return os.listdir(folder)  # noqa: PTH208
        except OSError:
            return ()

    def modified(self, path: PurePath) -> float:
        return Path(path).stat().st_mtime

    def real_folders(self, paths: Iterable[PurePath]) -> set[PurePath]:
        real = (Path(path).resolve() if os.path.islink(path) else path for path in paths)  # noqa: PTH114
        return {Path(folder).resolve() for folder in super().real_folders(real)}

    def filesystem(self) -> Any:
        from pyarrow import fs

        return fs.LocalFileSystem()


def standard_input() -> File:
    """What was piped to this process."""
    return _piped("", _all_of(sys.stdin))


@lru_cache(maxsize=1)
def _all_of(stream: Any) -> bytes:
    """Kept, since it can be read only once and several rule files may want it."""
    return bytes(stream.buffer.read()) if hasattr(stream, "buffer") else str(stream.read()).encode()


def _piped(ending: str, content: bytes) -> File:
    return File(ending, len(content), lambda: io.BytesIO(content))
