"""The one walk through a folder, for tables and for rule files."""

import os
from pathlib import Path


def files_in(path: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    """Links are followed, and a folder that cannot be listed raises, so no file is overlooked."""
    if not path.is_dir():
        return [path]
    if (real := path.resolve()) in above:  # a link that leads in a circle
        return []
    files = []
    with os.scandir(path) as entries:  # it knows a plain file without asking the disk again
        for entry in entries:
            child = path / entry.name
            is_plain = entry.is_file(follow_symlinks=False)
            files += [child] if is_plain else files_in(child, above | {real})
    return files
