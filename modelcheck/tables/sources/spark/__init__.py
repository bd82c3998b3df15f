"""Tables whose rows stay on Spark's executors: a path, a table of the catalogue, or a frame."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from modelcheck.tables.sources.files import FileSource, version_number
from modelcheck.tables.sources.secrets import filled_in, hide
from modelcheck.tables.sources.source import Source, needs_extra

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class _SparkSource(Source):
    on_spark: ClassVar[bool] = True

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        with needs_extra("spark", role):
            from modelcheck.tables.sources.spark.errors import plain_errors
        name = self.name(role)
        with plain_errors(name, *self.secrets):
            return self._open(wanted, name)

    @abstractmethod
    def _open(self, wanted: frozenset[str], name: str) -> "Raw":
        """As `open`, once it is known that Spark is installed."""


@dataclass(frozen=True)
class SparkPath(_SparkSource):
    """`{engine: spark, path}`."""

    engine: Literal["spark"]
    path: str
    base: Path = Path()
    header: tuple[str, ...] | None = None
    version: str | None = None

    def name(self, role: str) -> str:
        return self._as_files().name(role)

    @property
    def secrets(self) -> tuple[str, ...]:
        return self._as_files().secrets

    def local_files(self) -> list[Path]:
        return self._as_files().local_files()

    def is_same_table(self, other: Source) -> bool:
        other = other._as_files() if isinstance(other, SparkPath) else other
        return isinstance(other, FileSource) and other.is_same_table(self._as_files())

    def _as_files(self) -> FileSource:
        return FileSource(self.path, self.base, header=self.header, version=self.version)

    def _open(self, wanted: frozenset[str], name: str) -> "Raw":
        from modelcheck.tables.sources.spark.files import open_path

        path, version = filled_in(self.path), version_number(self.version)
        return open_path(path, self.base, self.header, version, wanted, name, self.secrets)


@dataclass(frozen=True)
class SparkTable(_SparkSource):
    """`{engine: spark, table}`."""

    engine: Literal["spark"]
    table: str
    base: Path = field(default=Path(), compare=False)

    def name(self, role: str) -> str:
        return hide(self.table, self.table)

    def _open(self, wanted: frozenset[str], name: str) -> "Raw":
        from modelcheck.tables.sources.spark.frames import open_frame
        from modelcheck.tables.sources.spark.session import STRICT, current_session

        frame = current_session(name).read.options(**STRICT).table(filled_in(self.table))
        return open_frame(frame, name, self.secrets)


@dataclass(frozen=True)
class SparkFrame(_SparkSource):
    """A Spark DataFrame that was given in Python."""

    frame: object = field(repr=False, compare=False)

    def is_same_table(self, other: Source) -> bool:
        return isinstance(other, SparkFrame) and self.frame is other.frame

    def _open(self, wanted: frozenset[str], name: str) -> "Raw":
        from modelcheck.tables.sources.spark.frames import open_frame

        return open_frame(self.frame, name, ())
