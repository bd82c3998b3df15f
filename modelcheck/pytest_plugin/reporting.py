"""`--modelcheck-report`.

Under xdist the controller collects nothing, and results hold a user's functions, which do not
travel. So the first worker renders the reports, and the controller writes them once it has seen
that the tests agree with them.
"""

from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from typing import Any, TypedDict

import pytest

from modelcheck import gate, outputs
from modelcheck.pytest_plugin.items import RuleItem, run_of
from modelcheck.report import Report
from modelcheck.reports import files
from modelcheck.reports.text import printable
from modelcheck.results import SuiteReport
from modelcheck.rules import ENDINGS
from modelcheck.rules.suite import Suite


class Rendered(TypedDict):
    """Only plain values, which xdist can send."""

    texts: dict[str, str]  # by path
    passed: bool
    files: int
    errors: list[str]  # about the reports themselves


class Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.worker = getattr(config, "workerinput", {}).get("workerid")
        self.planned: outputs.Outputs | None = None  # stays None where nothing is collected
        self.rendered: Rendered | None = None
        self.passed: dict[str, bool] = {}  # for each rule file of which a test ran
        self.errors: list[str] = []

    def pytest_collection_finish(self) -> None:
        run = run_of(self.config)
        self.planned = _plan(self.config, list(run.loaded), list(run.loaded.values()))
        run.refusals = self.planned.refusals

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        file = report.location[0]
        if file.endswith(ENDINGS) and (report.failed or report.when == "call"):
            self.passed[file] = self.passed.get(file, True) and report.passed

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.rendered = getattr(node, "workeroutput", {}).get("modelcheck", self.rendered)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.planned and self.worker in (None, "gw0"):
            self.rendered = self._render(session, self.planned)
        if self.worker:
            if self.rendered:
                self.config.workeroutput["modelcheck"] = self.rendered  # type: ignore[attr-defined]
            return
        self.errors = self._write()
        if self.errors and session.exitstatus != pytest.ExitCode.INTERNAL_ERROR:
            session.exitstatus = pytest.ExitCode.INTERRUPTED  # 2, as on the command line

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for error in self.errors:
            terminalreporter.write_line(f"modelcheck: {printable(error)}", red=True)

    def _render(self, session: pytest.Session, planned: outputs.Outputs) -> Rendered:
        run = run_of(self.config)
        if self.worker and not planned.refusals:  # the other workers' share
            for item in session.items:
                if isinstance(item, RuleItem):
                    run.check(item.path)
        suites = [run.reports.get(path) or _not_run(one) for path, one in run.loaded.items()]
        report = Report(tuple(suites), run.now)
        if planned.refusals or not suites:
            report = gate.broken(*planned.refusals or ["pytest collected no rule file."])
        errors = list(planned.refusals)
        with run.at_home():
            try:
                texts = _texts(report, planned.reports)
            except Exception as error:
                errors.append(gate.message(error))
                report = gate.broken(*errors)
                texts = _texts(report, planned.reports)
        return Rendered(texts=texts, passed=report.passed, files=len(suites), errors=errors)

    def _write(self) -> list[str]:
        """Returns what went wrong in writing."""
        rendered, ran = self.rendered, [self.config.rootpath / file for file in self.passed]
        if rendered is None:
            return write_red(self.config, "pytest stopped before it had checked every rule.", ran)
        if rendered["passed"] and sum(self.passed.values()) != rendered["files"]:
            return write_red(self.config, "some rules were not run, or failed as tests.", ran)
        try:
            with chdir(self.config.invocation_params.dir):
                for path, text in rendered["texts"].items():
                    files.replace(Path(path), text)
        except Exception as error:
            write_red(self.config, gate.message(error), ran)
            return [gate.message(error)]
        return rendered["errors"]


def write_red(config: pytest.Config, why: str, rule_files: Iterable[Path] = ()) -> list[str]:
    planned = _plan(config, list(rule_files), [])
    with chdir(config.invocation_params.dir):
        report = planned.deliver(gate.broken(why))
    return [*planned.refusals, *report.errors[1:]]


def _plan(config: pytest.Config, paths: list[Path], loaded: list[gate.Loaded]) -> outputs.Outputs:
    # Before pytest is configured, only the options that it knew from the start are parsed.
    options = config.option if config.option.modelcheck_report else config.known_args_namespace
    reports = [Path(path) for path in options.modelcheck_report]
    tables = [*options.modelcheck_data, *options.modelcheck_baseline]
    with chdir(config.invocation_params.dir):
        return outputs.plan(reports, None, outputs.inputs(paths, tables, loaded))


def _texts(report: Report, paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): report.render(files.format_of(path)) for path in paths}


def _not_run(loaded: gate.Loaded) -> SuiteReport:
    if not isinstance(loaded, Suite):
        return loaded
    return SuiteReport(loaded.name, loaded, f"{loaded.file}: pytest ran none of its rules.")
