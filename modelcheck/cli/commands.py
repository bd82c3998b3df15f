"""Every command. `check`, `explain` and `history` have files of their own."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from datetime import UTC, datetime
from pathlib import Path

import click

from modelcheck import gate, progress
from modelcheck.cli import options
from modelcheck.cli.check import check, explain, mistyped
from modelcheck.cli.history import history
from modelcheck.cli.terminal import complain, show
from modelcheck.errors import ModelcheckError, counted
from modelcheck.metrics.plugins import Plugin, catalogue, find, with_installed
from modelcheck.rules.keys import json_schema
from modelcheck.rules.options import refuse_repeats
from modelcheck.rules.suite import Suite
from modelcheck.version import __version__


@click.group(
    commands=[check, explain, history],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def modelcheck() -> None:
    """A quality gate for machine-learning predictions: nothing passes that was not checked."""


def exit_status(arguments: Sequence[str] | None) -> int:
    """Run a command. Whatever goes wrong is 2, since 1 says that the model missed a rule."""
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        complain("interrupted.")
    except BaseException as error:
        complain(gate.message(error))
    return 2


def _run(arguments: Sequence[str]) -> int:
    try:
        return modelcheck.main(arguments, "modelcheck", standalone_mode=False) or 0
    except click.UsageError as error:
        if arguments and modelcheck.commands.get(arguments[0]) in (None, check, explain):
            mistyped(arguments, error.format_message())
        raise


@modelcheck.command()
@click.argument("table")
@options.columns
@options.positive
@click.option(
    "--output", metavar="FILE", type=options.PATH, help="Write a new file instead of printing."
)
def init(table: str, columns: Sequence[str], positive: Sequence[str], output: Path | None) -> None:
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


@modelcheck.command()
@click.argument("paths", metavar="RULES...", nargs=-1, required=True, type=options.PATH)
@click.option("--merged", is_flag=True, help="Print each file with those that it extends.")
@click.option("--strict", is_flag=True, help="Exit 1 if there is a note.")
def lint(paths: Sequence[Path], merged: bool, strict: bool) -> int:
    """Check rule files without reading data."""
    from modelcheck.lint import merged_text, notes
    from modelcheck.reports.wording import printable

    with redirect_stdout(sys.stderr):
        loaded = gate.load(paths, {})
    suites = [suite for suite in loaded if isinstance(suite, Suite)]
    errors = [str(report.error) for report in loaded if not isinstance(report, Suite)]
    # Many files may extend one policy, whose faults and notes are worth saying once.
    for error in dict.fromkeys(errors):
        complain(error)
    noted = dict.fromkeys(note for suite in suites for note in notes(suite, datetime.now(UTC)))
    for note in noted:
        show(printable(f"note: {note}"), error=merged)
    if errors:
        return 2
    if merged:
        show(printable("\n---\n".join(merged_text(suite.file) for suite in suites if suite.file)))
    rules = counted(sum(len(suite.rules) for suite in suites), "rule")
    but = f", but {counted(len(noted), 'note')}" if noted else ""
    show(f"No faults in {rules} of {counted(len(suites), 'file')}{but}.", error=merged)
    return int(strict and bool(noted))


@modelcheck.command()
@click.argument("paths", metavar="OLD NEW | RULES...", nargs=-1, required=True, type=options.PATH)
@options.single("--since", "GIT_REF", "Compare RULES with what they were at this commit or branch.")
@options.formats("text", "markdown", "json")
def diff(paths: Sequence[Path], since: Sequence[str], format: str) -> int:
    """List changes to rules as tighter, looser or changed.

    Exits 1 unless the new gate is at least as strict. It reads no table and runs no plugin.
    """
    from modelcheck.diff import changes_between, changes_since, render

    refuse_repeats("--since", since)
    if not since and len(paths) != 2:
        raise click.UsageError("Give two files, OLD and NEW, or --since GIT_REF and the rules.")
    changes = changes_since(since[0], paths) if since else changes_between(*paths)
    show(render(changes, format))
    return 0 if all(change.is_safe for change in changes) else 1


@modelcheck.command()
@click.argument("name", required=False)
@options.plugins
def metrics(name: str | None, plugins: Sequence[str]) -> None:
    """List the metrics, or describe one."""
    from modelcheck.cli.catalogue import description, listing

    with redirect_stdout(sys.stderr):
        known = catalogue(Plugin(plugin, Path(), "--plugin") for plugin in plugins)
        text = listing(with_installed(known)) if name is None else description(find(known, name))
    show(text)


@modelcheck.command()
def schema() -> None:
    """Print the JSON Schema of the rule file, for editors."""
    show(json.dumps(json_schema(), indent=2))
