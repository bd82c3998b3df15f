"""The outcome of one run, and the ways to show or save it."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelcheck.reports import files, formats
from modelcheck.reports.run import RunReport

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from modelcheck.explain import Explanation


class Report(RunReport):
    """What every rule file of a run found. It is true only if the gate is open."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain lists and dicts."""
        from modelcheck.reports.json import to_dict

        return to_dict(self)

    def to_polars(self) -> "pl.DataFrame":
        """A row for each result."""
        from modelcheck.reports.frame import to_polars

        return to_polars(self)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each result."""
        return self.to_polars().to_pandas()

    def render(self, format: str = "text", color: bool = False) -> str:
        """The report as text, json, markdown, html, junit or prom. Only text has colour."""
        return formats.render(self, format, color)

    def write(self, path: str | PathLike[str]) -> None:
        """Replace the file in one step. Its ending gives the format."""
        files.replace(Path(path), formats.for_file(self, path))

    def explain(self) -> "Explanation":
        """The slices and the rows behind each miss. This reads the tables again."""
        from modelcheck.explain import explain

        return explain(self)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        from modelcheck.reports.wording import headline

        return f"<Report {headline(self.suites)}>"

    def _repr_html_(self) -> str:
        from modelcheck.reports.notebook import render

        return render(self)
