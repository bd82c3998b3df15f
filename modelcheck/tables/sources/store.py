"""What the disk and the clouds have in common: folders, and the files that a path names."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeVar

from modelcheck.tables.formats.file import File

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Listing:
    """The files that a path names, in the order of their names."""

    root: PurePath  # the one file, the folder, or a glob's folders before its first wildcard
    paths: list[PurePath]
    pattern: str = "*"  # what a glob asks of a file's own name

    @property
    def is_one_file(self) -> bool:
        return self.paths == [self.root]


class Folders(ABC):
    """Enough of a file system to see what lies beside and above a table's files."""

    @abstractmethod
    def is_folder(self, path: PurePath) -> bool:
        """False too if it cannot be seen."""

    @abstractmethod
    def names(self, folder: PurePath) -> Collection[str]:
        """The files and folders directly inside, or none if the folder cannot be seen."""

    @abstractmethod
    def modified(self, path: PurePath) -> float:
        """When a file was last written, in seconds."""

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """The work's results, in order. Where each question is a request, many go at once."""
        return list(map(work, items))

    def real_folders(self, paths: Iterable[PurePath]) -> set[PurePath]:
        """The folders that hold these files, with every link followed."""
        return {path.parent for path in paths}


class Store(Folders):
    """A file system that this process reads, and the path that a source gave in it."""

    path: PurePath

    @abstractmethod
    def find(self) -> Listing:
        """At least one file, or an error."""

    @abstractmethod
    def file(self, path: PurePath, inside: PurePath | None) -> File:
        """The file, ready to be read."""

    @abstractmethod
    def state(self, path: PurePath, *, again: bool = False) -> Hashable:
        """A value that changes when the file does. With `again`, no earlier answer is reused."""

    @abstractmethod
    def filesystem(self) -> Any:
        """The same, as a pyarrow file system."""


def fixed_start(pattern: PurePath) -> PurePath:
    """The folders of a glob before its first wildcard."""
    return next(start for start in (pattern, *pattern.parents) if not glob.has_magic(str(start)))


def data_files(inside: Iterable[PurePath], path: PurePath) -> list[PurePath]:
    """In order, and without `_SUCCESS`, `_temporary/`, hidden files or the locks of Excel."""
    asked_for = path.name[:1]  # A glob such as `_*.csv` asks for names with an underscore.

    def passed_over(name: str) -> bool:
        return name.startswith((".", "~$")) or (name[0] == "_" != asked_for and "=" not in name)

    kept = (file for file in inside if not any(map(passed_over, file.parts)))
    return sorted(kept, key=lambda file: file.parts)
