"""The values as one flat mapping, under names that MLflow and other trackers accept."""

import re

from modelcheck.reports import wording
from modelcheck.reports.run import RunReport
from modelcheck.rules.suite import Rule

LONGEST_NAME = 240  # MLflow takes 250 characters, which leaves room for a suffix


def metrics(report: RunReport) -> dict[str, float]:
    """A name tells what was measured and not its limit, so a series outlasts a change of limit."""
    values: dict[str, float] = {}
    seen: set[object] = set()
    taken: dict[str, int] = {}
    for key, suite in zip(wording.suite_keys(report.suites), report.suites, strict=True):
        for rule in suite.rules:
            start = [key] * (len(report.suites) > 1) + [_measured(rule.rule)]
            for result in rule.results:
                slices = (f"{name} {wording.slice_value(v)}" for name, v in result.slice.items())
                words = (*start, *slices)
                if (words, result.value) in seen:  # two limits on one value
                    continue
                seen.add((words, result.value))
                first = name = ".".join(map(_slug, words))[:LONGEST_NAME]
                while name in taken:
                    taken[first] += 1
                    name = f"{first}-{taken[first]}"
                taken[name] = 1  # also if it is undefined, so that the next keeps its own name
                if result.value is not None:
                    values[name] = float(result.value)
    return values


def _measured(rule: Rule) -> str:
    if rule.name:
        return rule.name
    check = rule.check
    defaults = {param.name: param.default for param in check.metric.params}
    given = [
        name if value is True else value
        for name, value in check.arguments
        if value != defaults.get(name)
    ]
    words = [check.aggregate, "estimated" * check.estimated, check.metric.name, *given]
    words += [check.label, check.average, rule.where and f"where {rule.where}"]
    words += [f"last {wording.duration(rule.last)}"] if rule.last else []
    return " ".join(str(word) for word in words if word is not None and word != "")


def _slug(text: str) -> str:
    """No slash, since MLflow may keep each metric in a file of that name."""
    return "_".join(re.findall(r"[\w-]+(?:\.\d+)?", text)) or "_"
