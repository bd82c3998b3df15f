"""Report files: found unwritable before the work starts, and never seen half written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from modelcheck.errors import ModelcheckError

FORMAT_BY_ENDING = {
    ".json": "json",
    ".html": "html",
    ".md": "markdown",
    ".xml": "junit",
    ".prom": "prom",
}


def format_of(path: str | os.PathLike[str]) -> str:
    if (format := FORMAT_BY_ENDING.get(Path(path).suffix.lower())) is None:
        raise ModelcheckError(
            f"{path}: a report's format goes by its ending. Use {', '.join(FORMAT_BY_ENDING)}."
        )
    return format


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise unless a report can go to `path` and destroy none of the run's inputs."""
    format_of(path)
    if any(_same_file(path, other) for other in inputs):
        raise ModelcheckError(
            f"{path}: the report would overwrite a file that this run uses. Give it another name."
        )
    with _draft(path) as (draft, _):
        draft.touch()


def replace(path: Path, text: str) -> None:
    """A reader sees the old report or the new one, whatever happens on the way."""
    with _draft(path) as (draft, target):
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


@contextmanager
def _draft(path: Path) -> Iterator[tuple[Path, Path]]:
    """A free name beside the file that `path` leads to, and that file."""
    target = Path(os.path.realpath(path))
    # Not from tempfile, whose files only their owner can read: a collector runs as another user.
    draft = target.with_name(f".modelcheck-{os.urandom(8).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise ModelcheckError(f"{path}: this is not a file. Give the report another name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft, target
    except OSError as error:
        raise ModelcheckError(
            f"{path}: the report cannot be written ({error.strerror}). Choose another place."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
