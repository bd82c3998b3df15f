"""The places that a run writes to: cleared before the work starts, and filled when it ends."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from modelcheck import gate
from modelcheck.addresses import is_address
from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.reports import formats
from modelcheck.reports.files import Input, LocalFile, OutputFile, format_of, output_file

_JSON_REPORT = re.compile(rb'\{\s*"format": \d+,\s*"passed": ')


@dataclass(frozen=True)
class Outputs:
    """The places that may be written, and why the others may not."""

    reports: Sequence[OutputFile] = ()
    failing_rows: Sequence[OutputFile] = ()
    history: str | None = None
    notify: Sequence[str] = ()
    refusals: Sequence[str] = ()

    def prepared(self, inputs: Iterable[Input]) -> "Outputs":
        """Refuse what cannot be written and take old files away, before any data is read."""
        if not self.reports and not self.failing_rows and not self.history:
            return self
        used, refusals, history = list(inputs), list(self.refusals), self.history
        if history and not is_address(history) and any(map(LocalFile(history).is_part_of, used)):
            refusals.append(f"{history}: this run reads that file. Give the history another name.")
            history = None
        used += [Path(history)] if history else []

        def is_ready(file: OutputFile) -> bool:
            with _collecting(refusals):
                file.refuse_inputs(used)
                # Prometheus would take an absent file for no news. An old one shows its age.
                if file.ending != ".prom":
                    file.clear()
                file.check_writable()
                return True
            return False

        reports = list(filter(is_ready, self.reports))
        failing_rows = list(filter(is_ready, self.failing_rows))
        return Outputs(reports, failing_rows, history, self.notify, refusals)

    def deliver(self, report: Report) -> Report:
        """Write and send everything. What fails is added to the report, and turns it red."""
        errors: list[str] = []
        for file in self.failing_rows:
            from modelcheck.outputs import failing_rows

            with _collecting(errors):
                failing_rows.write(report, file)
        keys = None
        if self.history:
            from modelcheck import history

            with _collecting(errors):
                keys = history.append(self.history, _with_errors(report, errors))
        report = self._write_reports(_with_errors(report, errors))
        unsent: list[str] = []
        if self.notify:
            from modelcheck.outputs import notify

            with _collecting(unsent):
                notify.send(self.notify, report, self.history, keys)
        return self._write_reports(_with_errors(report, unsent)) if unsent else report

    def _write_reports(self, report: Report) -> Report:
        errors: list[str] = []
        written = []
        for file in self.reports:
            with _collecting(errors):
                file.write(formats.for_file(report, file))
                written.append(file)
        if not errors:
            return report
        for file in written:  # they say too little now, and may not be writable again
            with suppress(ModelcheckError):
                file.clear()
        return replace(self, reports=written)._write_reports(_with_errors(report, errors))


def named(
    reports: Iterable[str],
    failing_rows: Iterable[str] = (),
    history: str | None = None,
    notify: Sequence[str] = (),
) -> Outputs:
    """The places, as typed. Old reports that cannot be a table are taken away at once.

    The rest must wait for the rule files to load, which runs plugins and may never end.
    """
    refusals: list[str] = []
    files, rows = [], []
    for place in reports:
        with _collecting(refusals):
            file = output_file(place)
            format_of(file.name)
            files.append(file)
            with suppress(ModelcheckError, OSError):  # `prepared` will say what is wrong
                if _is_old_report(file):
                    file.clear()
    for place in failing_rows:
        with _collecting(refusals):
            if (file := output_file(place)).ending not in (".parquet", ".csv"):
                raise ModelcheckError(f"{file.name}: failing rows go to .parquet or .csv.")
            rows.append(file)
    return Outputs(files, rows, history, notify, refusals)


def _is_old_report(file: OutputFile) -> bool:
    if not isinstance(file, LocalFile) or not file.path.is_file():
        return False
    with file.path.open("rb") as stream:
        start = stream.read(200)
    starts = {
        ".json": _JSON_REPORT.match(start),
        ".html": start.startswith(b"<!doctype html>"),
        ".md": start.startswith(b"## "),
        ".xml": b'<testsuites name="modelcheck"' in start,
    }
    return bool(starts.get(file.ending))


@contextmanager
def _collecting(errors: list[str]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        errors.append(gate.message(error))


def _with_errors(report: Report, errors: Sequence[str]) -> Report:
    return replace(report, suites=report.suites + gate.broken(*errors).suites)
