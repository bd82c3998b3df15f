"""Compressed files and zip archives, and the limit on what they may unpack to."""

import io
import zlib
from collections.abc import Iterable
from copy import copy
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.formats.file import COMPRESSIONS, File, ending_of

# A file may unpack to this many bytes, or to this many times its own size if that is more.
MOST_BYTES = 256_000_000
MOST_RATIO = 200
_USUAL_RATIO = 4
_ZIP_ZSTD = 93  # Inspect writes this method, which `zipfile` knows only from Python 3.14.


def refuse_too_large(name: str, packed: int, unpacked: int) -> None:
    """Stop before a small file fills the memory."""
    if unpacked > (most := max(MOST_BYTES, MOST_RATIO * packed)):
        raise ModelcheckError(
            f"{name}: it unpacks to more than {most / 1e6:,.0f} MB, which is the limit for a file "
            "of its size. If that is as it should be, unpack it first."
        )


class _Limited(io.RawIOBase):
    """A stream that unpacks a file, and stops at the limit."""

    def __init__(self, name: str, file: File, method: str) -> None:
        import pyarrow as pa  # Its gzip is half again as fast as Python's own.

        self.label, self.packed, self.unpacked = name, file.size, 0
        self.stream = pa.CompressedInputStream(file.open(), method)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.unpacked += (count := int(self.stream.readinto(buffer)))
        refuse_too_large(self.label, self.packed, self.unpacked)
        return count

    def close(self) -> None:
        if hasattr(self, "stream"):
            self.stream.close()
        super().close()


def decompressed(name: str, file: File) -> File:
    """The file inside a `.gz`, `.zst` or `.bz2`. It cannot seek, and its size is a guess."""
    ending, dot, compression = file.ending.rpartition(".")
    method = COMPRESSIONS[dot + compression]
    size = file.size * _USUAL_RATIO
    return File(ending, size, lambda: io.BufferedReader(_Limited(name, file, method)))


def only_member(name: str, file: File) -> File:
    """The one table of a zip archive."""
    with file.open() as stream, ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if _is_content(member)]
    if len(members) != 1:
        listed = some(member.filename for member in members) or "no file"
        raise ModelcheckError(
            f"{name}: a zip archive must hold one table, and this holds {listed}. "
            "Unpack it, and name a file or the folder."
        )
    refuse_large_members(name, file.size, members)

    def opened() -> IO[bytes]:
        with file.open() as stream:
            return _open(ZipFile(io.BytesIO(stream.read())), members[0])

    return File(ending_of(PurePosixPath(members[0].filename)), members[0].file_size, opened)


def _is_content(member: ZipInfo) -> bool:
    """macOS adds files of its own to an archive."""
    parts = PurePosixPath(member.filename).parts
    return not member.is_dir() and not any(part.startswith((".", "__MACOSX")) for part in parts)


def refuse_large_members(name: str, size: int, members: Iterable[ZipInfo]) -> None:
    """An archive states its members' sizes, and no more than that is ever unpacked."""
    refuse_too_large(name, size, sum(member.file_size for member in members))


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """The content of one file of an archive."""
    with _open(archive, member) as stream:
        return stream.read(member.file_size + 1)


def _open(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.compress_type != _ZIP_ZSTD:
        return archive.open(member)
    import pyarrow as pa

    packed = copy(member)
    packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
    del packed.CRC  # It is the checksum of the unpacked bytes.
    with pa.CompressedInputStream(pa.BufferReader(archive.read(packed)), "zstd") as stream:
        content = stream.read(member.file_size + 1)
    if zlib.crc32(content) != member.CRC:
        raise BadZipFile(f"{member.filename} is damaged")
    return io.BytesIO(content)
