"""The time zone of the machine that wrote an ORC file, which pyarrow does not tell.

It is in the footer of each stripe. The footers are protocol buffers, compressed in chunks.
"""

import zlib
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

_STRIPES, _WRITER_TIMEZONE = 3, 3  # the numbers of those fields in the two kinds of footer
_OFFSET, _INDEX_LENGTH, _DATA_LENGTH, _FOOTER_LENGTH = 1, 2, 3, 4


def writer_zones(stream: IO[bytes], orc: Any) -> list[str]:
    """That of each stripe, or an empty text where it is not known. `orc` is the open ORCFile."""

    def footer(start: int, length: int) -> Iterator[tuple[int, Any]]:
        stream.seek(start)
        return _fields(_unpacked(stream.read(length), orc.compression))

    def zone(stripe: dict[int, int]) -> str:
        start = sum(stripe.get(field, 0) for field in (_OFFSET, _INDEX_LENGTH, _DATA_LENGTH))
        return str(dict(footer(start, stripe[_FOOTER_LENGTH])).get(_WRITER_TIMEZONE, b""), "utf-8")

    if orc.compression not in ("UNCOMPRESSED", "ZLIB", "SNAPPY", "ZSTD"):
        return [""] * int(orc.nstripes)
    length = orc.file_footer_length
    whole = footer(orc.file_length - 1 - orc.file_postscript_length - length, length)
    return [zone(dict(_fields(value))) for field, value in whole if field == _STRIPES]


def _unpacked(content: bytes, compression: str) -> bytes:
    if compression == "UNCOMPRESSED":
        return content
    chunks, start = [], 0
    while start < len(content):
        length, is_plain = divmod(int.from_bytes(content[start : start + 3], "little"), 2)
        chunk, start = content[start + 3 : start + 3 + length], start + 3 + length
        if is_plain:
            chunks.append(chunk)
        elif compression == "ZLIB":
            chunks.append(zlib.decompress(chunk, -zlib.MAX_WBITS))
        elif compression == "SNAPPY":
            chunks.append(pa.decompress(chunk, _varint(chunk, 0)[0], "snappy", asbytes=True))
        else:
            chunks.append(pa.CompressedInputStream(pa.BufferReader(chunk), "zstd").read())
    return b"".join(chunks)


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """Each field's number and value. These messages hold only integers and runs of bytes."""
    start = 0
    while start < len(message):
        tag, start = _varint(message, start)
        value, start = _varint(message, start)
        if tag % 8 == 2:
            yield tag // 8, message[start : start + value]
            start += value
        else:
            yield tag // 8, value


def _varint(message: bytes, start: int) -> tuple[int, int]:
    """The integer at this place, and the place after it."""
    end = next(place for place in range(start, start + 10) if message[place] < 128) + 1
    return sum(byte % 128 << 7 * n for n, byte in enumerate(message[start:end])), end
