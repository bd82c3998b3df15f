"""A file as blocks of whole lines of UTF-8, whatever its encoding and its line ends."""

import codecs
import io
from collections.abc import Callable, Generator, Iterator
from typing import IO

import numpy as np

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.file import File

BLOCK_BYTES = 6 << 20
_CACHED_BYTES = 1 << 19  # This many stay in the processor's cache.

Blocks = Generator[bytes, None, None]
Text = Callable[[int], Blocks]  # reads a file from the top, in blocks of about so many bytes


def read_text(name: str, file: File, encoding: str | None, size: int) -> Blocks:
    """Blocks of about `size` bytes, in which every line ends with a line feed alone."""
    try:
        codec = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise ModelcheckError(f"{name}: `encoding: {encoding}` is not known.") from None
    with file.open() as stream:
        is_utf8 = codec in ("utf-8", "utf-8-sig")
        try:
            blocks = _utf8(stream, size) if is_utf8 else _recoded(stream, codec, size)
            for number, block in enumerate(blocks):
                block = block if number else block.removeprefix(codecs.BOM_UTF8)
                yield block if block.endswith(b"\n") else block + b"\n"
        except UnicodeError as error:
            is_marked = getattr(error, "object", b"")[:2] in (b"\xff\xfe", b"\xfe\xff")
            likely = "utf-16" if is_marked else "cp1252"
            raise ModelcheckError(
                f"{name}: this is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
                f"`encoding` in the source, as in `{{path: FILE, encoding: {likely}}}`."
            ) from None


def count(block: bytes, character: str) -> int:
    """NumPy counts several times faster than `bytes.count`, and lets other threads run."""
    codes = np.frombuffer(block, np.uint8)
    pieces = (codes[start : start + _CACHED_BYTES] for start in range(0, len(codes), _CACHED_BYTES))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def _utf8(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """The bytes are checked but not converted, which would cost as much as parsing them."""
    rest: list[bytes] = []
    while chunk := stream.read(_up_to_line_end(stream, size)):
        if chunk.endswith(b"\n") and not any(rest):
            yield _checked(chunk)
            continue
        # A carriage return at the very end may be the first half of a line end.
        end = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if end:
            yield _checked(b"".join([*rest, memoryview(chunk)[:end]]))
            rest = []
        rest.append(chunk[end:])
    if last := b"".join(rest):
        yield _checked(last)


def _up_to_line_end(stream: IO[bytes], size: int) -> int:
    """A little more than `size`, in a file that can be looked ahead in, to spare a copy."""
    if not isinstance(getattr(stream, "raw", None), io.FileIO) or not stream.seekable():
        return size
    start = stream.tell()
    stream.seek(start + size)
    more = len(stream.readline(1 << 12))
    stream.seek(start)
    return size + more


def _checked(block: bytes) -> bytes:
    if not block.isascii():
        block.decode()
    if b"\r" not in block:
        return block
    block = block.replace(b"\r\n", b"\n")
    return block.replace(b"\r", b"\n")


def _recoded(stream: IO[bytes], codec: str, size: int) -> Iterator[bytes]:
    with io.TextIOWrapper(stream, codec) as decoded:
        while block := decoded.read(size) + decoded.readline():
            yield block.encode()
