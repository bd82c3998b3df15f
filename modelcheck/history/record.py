"""What a history keeps of a report. It keeps no rows of data."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from modelcheck.history.runs import BROKEN, Point, RuleFacts, Run, Runs, SuiteFacts
from modelcheck.reports import summary, wording
from modelcheck.reports.figures import unit_of
from modelcheck.reports.json import to_dict
from modelcheck.reports.run import RunReport
from modelcheck.results import RuleReport, SuiteReport


def json_record(report: RunReport) -> dict[str, Any]:
    """The JSON report, less its failing rows and its notes, which may quote cells."""
    record = to_dict(report)
    for suite in record["suites"]:
        del suite["confusion"]  # with many labels it would outweigh all the rest
        for rule in suite["rules"]:
            del rule["notes"], rule["failing_rows"]
        for result in suite["results"]:
            del result["note"]
    return record


def as_history(report: RunReport, keys: Sequence[str], id: int = 1) -> Runs:
    """A history of this run alone. `keys` are what its suites go by."""
    run = Run(id, report.time, wording.verdict(report.suites), wording.tally(report.suites))
    suites = dict(zip(keys, report.suites, strict=True))
    rule_facts = {
        (key, rule_key): _rule_facts(rule, suite)
        for key, suite in suites.items()
        for rule_key, rule in zip(wording.rule_keys(suite), suite.rules, strict=True)
    }
    points = [point for key, suite in suites.items() for point in _points(run, key, suite)]
    facts = {key: suite_facts(suite) for key, suite in suites.items()}
    return Runs("this run", (run,), points, facts, rule_facts)


def suite_facts(report: SuiteReport) -> SuiteFacts:
    name, suite = wording.one_line(report.name), report.suite
    if suite is None:
        return SuiteFacts(name)
    file = full_path(suite.file) if suite.file else ""
    return SuiteFacts(name, file, suite.sha256 or "", wording.one_line(suite.owner or ""))


def full_path(file: Path) -> str:
    """A link to a file is not followed: it reads the tables beside it, so it is another suite."""
    return wording.printable(str(file.parent.resolve() / file.name))


def _rule_facts(report: RuleReport, suite: SuiteReport) -> RuleFacts:
    rule = report.rule
    limits = (limit for limit in report.results[0].limits if limit is not None)
    owner = wording.one_line(wording.owner(rule, suite) or "")
    return RuleFacts(wording.title(rule), owner, *unit_of(rule, limits))


def _points(run: Run, key: str, suite: SuiteReport) -> Iterator[Point]:
    """At least one, so that the points show each suite of a run, in order."""
    if wording.has_own_error(suite) or not suite.rules:
        why = wording.one_line(suite.error or "Nothing was checked.", 1000)
        yield Point(run, key, "", BROKEN, None, "[]", why)
    for rule_key, report in zip(wording.rule_keys(suite), suite.rules, strict=True):
        if report.error is not None:
            yield Point(
                run, key, rule_key, BROKEN, None, "[]", wording.one_line(report.error, 1000)
            )
            continue
        [worst] = summary.worst(report.results, report.rule, 1)
        finding = wording.finding(worst, report.rule)
        if worst.slice:
            finding += f" at {wording.one_line(wording.slice_name(worst.slice))}"
        if worst.missed and worst.reason:
            finding += f": {wording.one_line(worst.reason)}"
        outcome, limits = summary.outcome(worst), json.dumps(worst.limits)
        yield Point(run, key, rule_key, outcome, worst.value, limits, finding)
