"""One file to read, wherever it is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}


@dataclass(frozen=True)
class File:
    """A file's bytes, and what is known of it without reading them."""

    ending: str  # the end of its own name, in lower case, such as `.csv.gz`
    size: int
    open: Callable[[], IO[bytes]]
    address: str | None = None  # for polars to read it by; a pipe has none
    inside: PurePath | None = None  # its path within the folder or glob that named it


def ending_of(path: PurePath) -> str:
    """The ending that tells a file's format, with that of its compression."""
    name = PurePath(path.name.lower())
    return PurePath(name.stem).suffix + name.suffix if name.suffix in COMPRESSIONS else name.suffix
