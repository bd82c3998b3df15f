"""A history, and the ways to narrow, show or save it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.history import text
from modelcheck.history.runs import Runs, summed_up
from modelcheck.reports import files

FORMAT_BY_ENDING = {".html": "html", ".json": "json"}
Reports = dict[int, dict[str, Any]]  # the JSON report of each run, by its id


@dataclass(frozen=True)
class History(Runs):
    """The runs that `read` found."""

    reports: Callable[[], Reports] = field(default=dict, repr=False)  # large, so read on demand

    def only(self, suites: Iterable[str] = (), failing: bool = False) -> "History":
        """The history of the suites with these names, and of the rules that close the gate now."""
        kept = self.suites
        if names := {suites} if isinstance(suites, str) else set(suites):
            known = {name for suite in kept for name in (suite.key, suite.facts.name)}
            for name in sorted(names - known):
                remedy = did_you_mean(name, known) or f" It has {some(sorted(known)) or 'none'}."
                raise ModelcheckError(f"{self.name}: there is no suite {some([name])}.{remedy}")
            kept = [suite for suite in kept if names & {suite.key, suite.facts.name}]
        if failing:
            kept = [suite for suite in kept if any(trend.closes_gate for trend in suite.trends)]
        if not names and not failing:
            return self
        keys = {suite.key for suite in kept}
        points = [point for point in self.points if point.suite in keys]
        runs = (summed_up(run, list(own)) for run, own in groupby(points, lambda p: p.run))
        reports = partial(self._reports_of, keys)
        return replace(self, runs=tuple(runs), points=points, only_failing=failing, reports=reports)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain lists and dicts."""
        trends = [
            {
                "suite": trend.suite,
                "rule": trend.rule,
                "owner": trend.facts.owner or None,
                "outcome": trend.points[-1].outcome,
                "failing_since": trend.streak[-1].run.time.isoformat() if trend.streak else None,
            }
            for trend in self.trends()
        ]
        reports = self.reports()
        return {"format": 1, "runs": [reports[run.id] for run in self.runs], "trends": trends}

    def render(self, format: str = "text") -> str:
        """The history as text, json or html."""
        if format == "text":
            return text.render(self)
        if format == "json":
            return json.dumps(self.to_dict()) + "\n"
        if format == "html":
            from modelcheck.history import overview

            return overview.render(self)
        raise ModelcheckError(f"A history has no format {format!r}. Use text, json or html.")

    def write(self, path: str | PathLike[str]) -> None:
        """Replace the file in one step. Its ending gives the format."""
        file = files.output_file(path)
        if (format := FORMAT_BY_ENDING.get(file.ending)) is None:
            raise ModelcheckError(f"{file.name}: a history's report ends in .html or .json.")
        file.refuse_inputs([Path(self.name)])
        file.write(self.render(format))

    def _reports_of(self, keys: set[str]) -> Reports:
        reports = self.reports()
        for run, points in groupby(self.points, lambda point: point.run):
            report = reports[run.id]
            own_keys = [key for key, _ in groupby(point.suite for point in points)]
            pairs = zip(own_keys, report["suites"], strict=False)
            report["suites"] = [suite for key, suite in pairs if key in keys]
            report["passed"] = all(suite["passed"] for suite in report["suites"])
        return reports
