"""The commands around the gate: init, lint, history, metrics and schema."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import click

from modelcheck import gate, progress
from modelcheck.cli import options
from modelcheck.cli.terminal import complain, show
from modelcheck.errors import ModelcheckError, counted
from modelcheck.metrics.plugins import Plugin, catalogue, find, with_installed
from modelcheck.reports.files import check_writable
from modelcheck.rules.keys import json_schema
from modelcheck.rules.suite import Suite

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("table")
@options.columns
@options.positive
@click.option("--output", metavar="FILE", type=_PATH, help="Write a new file instead of printing.")
def init(table: str, columns: Sequence[str], positive: str | None, output: Path | None) -> None:
    """Write a first rule file for a table."""
    from modelcheck.starter import starter_file

    with progress.shown():
        text = starter_file(table, options.overrides((), columns, positive=positive), output)
    if output is None:
        show(text)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ModelcheckError(f"{output}: {error.strerror}. Give --output another name.") from None
    show(f"Wrote {output}. Read its guesses, then run: modelcheck check {output}", error=True)


@click.command()
@click.argument("paths", metavar="RULES...", nargs=-1, required=True, type=_PATH)
def lint(paths: Sequence[Path]) -> None:
    """Check rule files without reading data."""
    with redirect_stdout(sys.stderr):
        loaded = gate.load(paths, {})
    suites = [suite for suite in loaded if isinstance(suite, Suite)]
    errors = [str(report.error) for report in loaded if not isinstance(report, Suite)]
    for error in errors:
        complain(error)
    if errors:
        sys.exit(2)
    rules = sum(len(suite.rules) for suite in suites)
    show(f"No faults in {counted(rules, 'rule')} of {counted(len(suites), 'file')}.")


@click.command()
@click.argument("file", type=_PATH)
@options.formats("text", "json")
@click.option(
    "--report", "reports", metavar="FILE", multiple=True, type=_PATH, help="An HTML page."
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


@click.command()
@click.argument("name", required=False)
@options.plugins
def metrics(name: str | None, plugins: Sequence[str]) -> None:
    """List the metrics, or describe one."""
    from modelcheck.cli.catalogue import description, listing

    with redirect_stdout(sys.stderr):
        known = catalogue(Plugin(plugin, Path(), "--plugin") for plugin in plugins)
        text = listing(with_installed(known)) if name is None else description(find(known, name))
    show(text)


@click.command()
def schema() -> None:
    """Print the JSON Schema of the rule file, for editors."""
    show(json.dumps(json_schema(), indent=2))
