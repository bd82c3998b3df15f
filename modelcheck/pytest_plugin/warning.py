"""How a miss that does not close the gate reaches pytest's summary."""

import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from modelcheck.results import RuleReport, SuiteReport


class ModelcheckWarning(UserWarning):
    """A rule missed, but does not close the gate."""


def warn_of_misses(report: "RuleReport", suite: "SuiteReport", file: str, line: int) -> None:
    if report.passed and any(result.missed for result in report.results):
        from modelcheck.reports.text import misses

        with warnings.catch_warnings():
            warnings.simplefilter("always")  # `-W error` must not turn `warn` into a failure
            warnings.warn_explicit(misses(report, suite), ModelcheckWarning, file, line)
