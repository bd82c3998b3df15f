"""The door from the command line."""

import atexit
import gc
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        # The process is ours. Searching the libraries' objects for cycles, while they load and
        # again on the way out, would take a fifth of a small run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    from modelcheck.cli.commands import exit_status

    sys.exit(exit_status(arguments))
