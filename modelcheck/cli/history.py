"""`modelcheck history`."""

from collections.abc import Sequence

import click

from modelcheck.cli import options
from modelcheck.cli.terminal import show


@click.command()
@click.argument("place", metavar="FILE", type=options.PLACE)
@options.formats("text", "json")
@click.option(
    "--report", "reports", metavar="FILE", multiple=True, type=options.PLACE, help="An HTML page."
)
@click.option("--suite", "suites", metavar="NAME", multiple=True, help="Only this suite.")
@click.option("--failing", is_flag=True, help="Only the rules that close the gate now.")
def history(
    place: str, format: str, reports: Sequence[str], suites: Sequence[str], failing: bool
) -> None:
    """Show past runs and each rule's trend. FILE may be a postgresql:// address."""
    from modelcheck.history import read

    runs = read(place).only(suites, failing)
    for path in reports:
        runs.write(path)
    show(runs.render(format))
