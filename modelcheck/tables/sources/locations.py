"""The files that a path names: one file, a folder, a glob, or standard input."""

import glob
import io
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.tables.formats.file import File, ending_of
from modelcheck.tables.sources.folders import files_in
from modelcheck.tables.sources.secrets import filled_in


def files_on_disk(written: str, base: Path) -> list[File]:
    if written == "-":
        return [_piped("", _standard_input(sys.stdin))]
    root, paths = find(written, base)
    return [_file(path, root) for path in paths]


@lru_cache(maxsize=1)
def _standard_input(stream: Any) -> bytes:
    """Kept, since it can be read only once and several rule files may want it."""
    return bytes(stream.buffer.read()) if hasattr(stream, "buffer") else str(stream.read()).encode()


def _piped(ending: str, content: bytes) -> File:
    return File(ending, len(content), lambda: io.BytesIO(content))


def _file(path: Path, root: Path) -> File:
    if path.is_fifo():
        return _piped(ending_of(path), path.read_bytes())
    inside = None if path == root else path.relative_to(root)
    size = path.stat().st_size
    return File(ending_of(path), size, lambda: path.open("rb"), str(path.absolute()), inside)


def find(written: str, base: Path) -> tuple[Path, list[Path]]:
    """Where the source's path starts from, and its files in the order of their names."""
    typed = Path(filled_in(written))
    typed = typed.expanduser() if typed.parts[:1] == ("~",) else typed
    path = base / typed
    if path.is_dir():
        root, matches = path, [path]
    elif path.exists():
        return path, [path]
    else:
        root = base / fixed_start(typed)
        found = glob.glob(str(typed), root_dir=base, recursive=True)  # noqa: PTH207
        matches = [base / match for match in found]
    inside = {file.relative_to(root) for match in matches for file in files_in(match)}
    if wanted := data_files(inside, written):
        return root, [root / file for file in wanted]
    if matches or glob.has_magic(str(typed)):
        raise ModelcheckError(f"{written}: no files were found there.")
    if written != filled_in(written):  # say nothing that gives its value away
        raise ModelcheckError(f"{written}: there is no such file.")
    siblings = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    raise ModelcheckError(f"{path}: there is no such file.{did_you_mean(path.name, siblings)}")


def fixed_start(pattern: PurePath) -> PurePath:
    """The folders of a glob before its first wildcard."""
    return next(start for start in (pattern, *pattern.parents) if not glob.has_magic(str(start)))


def data_files(inside: Iterable[PurePath], written: str) -> list[PurePath]:
    """In order, and without `_SUCCESS`, `_temporary/`, hidden files or the locks of Excel."""
    files = sorted(inside)
    if any("_delta_log" in file.parts for file in files):
        raise ModelcheckError(
            f"{written}: this is a Delta table, whose folder also holds rows that were "
            "deleted. Read it with Spark, or export it."
        )
    asked_for = PurePath(written).name[:1]  # as in `_*.csv`

    def passed_over(name: str) -> bool:
        return name.startswith((".", "~$")) or (name[0] == "_" != asked_for and "=" not in name)

    return [file for file in files if not any(map(passed_over, file.parts))]
