"""With MODELCHECK_NO_SKIPS set, as in CI, a test that would be skipped fails."""

import os

import pytest


def _without_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("MODELCHECK_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skip((yield))
