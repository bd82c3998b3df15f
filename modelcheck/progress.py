"""How far a long run has come. Any layer names its step; only a terminal sees it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from typing import TextIO

PATIENCE = 1.0  # seconds before anything is shown, and before the time left is worth estimating


@dataclass(eq=False)
class _Step:
    description: str
    total_rows: int | None = None
    rows: int = 0  # done in this pass
    passes: int = 1
    started: float = field(default_factory=time.monotonic)


_steps: list[_Step] = []
_counting = Lock()


@contextmanager
def step(description: str, total_rows: int | None = None) -> Iterator[None]:
    """Say what is being done, such as "Reading scores.parquet", and to how many rows if known.

    Steps may nest.
    """
    current = _Step(description, total_rows)
    _steps.append(current)
    try:
        yield
    finally:
        _steps.remove(current)


def advance(rows: int) -> None:
    """Count that many more rows as done in the innermost step. Any thread may call this.

    Rows that follow the step's last one begin another pass.
    """
    with _counting:
        for current in _steps[-1:]:
            if rows and current.rows == current.total_rows:
                current.rows, current.started = 0, time.monotonic()
                current.passes += 1
            current.rows += rows


def status(now: float) -> str:
    """The innermost step in one line. `now` is a reading of `time.monotonic`."""
    [current] = _steps[-1:] or [_Step("Checking")]
    line = "".join(filter(str.isprintable, current.description))
    line += f", pass {current.passes}" * (current.passes > 1)
    rows, total, seconds = current.rows, current.total_rows, now - current.started
    if not total or rows > total:  # a total may be an estimate
        return f"{line}: {rows:,} rows" if rows else line
    line += f": {rows:,} of {total:,} rows"
    if 0 < rows < total and seconds >= PATIENCE:
        line += f", about {_duration(seconds * (total - rows) / rows)} left"
    return line


@contextmanager
def shown() -> Iterator[None]:
    """Show the innermost step on standard error while the block runs, if that is a terminal."""
    if not is_terminal(sys.stderr):
        yield
        return
    finished = Event()
    spinner = Thread(target=_spin, args=(finished, time.monotonic()), daemon=True)
    spinner.start()
    try:
        yield
    finally:
        finished.set()
        spinner.join()


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _spin(finished: Event, started: float) -> None:
    if finished.wait(PATIENCE):
        return
    from rich.console import Console
    from rich.text import Text

    def line() -> Text:
        now = time.monotonic()
        return Text(f"{status(now)} ({_duration(now - started)} so far)")

    with Console(stderr=True).status(line(), spinner="line") as spinner:
        while not finished.wait(0.2):
            spinner.update(line())


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
