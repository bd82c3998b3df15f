"""A spinner for runs that take a while. Any layer names its step; only a terminal sees it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import TextIO

PATIENCE = 1.0  # seconds before anything is shown

_steps: list[str] = []


@contextmanager
def step(description: str) -> Iterator[None]:
    """Say what is being done, such as "Reading scores.parquet". Steps may nest."""
    _steps.append(description)
    try:
        yield
    finally:
        _steps.remove(description)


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

    def status() -> Text:
        doing = "".join(filter(str.isprintable, "".join(_steps[-1:]))) or "Checking"
        return Text(f"{doing} ({time.monotonic() - started:.0f} s)")

    with Console(stderr=True).status(status(), spinner="line") as spinner:
        while not finished.wait(0.2):
            spinner.update(status())
