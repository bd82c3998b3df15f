"""The objects that a cloud address names, as if they were files in folders."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import PurePath, PurePosixPath
from typing import IO, Any, cast

from pyarrow import fs

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.file import File, ending_of
from modelcheck.tables.sources.cloud import connect
from modelcheck.tables.sources.secrets import filled_in, name_of
from modelcheck.tables.sources.store import Listing, Store, T, U, data_files, fixed_start

REQUESTS_AT_ONCE = 16
# Keys are often limited to a prefix, and what lies above the prefix cannot be seen.
_DENIED = re.compile(r"ACCESS_DENIED|PERMISSION_DENIED|\[Authorization\w+\]|\b403 (Forbidden|This)")


class Bucket(Store):
    """`written` is the address as the user typed it."""

    def __init__(self, written: str) -> None:
        self._name, address = name_of(written), filled_in(written)
        self._filesystem, path = connect(address)
        self.path = PurePosixPath(path)
        self._may_be_file = not address.endswith("/")
        # What `find` has listed is remembered, since every question to the server takes time.
        self._objects: dict[PurePath, Any] = {}
        self._folders: dict[PurePath, set[str]] = defaultdict(set)

    def find(self) -> Listing:
        itself = self._filesystem.get_file_info(str(self.path))
        if itself.is_file and itself.size and self._may_be_file:
            return Listing(self.path, [self.path])
        is_glob = itself.type == fs.FileType.NotFound
        root = fixed_start(self.path) if is_glob else self.path
        if not root.parts:
            raise ModelcheckError(f"{self._name}: a bucket's name cannot hold a wildcard.")
        listed = self._list(root, recursive=True)
        folders = {info.path.rpartition("/")[0] for info in listed}
        matches = set()
        for info in listed:
            path = PurePosixPath(info.path)
            depths = range(len(root.parts), len(path.parts))
            for folder, name in ((PurePosixPath(*path.parts[:n]), path.parts[n]) for n in depths):
                self._folders[folder].add(name)
            is_marker = not info.size and (info.path in folders or info.path.endswith("_$folder$"))
            if not info.is_file or is_marker:
                continue
            self._objects[path] = info
            if root == self.path or _fits(info.path.split("/"), self.path.parts):
                if "//" in info.path:
                    raise ModelcheckError(f"{self._name}: an object has // in its key. Rename it.")
                matches.add(path.relative_to(root))
        if wanted := data_files(matches, self.path):
            pattern = self.path.name if root != self.path else "*"
            return Listing(root, [root / inside for inside in wanted], pattern)
        if itself.is_file:
            return Listing(self.path, [self.path])
        raise ModelcheckError(f"{self._name}: no objects were found there.")

    def file(self, path: PurePath, inside: PurePath | None) -> File:
        def opened() -> IO[bytes]:
            return cast(IO[bytes], self._filesystem.open_input_file(str(path)))

        return File(ending_of(path), self._info(path).size, opened, None, inside)

    def state(self, path: PurePath, *, again: bool = False) -> Hashable:
        info = self._filesystem.get_file_info(str(path)) if again else self._info(path)
        return info.size, (info.mtime_ns or 0) // 10**9  # Only a listing has parts of a second.

    def is_folder(self, path: PurePath) -> bool:
        if len(path.parts) < 2 or path.parent in self._folders:
            return path in self._folders
        try:
            return bool(self._filesystem.get_file_info(str(path)).type == fs.FileType.Directory)
        except OSError as error:
            _unless_denied(error)
            return False

    def names(self, folder: PurePath) -> Collection[str]:
        if not folder.parts or folder in self._folders:
            return self._folders.get(folder, ())
        try:
            return [info.base_name for info in self._list(folder)]
        except OSError as error:
            _unless_denied(error)
            return ()

    def modified(self, path: PurePath) -> float:
        return float((self._info(path).mtime_ns or 0) // 10**9)

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            return list(pool.map(work, items))

    def filesystem(self) -> Any:
        return self._filesystem

    def _info(self, path: PurePath) -> Any:
        if path not in self._objects:
            self._objects[path] = self._filesystem.get_file_info(str(path))
        return self._objects[path]

    def _list(self, folder: PurePath, *, recursive: bool = False) -> list[Any]:
        selector = fs.FileSelector(str(folder), allow_not_found=True, recursive=recursive)
        return list(self._filesystem.get_file_info(selector))


def _unless_denied(error: OSError) -> None:
    if not _DENIED.search(str(error)):
        raise error


def _fits(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the glob names this object, or a folder that holds it."""
    if not pattern or not names:
        return not pattern
    if pattern[0] == "**":
        return _fits(names, pattern[1:]) or _fits(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _fits(names[1:], pattern[1:])
