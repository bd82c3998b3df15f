"""The door from the command line."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        _tune_process()
    from modelcheck.cli.commands import exit_status

    sys.exit(exit_status(arguments))


def _tune_process() -> None:
    """Settings that only a program with a process of its own may change."""
    # Searching the libraries' objects for cycles, while they load and again on the way out, would
    # take a fifth of a small run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # NumPy's idle BLAS threads spin before they sleep, which takes a core from start-up.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
