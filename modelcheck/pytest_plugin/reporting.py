"""`--modelcheck-report`: the rule files that pytest collected, and each call of `assert_passes`.

Each process that runs tests gathers its share. Under xdist the workers send theirs to the
controller, which writes the reports once it has seen that the tests agree with them.
"""

from collections.abc import Generator, Iterable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import pytest

from modelcheck import gate, outputs
from modelcheck.pytest_plugin.items import run_of
from modelcheck.pytest_plugin.portable import packed, unpacked
from modelcheck.report import Report
from modelcheck.reports.text import printable
from modelcheck.results import SuiteReport
from modelcheck.rules import ENDINGS
from modelcheck.rules.load import default_name
from modelcheck.rules.suite import Suite

_NOTHING = "pytest collected no rule file, and no test called assert_passes."
_RAN_TO_THE_END = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)


class Share(TypedDict):
    """What one process found, in values that xdist can send. Suites are `packed`."""

    collected: dict[str, bytes]  # by rule file: what to report if no process checked it
    checked: dict[str, bytes]
    calls: list[tuple[str, bytes]]  # of `assert_passes`, each with its test's id
    writable: list[str]  # the names of the report files that were not refused
    refusals: list[str]


class Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.outputs = _named(config)
        self.planned: outputs.Outputs | None = None  # stays None where nothing is collected
        self.calls: list[tuple[str, bytes]] = []
        self.shares: list[Share | None] = []  # None for a worker that died
        self.passed: dict[str, bool] = {}  # for each rule file of which a test ran
        self.errors: list[str] = []

    def add_call(self, report: Report, test: str) -> None:
        for suite in report.suites:
            name = test if suite.name == default_name(None) else f"{suite.name} ({test})"
            self.calls.append((test, self._packed(replace(suite, name=name))))

    def pytest_collection_finish(self) -> None:
        run = run_of(self.config)
        self.planned = _prepared(self.outputs, self.config, run.loaded, run.loaded.values())
        run.refusals = self.planned.refusals

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """A test that fails on its way to `assert_passes` leaves its model unchecked."""
        report = yield
        code = getattr(getattr(item, "function", None), "__code__", None)
        asserts = code and "assert_passes" in code.co_names
        if report.failed and asserts and all(test != item.nodeid for test, _ in self.calls):
            why = "the test failed before it reached assert_passes."
            self.calls.append((item.nodeid, self._packed(SuiteReport(item.nodeid, error=why))))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        file = report.location[0]
        if file.endswith(ENDINGS) and (report.failed or report.when == "call"):
            self.passed[file] = self.passed.get(file, True) and report.passed

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.shares.append(getattr(node, "workeroutput", {}).get("modelcheck"))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self.config, "workerinput"):
            self.config.workeroutput["modelcheck"] = self._share()  # type: ignore[attr-defined]
            return
        self.errors = self._write(self.shares or [self._share()], session)
        if self.errors and session.exitstatus != pytest.ExitCode.INTERNAL_ERROR:
            session.exitstatus = pytest.ExitCode.INTERRUPTED  # 2, as on the command line

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for error in self.errors:
            terminalreporter.write_line(f"modelcheck: {printable(error)}", red=True)

    def _packed(self, suite: SuiteReport) -> bytes:
        return packed(suite, any(file.ending == ".html" for file in self.outputs.reports))

    def _share(self) -> Share | None:
        if self.planned is None:
            return None
        run = run_of(self.config)
        with run.at_home():
            return Share(
                collected={str(p): self._packed(_not_run(it)) for p, it in run.loaded.items()},
                checked={str(path): self._packed(suite) for path, suite in run.reports.items()},
                calls=self.calls,
                writable=[file.name for file in self.planned.reports],
                refusals=list(self.planned.refusals),
            )

    def _write(self, all_shares: list[Share | None], session: pytest.Session) -> list[str]:
        """Returns what went wrong with the report files themselves."""
        shares = [share for share in all_shares if share]
        if not shares:
            ran = [self.config.rootpath / file for file in self.passed]
            why = "pytest stopped before it had checked every rule."
            return write_red(self.config, why, ran, self.outputs)
        first = shares[0]
        suites = [] if first["refusals"] else _suites(shares)
        report = Report(tuple(suites), run_of(self.config).now)
        errors = first["refusals"] or ([] if suites else [_NOTHING])
        is_whole = all(all_shares) and session.exitstatus in _RAN_TO_THE_END
        if report.passed and (not is_whole or session.shouldfail or session.shouldstop):
            errors = ["pytest stopped before it had run every test."]
        elif report.passed and sum(self.passed.values()) != len(first["collected"]):
            errors = ["some rules were not run, or failed as tests."]
        report = replace(report, suites=report.suites + gate.broken(*errors).suites)
        files = [file for file in self.outputs.reports if file.name in first["writable"]]
        delivered = outputs.Outputs(files).deliver(report)
        return [*first["refusals"], *delivered.errors[len(report.errors) :]]


def write_red(
    config: pytest.Config,
    why: str,
    rule_files: Iterable[Path] = (),
    named: outputs.Outputs | None = None,
) -> list[str]:
    planned = _prepared(named or _named(config), config, rule_files, [])
    return [*planned.refusals, *planned.deliver(gate.broken(why)).errors[1:]]


def _suites(shares: list[Share]) -> list[SuiteReport]:
    suites = []
    for file, not_run in shares[0]["collected"].items():
        found = [unpacked(share["checked"][file]) for share in shares if file in share["checked"]]
        suites.append(min(found or [unpacked(not_run)], key=lambda suite: suite.passed))
    calls = sorted((call for share in shares for call in share["calls"]), key=lambda call: call[0])
    return suites + [unpacked(suite) for _, suite in calls]


def _options(config: pytest.Config) -> Any:
    """Before pytest is configured, only the options that it knew from the start are parsed."""
    return config.option if config.option.modelcheck_report else config.known_args_namespace


def _named(config: pytest.Config) -> outputs.Outputs:
    with chdir(config.invocation_params.dir):
        return outputs.named(_options(config).modelcheck_report)


def _prepared(
    named: outputs.Outputs,
    config: pytest.Config,
    paths: Iterable[Path],
    loaded: Iterable[gate.Loaded],
) -> outputs.Outputs:
    tables = [*_options(config).modelcheck_data, *_options(config).modelcheck_baseline]
    with chdir(config.invocation_params.dir):
        return named.prepared(outputs.inputs(list(paths), tables, list(loaded)))


def _not_run(loaded: gate.Loaded) -> SuiteReport:
    if not isinstance(loaded, Suite):
        return loaded
    return SuiteReport(loaded.name, loaded, f"{loaded.file}: pytest ran none of its rules.")
