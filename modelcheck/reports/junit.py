"""The report for a CI system's test tab: a test case for each rule."""

from datetime import UTC
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from modelcheck.reports import summary, text, wording
from modelcheck.reports.run import RunReport
from modelcheck.results import RuleReport, SuiteReport
from modelcheck.version import __version__


def render(report: RunReport) -> str:
    root = Element("testsuites", name="modelcheck")
    # A file with no test in it would show as green.
    suites = report.suites or (SuiteReport("modelcheck"),)
    time = f"{report.time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
    for name, suite in zip(wording.suite_keys(suites), suites, strict=True):
        element = SubElement(root, "testsuite", name=name, timestamp=time)
        properties = SubElement(element, "properties")
        for fact, value in [("version", __version__), *wording.what_was_checked(suite)]:
            SubElement(properties, "property", name=fact, value=value)
        if not suite.rules or wording.has_own_error(suite):
            message = wording.error(suite) or "Nothing was checked."
            case = SubElement(element, "testcase", classname=name, name="can be checked")
            SubElement(case, "error", message=message, type="ModelcheckError").text = message
        for key, rule in zip(wording.rule_keys(suite), suite.rules, strict=True):
            _fill(SubElement(element, "testcase", classname=name, name=key), rule, suite)
        _count(element)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _fill(case: Element, report: RuleReport, suite: SuiteReport) -> None:
    if file := wording.rule_file(report.rule):
        case.set("file", wording.one_line(file))
        case.set("line", str(report.rule.line))
    if report.error is not None:
        message = wording.clipped(report.error, 4000)
        detail = SubElement(case, "error", message=message, type="ModelcheckError")
    elif report.passed:
        detail = SubElement(case, "system-out")
    else:
        message = f"{wording.title(report.rule)}: {wording.in_brief(report)}"
        detail = SubElement(case, "failure", message=message, type=summary.rule_outcome(report))
    detail.text = text.misses(report, suite)


def _count(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
