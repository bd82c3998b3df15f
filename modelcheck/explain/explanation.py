"""The outcome of `explain`, and the ways to show or save it."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from modelcheck.errors import ModelcheckError, some
from modelcheck.explain import views
from modelcheck.explain.findings import Miss, SuiteFindings
from modelcheck.explain.misses import explain_suite
from modelcheck.reports import files, formats
from modelcheck.reports.run import RunReport

FORMATS = {"text": views.text, "json": views.json, "markdown": views.markdown, "html": views.html}


@dataclass(frozen=True, repr=False)
class Explanation:
    report: RunReport
    suites: tuple[SuiteFindings, ...]

    @property
    def misses(self) -> list[Miss]:
        return [miss for suite in self.suites for miss in suite.misses]

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain lists and dicts."""
        return views.to_dict(self.report, self.suites)

    def render(self, format: str = "text") -> str:
        if format not in FORMATS:
            raise ModelcheckError(f"an explanation has no format {format!r}. Use {some(FORMATS)}.")
        return FORMATS[format](self.report, self.suites)

    def write(self, path: str | PathLike[str]) -> None:
        """Replace the file in one step. JUnit and Prometheus hold verdicts, so they get those."""
        file = files.output_file(path)
        format = files.format_of(file.name)
        file.write(
            self.render(format) if format in FORMATS else formats.for_file(self.report, file)
        )

    def __bool__(self) -> bool:
        """The verdict, so that `assert report.explain()` cannot pass a closed gate."""
        return self.report.passed

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<Explanation: {views.tally(self.suites)}>"

    def _repr_html_(self) -> str:
        return views.html(self.report, self.suites, "notebook.html")


def explain(report: RunReport) -> Explanation:
    return Explanation(report, tuple(explain_suite(suite, report.time) for suite in report.suites))
