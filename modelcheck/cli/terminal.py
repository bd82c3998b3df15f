"""Printing that survives whatever is at the other end."""

import io
import os
import sys

import click

from modelcheck.errors import ModelcheckError
from modelcheck.progress import is_terminal


def has_color() -> bool:
    wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return wanted and is_terminal(sys.stdout)


def show(text: str, error: bool = False) -> None:
    """A reader that has gone, as after `| head`, does not change the exit status."""
    stream = sys.stderr if error else sys.stdout
    if not isinstance(stream, io.TextIOWrapper):
        click.echo(text.removesuffix("\n"), err=error)
        return
    try:
        # What goes to a file or a pipe is UTF-8, as rule files and Markdown must be.
        encoding = None if error or stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")
        print(text.removesuffix("\n"), file=stream, flush=True)
    except OSError as fault:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not error and not isinstance(fault, BrokenPipeError):
            raise ModelcheckError(f"the output could not be written: {fault.strerror}.") from None


def complain(message: str) -> None:
    from modelcheck.reports.text import printable

    show(printable(f"error: {message}"), error=True)
