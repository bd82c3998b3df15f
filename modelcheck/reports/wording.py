"""The sentences that the formats share, and users' text made fit to show."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from unicodedata import category

from modelcheck.errors import counted
from modelcheck.reports.figures import figures, number
from modelcheck.reports.summary import Outcome, is_sliced, outcomes, rule_outcome, worst
from modelcheck.results import Result, RowSample, RuleReport, SuiteReport
from modelcheck.rules.suite import Rule
from modelcheck.version import __version__

KEPT = "\n\u200c\u200d"  # the joiners are part of Persian words and of emoji
PAST_TENSE: dict[Outcome, str] = {
    "fail": "failed",
    "inconclusive": "inconclusive",
    "warn": "warned",
    "pass": "passed",
    "skipped": "skipped",
}
AGGREGATES: dict[str | None, str] = {
    "gap": "The gap is the largest slice's value minus the smallest's.",
    "ratio": "The ratio is the smallest slice's value over the largest's.",
    "average": "The average is the plain mean of the slices' values.",
}
ESTIMATE = (
    "This is an estimate from the scores, which is blind to a change in what the scores mean."
)
LONGEST_VALUE = 2000  # characters; a hash or an address must stay whole, to be copied


def printable(text: str) -> str:
    """The text, with escapes for all that could steer a terminal or hide. Line ends stay."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in KEPT or category(c) == "Zs" else ascii(c)[1:-1] for c in text
    )


def clipped(text: str, most: int) -> str:
    """Printable text. A long one loses its middle, since the ends tell values apart."""
    if len(text) > most:
        text = f"{text[: most * 2 // 3]}...{text[-(most // 3 - 3) :]}"
    return printable(text)


def one_line(text: str, most: int = 500) -> str:
    return clipped(text, most).replace("\n", "\\n")


def prose(text: str) -> str:
    """Users' text whose line ends mean nothing, such as a description."""
    return one_line(" ".join(text.split()), 1000)


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with " #2" and so on after a repeat, for formats in which they are keys."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name} #{taken[name]}"
        taken[free] = 1
    return list(taken)


def suite_keys(suites: Iterable[SuiteReport]) -> list[str]:
    return distinct(one_line(suite.name) for suite in suites)


def rule_keys(suite: SuiteReport) -> list[str]:
    """What each rule goes by from run to run. A name lets its limit change."""
    return distinct(one_line(report.rule.name or title(report.rule)) for report in suite.rules)


def verdict(suites: Sequence[SuiteReport]) -> str:
    if not suites or any(suite.error is not None for suite in suites):
        return "ERROR"
    return "PASSED" if all(suite.passed for suite in suites) else "FAILED"


def tally(suites: Sequence[SuiteReport]) -> str:
    """Such as "2 rules failed, 1 warned, 4 passed"."""
    rules = [rule for suite in suites for rule in suite.rules]
    found = Counter(rule_outcome(rule) for rule in rules if rule.error is None)
    parts = [counts({name: found[name] for name in PAST_TENSE if found[name]}, "rule")]
    if unchecked := sum(rule.error is not None for rule in rules):
        parts.insert(0, f"{counted(unchecked, 'rule')} could not be checked")
    if broken := sum(has_own_error(suite) for suite in suites):
        parts.insert(0, counted(broken, "error") if len(suites) > 1 else "could not be checked")
    return "; ".join(filter(None, parts)) or "nothing was checked"


def headline(suites: Sequence[SuiteReport]) -> str:
    return f"{verdict(suites)}: {tally(suites)}"


def error(suite: SuiteReport) -> str:
    return clipped(suite.error or "", 4000)


def has_own_error(suite: SuiteReport) -> bool:
    """Whether the suite's error is about the whole of it. Otherwise its broken rules tell it."""
    return suite.error is not None and all(rule.error is None for rule in suite.rules)


def owner(rule: Rule, suite: SuiteReport) -> str | None:
    return rule.owner or (suite.suite.owner if suite.suite else None)


def counts(found: Mapping[Outcome, int], noun: str) -> str:
    return ", ".join(
        f"{f'{count:,}' if later else counted(count, noun)} {PAST_TENSE[name]}"
        for later, (name, count) in enumerate(found.items())
    )


def slice_counts(report: RuleReport) -> str:
    noun = "window" if report.rule.every and not report.rule.by else "slice"
    return counts(outcomes(report.results), noun)


def title(rule: Rule) -> str:
    """Its name if it has one, its check, and the options that choose its rows."""
    check = one_line(" ".join(filter(None, [rule.check.text, scope(rule)])), LONGEST_VALUE)
    is_named = rule.name and rule.name != rule.check.text  # a contract's rule is its own name
    return f"{one_line(rule.name or '', 120)}: {check}" if is_named else check


def scope(rule: Rule) -> str:
    options = {
        "at cutoff": rule.check.metric.reads_predicted_labels and _cutoff(rule),
        "for each": rule.for_each and ", ".join(rule.for_each.patterns),
        "except": rule.for_each and ", ".join(rule.for_each.excluded),
        "against": rule.against,
        "by": ", ".join(rule.by),
        "sequential, every" if rule.sequential else "every": rule.every,
        "last": rule.last and duration(rule.last),
        "delay": rule.delay and duration(rule.delay),
        "where": "none" if rule.reads_all_rows else rule.where and prose(rule.where),
    }
    return one_line(" ".join(f"{key} {value}" for key, value in options.items() if value))


