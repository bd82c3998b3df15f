"""Spark's addresses, and a look at their folders through Spark's own file systems."""

import re
from collections.abc import Collection
from pathlib import Path, PurePath, PurePosixPath
from typing import Any
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from modelcheck.tables.sources.store import Folders, Listing

_SERVER = re.compile(r"[\w+.-]{2,}:(?://[^/]*)?(?=/|$)")
_WILDCARD = re.compile(r"(?<!\\)[*?[{]")


def hadoop_address(path: str, base: Path) -> str:
    """A local path gets its scheme, and an escape for each character that is meant as it is."""
    if _SERVER.match(path):
        return path
    typed, base = Path(path).expanduser(), base.resolve()
    if (base / typed).exists():  # Then it is no glob.
        return f"file:{_literal((base / typed).resolve())}"
    return f"file:{_literal(base) / typed}"


def _literal(path: Path) -> Path:
    return Path(re.sub(r"[][*?{}]", r"\\\g<0>", str(path)))


def path_of(uri: str, *, is_encoded: bool) -> PurePath:
    """The path within its file system. Some of Spark's calls write a space as %20."""
    path = _SERVER.sub("", uri, count=1)
    return PurePosixPath(unquote(path) if is_encoded else path)


class HadoopFolders(Folders):
    """The file system that holds an address. `root` is the address as far as it has no wildcard."""

    def __init__(self, session: SparkSession, address: str) -> None:
        spark: Any = session
        self._java, self._hadoop = spark._jvm, spark._jvm.org.apache.hadoop.fs
        self._new_path = self._hadoop.Path
        self._system = self._new_path(address).getFileSystem(spark._jsc.hadoopConfiguration())
        whole = PurePosixPath(self._new_path(address).toUri().getPath() or "/")
        fixed = next(start for start in (whole, *whole.parents) if not _WILDCARD.search(str(start)))
        self.is_glob = fixed != whole
        self.root = PurePosixPath(str(fixed).replace("\\", ""))
        # Python's patterns lack Hadoop's {a,b}, and a pattern that fits too much is the safe side.
        self._pattern = re.sub(r"\{.*\}", "*", whole.name) if self.is_glob else "*"

    def listing(self, files: list[PurePath]) -> Listing:
        """The files that Spark has found at the address."""
        return Listing(self.root, files, self._pattern)

    def is_folder(self, path: PurePath) -> bool:
        try:
            return bool(self._system.isDirectory(self._new_path(str(path))))
        except Py4JJavaError as error:
            _unless_unseen(error)
            return False

    def names(self, folder: PurePath) -> Collection[str]:
        try:
            listed = self._system.listStatus(self._new_path(str(folder)))
        except Py4JJavaError as error:
            _unless_unseen(error)
            return ()
        # One call to Java for the whole folder is much quicker than one for each file.
        paths = self._hadoop.FileUtil.stat2Paths(listed)
        joined = self._java.scala.collection.immutable.ArraySeq.unsafeWrapArray(paths).mkString(
            "\0"
        )
        return [path.rpartition("/")[2] for path in joined.split("\0") if path]

    def modified(self, path: PurePath) -> float:
        status = self._system.getFileStatus(self._new_path(str(path)))
        return float(status.getModificationTime()) / 1000


def _unless_unseen(error: Py4JJavaError) -> None:
    """Rights are often limited to a folder, and what lies above that cannot be seen."""
    kind = error.java_exception.getClass().getSimpleName()
    if kind not in ("FileNotFoundException", "AccessDeniedException", "AccessControlException"):
        raise error
