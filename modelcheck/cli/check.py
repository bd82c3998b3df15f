"""`modelcheck check` and `modelcheck explain`, which take the same options."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from modelcheck import gate, outputs, progress
from modelcheck.cli import options
from modelcheck.cli.terminal import complain, has_color, show
from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.rules.keys import NOW
from modelcheck.rules.nodes import Node


@dataclass(frozen=True)
class Run:
    """The command line, as typed."""

    paths: Sequence[Path] = ()
    data: str | None = None
    baseline: str | None = None
    rules: Sequence[str] = ()
    columns: Sequence[str] = ()
    positive: str | None = None
    cutoff: str | None = None
    format: str = "text"
    reports: Sequence[Path] = ()
    history: Path | None = None
    now: str | None = None

    def plan(self, loaded: Sequence[gate.Loaded] = ()) -> outputs.Outputs:
        tables = [table for table in (self.data, self.baseline) if table]
        return outputs.plan(self.reports, self.history, outputs.inputs(self.paths, tables, loaded))


class _Command(click.Command):
    """A mistyped option is a broken run like any other: its reports turn red."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError as error:
            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            super().parse_args(lenient, args)
            known = {key: value for key, value in lenient.params.items() if value is not None}
            run = Run(**known)
            report = run.plan().deliver(gate.broken(error.format_message()))
            if run.format != "text":
                show(report.render(run.format))
            raise


def _run_options(command: Callable[..., int]) -> click.Command:
    decorators: list[Callable[[Any], Any]] = [
        click.command(cls=_Command),
        click.argument("paths", metavar="[RULES]...", nargs=-1, type=options.PATH),
        click.option("--data", metavar="PATH", help="The table; - reads CSV from standard input."),
        click.option("--baseline", metavar="PATH", help="The table of the model to compare with."),
        click.option("--rule", "rules", metavar="CHECK", multiple=True, help="One more check."),
        options.columns,
        options.positive,
        click.option("--cutoff", metavar="NUMBER", help="Predict score >= NUMBER."),
        options.formats("text", "json", "markdown"),
        click.option(
            "--report",
            "reports",
            metavar="FILE",
            multiple=True,
            type=options.PATH,
            help="Write a report: .json, .html, .md, .xml (JUnit) or .prom.",
        ),
        click.option(
            "--history", metavar="FILE", type=options.PATH, help="Append the run to this file."
        ),
        click.option("--now", metavar="TIME", help="The time to go by, in ISO 8601."),
    ]
    result: Any = command
    for decorator in reversed(decorators):
        result = decorator(result)
    assert isinstance(result, click.Command)
    return result


@_run_options
def check(**given: Any) -> int:
    """Check a table against rule files, or folders of them.

    Exit status: 0 passed, 1 the gate is closed, 2 something could not be checked.
    """
    run = Run(**given)
    with _working():
        report, planned = _checked(run)
        report = planned.deliver(report)
    try:
        show(report.render(run.format, color=has_color()))
    except Exception as error:  # the reports must agree with the exit status
        replace(planned, history=None).deliver(gate.broken(gate.message(error)))
        raise
    is_on_screen = (
        run.format == "text"
        and progress.is_terminal(sys.stdout)
        and progress.is_terminal(sys.stderr)
    )
    return _status(report, closed=1, repeat_errors=not is_on_screen)


@_run_options
def explain(**given: Any) -> int:
    """Find the slices behind each miss.

    Exit status: 0, or 2 if something could not be checked.
    """
    run = Run(**given)
    with _working():
        report, planned = _checked(run)
        report = replace(planned, reports=()).deliver(report)
        text = None
        try:
            if report.results:
                explanation = report.explain()
                for path in planned.reports:
                    explanation.write(path)
                text = explanation.render(run.format)
        except BaseException as error:
            report = gate.broken(*report.errors, _why(error))
        if text is None:
            text = replace(planned, history=None).deliver(report).render(run.format)
    show(text)
    return _status(report, closed=0)


def _checked(run: Run) -> tuple[Report, outputs.Outputs]:
    planned = None
    try:
        if not run.paths and not run.rules:
            raise ModelcheckError(
                "there are no rules. Name a rule file or a folder, or give --rule."
            )
        now = None if run.now is None else NOW.read(Node(run.now, "--now", key="the option"))
        overrides = options.overrides(
            run.rules,
            run.columns,
            data=run.data,
            baseline=run.baseline,
            positive=run.positive,
            cutoff=run.cutoff,
        )
        loaded = gate.load(run.paths, overrides)
        planned = run.plan(loaded)
        if planned.refusals:
            return gate.broken(*planned.refusals), planned
        return gate.run(loaded, now), planned
    except BaseException as error:
        planned = planned or run.plan()
        return gate.broken(_why(error), *planned.refusals), planned


def _why(error: BaseException) -> str:
    is_stopped = isinstance(error, KeyboardInterrupt)
    return "the run was interrupted before it finished." if is_stopped else gate.message(error)


@contextmanager
def _working() -> Iterator[None]:
    """What a plugin prints stays out of the report, and a job that is cancelled says so."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with redirect_stdout(sys.stderr), progress.shown():
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _status(report: Report, closed: int, repeat_errors: bool = True) -> int:
    for error in dict.fromkeys(report.errors) if repeat_errors else ():
        complain(error)
    return 2 if report.errors else 0 if report.passed else closed