def slice_name(key: Mapping[str, str | None]) -> str:
    return ", ".join(f"{one_line(name, 60)}={slice_value(value)}" for name, value in key.items())


def slice_value(value: str | None) -> str:
    return "(missing)" if value is None else one_line(value, LONGEST_VALUE)


def meaning(rule: Rule) -> str:
    check = rule.check
    sentences = check.metric.meaning, AGGREGATES.get(check.aggregate), check.estimated and ESTIMATE
    return prose(" ".join(sentence for sentence in sentences if sentence))


def size(result: Result) -> str:
    support = f", support {result.support:,}" if result.support != result.rows else ""
    return counted(result.rows, "row") + support


def remarks(result: Result) -> list[str]:
    return [one_line(text, 1000) for text in (result.reason, result.note) if text]


def comparison(result: Result, rule: Rule) -> str:
    """Such as "baseline 0.83, difference -0.02 [-0.03 to -0.01]"."""
    shown = figures(result, rule)
    if not shown.compared_to:
        return ""
    difference = shown.difference and f", difference {shown.difference}"
    return f"{rule.check.anchor} {shown.compared_to}{difference}{_in(shown.difference_interval)}"


def estimate(result: Result, rule: Rule) -> str:
    """Such as "an estimate, measured 0.81". Empty for a value that was measured."""
    if not rule.check.estimated:
        return ""
    measured = figures(result, rule).measured
    return "an estimate" + (measured and f", measured {measured}")


def asides(result: Result, rule: Rule) -> list[str]:
    """What a value needs beside it to be read rightly. It holds none of the user's text."""
    return [text for text in (estimate(result, rule), comparison(result, rule)) if text]


def finding(result: Result, rule: Rule) -> str:
    """Such as "0.41 [0.32 to 0.51], needs >= 0.6 (812 rows, support 97)"."""
    shown = figures(result, rule)
    needs = f", needs {shown.limit}" if result.missed and shown.limit else ""
    parts = [f"{shown.value}{_in(shown.interval)}{needs}", *asides(result, rule)]
    return f"{'; '.join(parts)} ({size(result)})"


def in_brief(report: RuleReport) -> str:
    """A rule in one line. Slices are counted, with the pass that came closest to missing."""
    if report.error is not None:
        return "could not be checked"
    if not is_sliced(report):
        return finding(report.results[0], report.rule)
    line = slice_counts(report)
    for closest in worst((r for r in report.results if r.status == "pass"), report.rule, 1):
        value = figures(closest, report.rule).value
        line += f"; closest pass {value} at {slice_name(closest.slice)}"
        line += f" ({aside})" if (aside := estimate(closest, report.rule)) else ""
    return line


def what_was_checked(suite: SuiteReport) -> list[tuple[str, str]]:
    """Names and values that let a reader tell which rules met which data."""
    facts = []
    if (rules := suite.suite) and rules.file:
        facts.append(("rule file", str(rules.file)))
    if rules and rules.sha256:
        facts.append(("sha256", rules.sha256))
    for file, sha256 in rules.extended if rules else ():
        facts.append(("extends", f"{file}, sha256 {sha256}"))
    if rules and rules.owner:
        facts.append(("owner", rules.owner))
    for origin in suite.origins:
        notes = "".join(f"; {note}" for note in origin.notes)
        facts.append((origin.role, f"{origin.name}, {counted(origin.rows, 'row')}{notes}"))
    if rules and rules.where:
        facts.append(("where", prose(rules.where)))
    if suite.positive is not None:
        facts.append(("positive label", suite.positive))
    return [(name, one_line(value)) for name, value in facts]


def rule_file(rule: Rule) -> str | None:
    """The file that holds the rule, which may be one that its suite extends."""
    return rule.place.removesuffix(f":{rule.line}") if rule.line else None


def own_owner(rule: Rule, suite: SuiteReport) -> list[str]:
    """A remark that names the rule's owner, unless that is the owner of its file."""
    if not rule.owner or (suite.suite and suite.suite.owner == rule.owner):
        return []
    return [f"owner: {one_line(rule.owner)}"]


def row_table(sample: RowSample) -> list[list[str]]:
    """Failing rows as short lines of text, under their headings."""
    rows = (sample.columns, *sample.rows)
    return [[one_line(slice_value(cell), 100) for cell in row] for row in rows]


def signature(time: datetime) -> str:
    return f"modelcheck {__version__}, {moment(time)}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _cutoff(rule: Rule) -> str:
    return number(rule.cutoff, 12) if isinstance(rule.cutoff, float | int) else rule.cutoff or ""


def _in(interval: str) -> str:
    return interval and f" [{interval}]"


def duration(length: timedelta) -> str:
    seconds = length.total_seconds()
    size, unit = next(
        ((s, u) for s, u in ((86400, "d"), (3600, "h")) if not seconds % s), (60, "min")
    )
    return f"{seconds / size:g}{unit}"
