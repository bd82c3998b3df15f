"""Tables whose rows stay on Spark's executors: a path, a table of the catalogue, or a frame."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from modelcheck.tables.sources.files import FileSource
from modelcheck.tables.sources.secrets import filled_in, hide
from modelcheck.tables.sources.source import Source, needs_extra

if TYPE_CHECKING:
    from modelcheck.tables.raw import Raw


@dataclass(frozen=True)
class _SparkSource(Source):
    on_spark: ClassVar[bool] = True

    def open(self, wanted: frozenset[str], role: str) -> "Raw":
        with needs_extra("spark", role):
            from modelcheck.tables.sources.spark.frames import open_spark
        name = self.name(role)
        return open_spark(lambda: self._frame(name), name, self.secrets)

    @abstractmethod
    def _frame(self, name: str) -> Any:
        """The table as a Spark DataFrame."""


@dataclass(frozen=True)
class SparkPath(_SparkSource):
    """`{engine: spark, path}`."""

    engine: Literal["spark"]
    path: str
    base: Path = Path()

    def name(self, role: str) -> str:
        return hide(self.path, self.path)

    def local_files(self) -> list[Path]:
        return FileSource(self.path, self.base).local_files()

    def is_same_table(self, other: Source) -> bool:
        if isinstance(other, SparkPath):
            other = FileSource(other.path, other.base)
        return FileSource(self.path, self.base).is_same_table(other)

    def _frame(self, name: str) -> Any:
        from modelcheck.tables.sources.spark.frames import path_frame

        return path_frame(filled_in(self.path), self.base, name)


@dataclass(frozen=True)
class SparkTable(_SparkSource):
    """`{engine: spark, table}`."""

    engine: Literal["spark"]
    table: str
    base: Path = field(default=Path(), compare=False)

    def name(self, role: str) -> str:
        return hide(self.table, self.table)

    def _frame(self, name: str) -> Any:
        from modelcheck.tables.sources.spark.frames import table_frame

        return table_frame(filled_in(self.table), name)


@dataclass(frozen=True)
class SparkFrame(_SparkSource):
    """A Spark DataFrame that was given in Python."""

    frame: object = field(repr=False, compare=False)

    def is_same_table(self, other: Source) -> bool:
        return isinstance(other, SparkFrame) and self.frame is other.frame

    def _frame(self, name: str) -> Any:
        from modelcheck.tables.sources.spark.frames import given_frame

        return given_frame(self.frame, name)
