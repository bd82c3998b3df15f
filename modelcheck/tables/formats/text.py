"""Opening a file as text: its compression, its encoding and its line ends."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.file import File


def _unzipped(stream: IO[bytes]) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(stream, "gzip")  # half again as fast as Python's own


@contextmanager
def open_text(name: str, file: File, encoding: str | None) -> Iterator[IO[str]]:
    """The file as text, in which every kind of line end reads as a line feed."""
    codec = encoding or "utf-8"
    codec = "utf-8-sig" if codec.lower().replace("_", "-") in ("utf-8", "utf8") else codec
    with file.open() as stream:
        content = _unzipped(stream) if file.ending.endswith(".gz") else stream
        try:
            decoded = io.TextIOWrapper(content, codec)
        except LookupError:
            raise ModelcheckError(f"{name}: `encoding: {encoding}` is not known.") from None
        try:
            yield decoded
        except UnicodeError as error:
            is_marked = getattr(error, "object", b"")[:2] in (b"\xff\xfe", b"\xfe\xff")
            likely = "utf-16" if is_marked else "cp1252"
            raise ModelcheckError(
                f"{name}: this is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
                f"`encoding` in the source, as in `{{path: FILE, encoding: {likely}}}`."
            ) from None
