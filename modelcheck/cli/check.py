"""`modelcheck check` and `modelcheck explain`, which take the same options."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from modelcheck import gate, outputs, progress
from modelcheck.addresses import is_address
from modelcheck.cli import options
from modelcheck.cli.terminal import complain, has_color, show
from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.reports.files import Input
from modelcheck.rules.keys import NOW
from modelcheck.rules.nodes import Node
from modelcheck.rules.options import refuse_repeats


@dataclass(frozen=True)
class Run:
    """The command line, as typed."""

    paths: Sequence[Path] = ()
    data: Sequence[str] = ()
    baseline: Sequence[str] = ()
    rules: Sequence[str] = ()
    columns: Sequence[str] = ()
    positive: Sequence[str] = ()
    cutoff: Sequence[str] = ()
    format: str = "text"
    confidence: Sequence[str] = ()
    reports: Sequence[str] = ()
    failing_rows: Sequence[str] = ()
    history: Sequence[str] = ()
    notify: Sequence[str] = ()
    now: Sequence[str] = ()

    def named(self) -> outputs.Outputs:
        history = self.history[0] if len(set(self.history)) == 1 else None
        return outputs.named(self.reports, self.failing_rows, history, self.notify)

    def inputs(self, loaded: Sequence[gate.Loaded] = ()) -> Iterator[Input]:
        return outputs.inputs(self.paths, [*self.data, *self.baseline], loaded)

    def notifying(self) -> "Run":
        """Only `check` goes by the variable, so that looking into a miss pages nobody."""
        address = os.environ.get("MODELCHECK_NOTIFY", "").strip()
        return replace(self, notify=[address]) if address and not self.notify else self


def mistyped(arguments: Sequence[str], why: str) -> None:
    """A mistyped command or option is a broken run like any other: its reports turn red."""
    lenient = click.Context(
        check, resilient_parsing=True, ignore_unknown_options=True, help_option_names=[]
    )
    check.parse_args(lenient, list(arguments))
    run = Run(**{key: value for key, value in lenient.params.items() if value is not None})
    run = run.notifying() if arguments[0] == "check" else run
    report = run.named().prepared(run.inputs()).deliver(gate.broken(why))
    if run.format != "text":
        show(report.render(run.format))


def _run_options(command: Callable[..., int]) -> click.Command:
    decorators: list[Callable[[Any], Any]] = [
        click.command(),
        click.argument("paths", metavar="[RULES]...", nargs=-1, type=options.PATH),
        options.single("--data", "PATH", "The table; - reads CSV from standard input."),
        options.single("--baseline", "PATH", "The table of the model to compare with."),
        click.option("--rule", "rules", metavar="CHECK", multiple=True, help="One more check."),
        options.columns,
        options.positive,
        options.single("--cutoff", "NUMBER", "Predict score >= NUMBER."),
        options.single("--confidence", "LEVEL", "Judge by intervals of this level, such as 0.95."),
        options.formats("text", "json", "markdown"),
        click.option(
            "--report",
            "reports",
            metavar="FILE",
            multiple=True,
            type=options.PLACE,
            help="Write a report: .json, .html, .md, .xml (JUnit) or .prom.",
        ),
        options.single(
            "--failing-rows",
            "FILE",
            "Write every row at fault: .parquet or .csv.",
            type=options.PLACE,
        ),
        options.single(
            "--history", "FILE", "Add the run to a file, or to postgresql://...", type=options.PLACE
        ),
        click.option(
            "--notify",
            metavar="URL",
            multiple=True,
            help="Tell this Apprise address of a closed gate. Or set MODELCHECK_NOTIFY.",
        ),
        options.single("--now", "TIME", "The time to go by, in ISO 8601."),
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
    run = Run(**given).notifying()
    with _working():
        report, planned = _checked(run)
        report = planned.deliver(report)
    try:
        show(report.render(run.format, color=has_color()))
    except Exception as error:  # the reports must agree with the exit status
        outputs.Outputs(planned.reports).deliver(gate.broken(gate.message(error)))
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
                for file in planned.reports:
                    explanation.write(file)
                text = explanation.render(run.format)
        except BaseException as error:
            report = gate.broken(*report.errors, _why(error))
        if text is None:
            text = outputs.Outputs(planned.reports).deliver(report).render(run.format)
    show(text)
    return _status(report, closed=0)


def _checked(run: Run) -> tuple[Report, outputs.Outputs]:
    named, planned = run.named(), None
    try:
        if not run.paths and not run.rules:
            raise ModelcheckError(
                "there are no rules. Name a rule file or a folder, or give --rule."
            )
        if any(is_address(str(path)) and not path.exists() for path in run.paths):
            raise ModelcheckError(  # without the address, which may hold a token
                "a rule file cannot be an address. Give each address its own --notify or --report."
            )
        refuse_repeats("--history", run.history)
        refuse_repeats("--now", run.now)
        now = NOW.read(Node(run.now[0], "--now", key="the option")) if run.now else None
        overrides = options.overrides(
            run.rules,
            run.columns,
            data=run.data,
            baseline=run.baseline,
            positive=run.positive,
            cutoff=run.cutoff,
            confidence=run.confidence,
        )
        loaded = gate.load(run.paths, overrides)
        planned = named.prepared(run.inputs(loaded))
        if planned.refusals:
            return gate.broken(*planned.refusals), planned
        return gate.run(loaded, now), planned
    except BaseException as error:
        planned = planned or named.prepared(run.inputs())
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
