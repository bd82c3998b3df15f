"""What one run found, as plain data. Every format is a function of it."""

from dataclasses import dataclass
from datetime import datetime

from modelcheck.results import Result, SuiteReport

WHOLE_RUN = "modelcheck"  # the suite's name for an error that belongs to no rule file


@dataclass(frozen=True, repr=False)
class RunReport:
    """A report for each rule file, and the time that the run went by."""

    suites: tuple[SuiteReport, ...]
    time: datetime

    @property
    def passed(self) -> bool:
        """Whether the gate is open: everything was checked, and nothing missed as an error."""
        return bool(self.suites) and all(suite.passed for suite in self.suites)

    @property
    def errors(self) -> list[str]:
        """A message for each rule file that could not be checked in full."""
        return [suite.error for suite in self.suites if suite.error is not None]

    @property
    def results(self) -> list[Result]:
        """One for each rule and slice."""
        return [result for suite in self.suites for result in suite.results]
