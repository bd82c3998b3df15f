"""The files that a run leaves behind. However the run ends, no old green report survives it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from modelcheck import gate
from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.reports.files import check_writable
from modelcheck.rules.document import read_bytes
from modelcheck.rules.suite import Suite
from modelcheck.tables.sources import FileSource, Source


@dataclass(frozen=True)
class Outputs:
    """The places that may be written, and why the others may not."""

    reports: Sequence[Path] = ()
    history: Path | None = None
    refusals: Sequence[str] = ()

    def deliver(self, report: Report) -> Report:
        """Write everything. What cannot be written is added to the report, and turns it red."""
        if self.history:
            from modelcheck import history

            report = _with_errors(report, _attempt(history.append, self.history, report))
        errors = {path: _attempt(report.write, path) for path in self.reports}
        if failed := [error for found in errors.values() for error in found]:
            written = [path for path, found in errors.items() if not found]
            return Outputs(written).deliver(_with_errors(report, failed))
        return report


def plan(reports: Sequence[Path], history: Path | None, inputs: Iterator[Path]) -> Outputs:
    """Find out what can be written, before any data is read."""
    if not reports and not history:
        return Outputs()
    used = list(inputs)
    refusals = []
    if history and history.resolve() in {path.resolve() for path in used}:
        refusals.append(f"{history}: this run reads that file. Give the history another name.")
        history = None
    used += [history] if history else []
    errors = {path: _attempt(check_writable, path, used) for path in reports}
    refusals += [error for found in errors.values() for error in found]
    return Outputs([path for path, found in errors.items() if not found], history, refusals)


def inputs(
    paths: Sequence[Path], tables: Sequence[str], loaded: Sequence[gate.Loaded] = ()
) -> Iterator[Path]:
    """The files that a run reads: its rule files, their tables, and those that options name."""
    suites = [suite for suite in loaded if isinstance(suite, Suite)]
    sources: list[Source] = [FileSource(table) for table in tables]
    sources += [source for table in tables for source in _possible_tables(table, Path())]
    for suite in suites:
        own = [suite.data, suite.targets, suite.reference, suite.baseline and suite.baseline.data]
        sources += [source for source in own if source]
    sound = {suite.file.absolute() for suite in suites if suite.file}
    for file in gate.rule_files(paths):
        yield file
        if file.absolute() not in sound:
            with suppress(ModelcheckError):
                sources += _possible_tables(read_bytes(file).decode(errors="replace"), file.parent)
    for source in dict.fromkeys(sources):
        yield from source.local_files()


def _possible_tables(yaml: str, base: Path) -> list[Source]:
    """Broken YAML still names tables, and a JSON one could be mistaken for a report."""
    text = re.sub(r"(?m)(^|\s)#.*", "", yaml)
    values = (value.strip() for value in re.split(r"""["'\n,{}]|:\s""", text))
    return [FileSource(value, base) for value in values if value.lower().endswith(".json")]


def _attempt(action: Callable[..., object], *arguments: object) -> list[str]:
    try:
        action(*arguments)
    except BaseException as error:
        return [gate.message(error)]
    return []


def _with_errors(report: Report, errors: Sequence[str]) -> Report:
    return replace(report, suites=report.suites + gate.broken(*errors).suites)
