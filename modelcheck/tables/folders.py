"""The one walk through a folder, for tables and for rule files."""

from pathlib import Path


def files_in(path: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    """Links are followed, and a folder that cannot be listed raises, so no file is overlooked."""
    if not path.is_dir():
        return [path]
    if (real := path.resolve()) in above:  # a link that leads in a circle
        return []
    return [file for child in path.iterdir() for file in files_in(child, above | {real})]
