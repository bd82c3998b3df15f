"""The files that a run writes, on disk or in a cloud. No reader ever sees one half written."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePath, PurePosixPath
from typing import BinaryIO

from modelcheck.addresses import is_address, unsupported
from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources import cloud
from modelcheck.tables.sources.secrets import hide

Input = Path | str  # a file that a run reads, or the whole path or address that names a table

FORMAT_BY_ENDING = {
    ".json": "json",
    ".html": "html",
    ".md": "markdown",
    ".xml": "junit",
    ".prom": "prom",
}


class OutputFile(ABC):
    """A place for a report, or for failing rows."""

    def __init__(self, name: str) -> None:
        self.name = name  # as typed, but with no password
        self.ending = PurePosixPath(name).suffix.lower()

    @abstractmethod
    def replacing(self) -> AbstractContextManager[BinaryIO]:
        """A stream whose content takes the file's place if the block ends without an error."""

    @abstractmethod
    def check_writable(self) -> None:
        """Raise if it is plain that nothing can be written here. The old content stays."""

    @abstractmethod
    def clear(self) -> None:
        """Take the old content away."""

    @abstractmethod
    def is_part_of(self, read: Input) -> bool: ...

    def __fspath__(self) -> str:
        """So that it can be given wherever a report's path can."""
        return self.name

    def write(self, text: str) -> None:
        with self.replacing() as stream:
            stream.write(text.encode())

    def refuse_inputs(self, inputs: Iterable[Input]) -> None:
        if any(map(self.is_part_of, inputs)):
            raise ModelcheckError(
                f"{self.name}: this would overwrite a file that this run uses, or become part "
                "of its table. Give another name."
            )


class LocalFile(OutputFile):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.path = Path(os.path.realpath(name))  # a link is written through
        self.mode: int | None = None  # of the old file, which is gone when the new one is written
        with suppress(OSError):
            self.mode = stat.S_IMODE(self.path.stat().st_mode)

    @contextmanager
    def replacing(self) -> Iterator[BinaryIO]:
        with self._draft() as draft:
            with draft.open("xb") as stream:
                if self.mode is not None:
                    draft.chmod(self.mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.path)

    def check_writable(self) -> None:
        with self._draft() as draft:
            draft.touch()

    def clear(self) -> None:
        with self._draft():
            self.path.unlink(missing_ok=True)

    def is_part_of(self, read: Input) -> bool:
        if isinstance(read, str):  # then the next run would read this file as part of the table
            return self.ending in (".csv", ".parquet") and _lies_in(self.path, Path(read))
        try:
            return self.path.samefile(read)
        except OSError:
            return str(self.path) == os.path.realpath(read)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """A free name beside the file."""
        # Only its owner could read a file from tempfile, and a collector runs as another user.
        draft = self.path.parent / f".modelcheck-{os.urandom(8).hex()}.tmp"
        try:
            if self.path.exists() and not self.path.is_file():
                raise ModelcheckError(f"{self.name}: this is not a file. Give another name.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
        except OSError as error:
            raise ModelcheckError(
                f"{self.name}: the report cannot be written ({error.strerror or error}). "
                "Choose another place."
            ) from None
        finally:
            with suppress(OSError):
                draft.unlink()


class CloudFile(OutputFile):
    def __init__(self, address: str) -> None:
        super().__init__(hide(address, address))
        self.address = address

    @contextmanager
    def replacing(self) -> Iterator[BinaryIO]:
        """Through a local file, since pyarrow completes an upload even after an error."""
        from tempfile import TemporaryDirectory

        import pyarrow as pa

        with TemporaryDirectory() as folder:
            draft = LocalFile(f"{folder}/draft")
            with draft.replacing() as stream:
                yield stream
            with pa.memory_map(str(draft.path)) as content:
                cloud.write_bytes(self.address, content.read_buffer())

    def check_writable(self) -> None:
        """Only writing would tell."""

    def clear(self) -> None:
        """Emptying it first proves that it can be written, and needs no right to delete."""
        cloud.write_bytes(self.address, b"")
        with suppress(ModelcheckError):
            cloud.remove(self.address)

    def is_part_of(self, read: Input) -> bool:
        if isinstance(read, Path) or not cloud.is_cloud(read):
            return False
        keys = (PurePosixPath("/", address.partition("://")[2]) for address in (self.address, read))
        return _lies_in(*keys)


def _lies_in(file: PurePath, table: PurePath) -> bool:
    """Whether the file is the table, or lies in its folder, or matches its glob."""
    if "**" in table.parts:
        return fnmatchcase(str(file), str(table).replace("**/", "*"))
    return any(path == table or path.match(str(table)) for path in (file, *file.parents))


def output_file(place: str | os.PathLike[str]) -> OutputFile:
    if isinstance(place, OutputFile):
        return place
    text = os.fspath(place)
    if cloud.is_cloud(text) and "?" not in text:
        return CloudFile(text)
    if is_address(text):
        remedy = "Give a file, or an s3://, gs://, az:// or abfss:// address with no query."
        raise unsupported(text, "a report", remedy)
    return LocalFile(text)


def format_of(path: str | os.PathLike[str]) -> str:
    if (format := FORMAT_BY_ENDING.get(PurePosixPath(path).suffix.lower())) is None:
        raise ModelcheckError(
            f"{path}: a report's format goes by its ending. Use {', '.join(FORMAT_BY_ENDING)}."
        )
    return format
