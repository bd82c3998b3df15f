"""The local files that a source names."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path, PurePath

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.tables.secrets import filled_in
from modelcheck.tables.source import Source


def input_files(source: Source) -> list[Path]:
    """The local files that the source would read. Empty if there are none, for whatever reason."""
    if source.path in (None, "-"):
        return []
    try:
        return local_files(source)[1]
    except (ModelcheckError, OSError, ValueError):
        return []


def local_files(source: Source) -> tuple[Path, list[Path]]:
    """What the source's path starts from, and its files in the order of their names."""
    typed = Path(os.path.expanduser(filled_in(source.path or "")))  # noqa: PTH111
    path = source.base / typed
    if path.exists() and not path.is_dir():
        return path, [path]
    if path.is_dir():
        root, matches = path, [path]
    else:
        root = source.base / fixed_start(typed)
        found = glob.glob(str(typed), root_dir=source.base, recursive=True)  # noqa: PTH207
        matches = [source.base / match for match in found]
    files = {file for match in matches for file in _files_in(match)}
    if wanted := sorted(file for file in files if is_data(file.relative_to(root), typed)):
        return root, wanted
    if matches or glob.has_magic(str(typed)):
        raise ModelcheckError(f"{source.path}: no files were found there.")
    if source.path != filled_in(source.path or ""):
        raise ModelcheckError(f"{source.path}: there is no such file.")
    siblings = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    raise ModelcheckError(f"{path}: there is no such file.{did_you_mean(path.name, siblings)}")


def fixed_start(pattern: PurePath) -> PurePath:
    """The folders of a glob before its first wildcard."""
    return next(p for p in (pattern, *pattern.parents) if not glob.has_magic(str(p)))


def is_data(relative: PurePath, pattern: PurePath) -> bool:
    """False for `_SUCCESS`, `_temporary/`, hidden files, and the locks that Excel leaves."""
    passed_over = (
        (".", "~$")
        if pattern.name.startswith("_") and glob.has_magic(pattern.name)
        else (".", "~$", "_")
    )
    return not any(
        part.startswith(passed_over) and "=" not in part for part in relative.parts
    ) and not relative.name.startswith(".")


def _files_in(path: Path) -> Iterable[Path]:
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise error  # a folder that cannot be listed may hold rows

    walk = os.walk(path, onerror=refuse, followlinks=True)
    return [Path(folder, name) for folder, _, names in walk for name in names]
