"""What the job that wrote a folder left in it: signs that it has not finished, and empty parts."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePath

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.store import Folders, Listing

SUCCESS = "_SUCCESS"

# Where Hadoop's, Spark's and Hive's committers keep the parts that are not yet in place.
_STAGING = re.compile(r"_temporary|__magic.*|\.spark-staging-.*|\.hive-staging.*")
_HALF_COPIED = re.compile(r"(.+)\._COPYING_|(.+\.\w+)\.(?:crdownload|filepart|part|partial|tmp)")
_EMPTY_STREAMS = {".gz": 20, ".bz2": 14, ".zst": 9}  # what each makes of no bytes at all


class Job:
    """The folders that hold a table's files, with what else lies in them."""

    def __init__(self, folders: Folders, listing: Listing) -> None:
        self._folders, self._listing = folders, listing
        own = () if listing.is_one_file else {path.parent for path in listing.paths}
        around = {folder for start in own for folder in self._up_from(start)}
        self._names: Mapping[PurePath, Collection[str]] = {
            folder: folders.names(folder) for folder in sorted(around, key=str)
        }

    def refuse_unfinished(self, name: str) -> None:
        """Half of a table could pass where all of it would not."""
        if sign := next(iter(self._signs()), None):
            raise ModelcheckError(
                f"{name}: {sign} shows that the writing has not finished, so rows may be missing. "
                "Wait for the job, or remove what a failed one left."
            )

    def is_empty_part(self, path: PurePath, size: int) -> bool:
        """Spark writes a file for its first partition even if that has no rows."""
        return size in (0, _EMPTY_STREAMS.get(path.suffix)) and any(
            SUCCESS in self._names.get(folder, ()) for folder in self._up_from(path.parent)
        )

    def _up_from(self, folder: PurePath) -> Iterable[PurePath]:
        """As far as the path's start, and on to the table's folder if that is a partition."""
        yield folder
        while len(folder.parts) > len(self._listing.root.parts) or "=" in folder.name:
            yield (folder := folder.parent)

    def _signs(self) -> Iterable[str]:
        listing = self._listing
        if listing.root.name.endswith("._COPYING_"):
            yield listing.root.name
        for folder, names in self._names.items():
            for entry in names:
                if _STAGING.fullmatch(entry):
                    if SUCCESS not in names or self._is_newer_than_success(folder):
                        yield entry
                elif entry.startswith("_started_"):  # Databricks' own committer
                    if entry.replace("_started_", "_committed_") not in names:
                        yield entry
                elif (copy := _HALF_COPIED.fullmatch(entry)) and self._is_asked_for(copy):
                    yield entry

    def _is_asked_for(self, copy: re.Match[str]) -> bool:
        pattern, paths = self._listing.pattern, self._listing.paths
        if not all(fnmatchcase(path.name, pattern) for path in paths):  # The glob names folders.
            pattern = "*"
        is_hidden = copy[0].startswith((".", "_", "~$"))
        return not is_hidden and any(
            fnmatchcase(name, pattern) for name in copy.group(0, 1, 2) if name
        )

    def _is_newer_than_success(self, folder: PurePath) -> bool:
        """Whether `_SUCCESS` is an earlier job's, and a later job has put some parts in place."""
        finished = self._folders.modified(folder / SUCCESS)
        inside = (path for path in self._listing.paths if path.is_relative_to(folder))
        return any(self._folders.modified(path) > finished for path in inside)
