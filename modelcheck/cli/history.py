"""`modelcheck history`."""

from collections.abc import Sequence
from pathlib import Path

import click

from modelcheck.cli import options
from modelcheck.cli.terminal import show
from modelcheck.reports.files import check_writable


@click.command()
@click.argument("file", type=options.PATH)
@options.formats("text", "json")
@click.option(
    "--report", "reports", metavar="FILE", multiple=True, type=options.PATH, help="An HTML page."
)
def history(file: Path, format: str, reports: Sequence[Path]) -> None:
    """Show past runs and each rule's trend."""
    from modelcheck.history import read

    for path in reports:
        check_writable(path, [file])
    runs = read(file)
    for path in reports:
        runs.write(path)
    show(runs.render(format))
