"""The door from pytest. It loads on every run in the environment, so it imports nothing more
until a rule file or a report is asked for."""

import traceback
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from modelcheck import assertions
from modelcheck.pytest_plugin.warning import ModelcheckWarning, warn_of_misses
from modelcheck.rules import ENDINGS

if TYPE_CHECKING:
    from modelcheck.report import Report

__all__ = ["ModelcheckWarning"]

_CONFIGURED = pytest.StashKey[bool]()


class _Assertions:
    """Hears of each call of `assert_passes`, for the summary of warnings and for the report."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.test = config, "pytest"

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self.test = collector.nodeid

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.test = nodeid

    def __call__(self, report: "Report") -> None:
        if reporter := self.config.pluginmanager.get_plugin("modelcheck-reporter"):
            reporter.add_call(report, self.test)
        caller = traceback.extract_stack(limit=3)[0]  # above this call and `assert_passes`
        for suite in report.suites:
            for rule in suite.rules:
                warn_of_misses(rule, suite, caller.filename, caller.lineno or 1)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelcheck")
    for name, metavar, help in [
        ("data", "PATH", "The table for every rule file."),
        ("baseline", "PATH", "The baseline model's table."),
        ("report", "FILE", "Write a report: .json, .html, .md, .xml or .prom. May be repeated."),
    ]:
        option = f"--modelcheck-{name}"
        group.addoption(option, metavar=metavar, action="append", default=[], help=help)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """After a broken conftest or a mistyped option no hook is called, but a cleanup is."""

    def unless_configured() -> None:
        if _CONFIGURED not in early_config.stash:
            from modelcheck.pytest_plugin.reporting import write_red

            write_red(early_config, "pytest could not start, so no rule was checked.")

    if getattr(early_config.known_args_namespace, "modelcheck_report", None):
        early_config.add_cleanup(unless_configured)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "modelcheck: a rule from a *.modelcheck.yaml file")
    if config.getoption("modelcheck_data") or config.getoption("modelcheck_baseline"):
        from modelcheck.pytest_plugin.items import run_of

        config.pluginmanager.register(run_of(config), "modelcheck-run")
    if config.getoption("modelcheck_report") and not config.getoption("collectonly"):
        from modelcheck.pytest_plugin.reporting import Reporter

        config.pluginmanager.register(Reporter(config), "modelcheck-reporter")
    listener = _Assertions(config)
    config.pluginmanager.register(listener, "modelcheck-assertions")
    assertions.listeners.append(listener)
    config.add_cleanup(lambda: assertions.listeners.remove(listener))
    config.stash[_CONFIGURED] = True


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not file_path.name.endswith(ENDINGS):
        return None
    from modelcheck.pytest_plugin.items import RuleFile

    return RuleFile.from_parent(parent, path=file_path)
