"""The door from pytest. It loads on every run in the environment, so it imports nothing more
until a rule file or a report is asked for."""

from collections.abc import Generator
from pathlib import Path

import pytest

from modelcheck.rules import ENDINGS


class ModelcheckWarning(UserWarning):
    """A rule missed, but does not close the gate."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelcheck")
    group.addoption("--modelcheck-data", metavar="PATH", help="The table for every rule file.")
    group.addoption("--modelcheck-baseline", metavar="PATH", help="The baseline model's table.")
    group.addoption(
        "--modelcheck-report",
        metavar="FILE",
        action="append",
        default=[],
        help="Write a report: .json, .html, .md, .xml or .prom. May be repeated.",
    )


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    try:
        return (yield)
    except Exception:  # no session will start, and an old green report must not survive
        if getattr(early_config.known_args_namespace, "modelcheck_report", None):
            from modelcheck.pytest_plugin.reporting import write_red

            write_red(early_config, "pytest could not start, so no rule was checked.")
        raise


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "modelcheck: a rule from a *.modelcheck.yaml file")
    if config.getoption("modelcheck_report") and not config.getoption("collectonly"):
        from modelcheck.pytest_plugin.reporting import Reporter

        config.pluginmanager.register(Reporter(config), "modelcheck-reporter")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not file_path.name.endswith(ENDINGS):
        return None
    from modelcheck.pytest_plugin.items import RuleFile

    return RuleFile.from_parent(parent, path=file_path)
