"""A rule file as a pytest collector, and each of its rules as a test."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, chdir
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from modelcheck import gate
from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError
from modelcheck.pytest_plugin.warning import warn_of_misses
from modelcheck.reports.text import misses, printable
from modelcheck.reports.wording import has_own_error, rule_file
from modelcheck.results import SuiteReport
from modelcheck.rules.load import Overrides
from modelcheck.rules.options import TABLES, as_keys
from modelcheck.rules.suite import Rule, Suite

_WORDS = {">=": "ge", "≥": "ge", "<=": "le", "≤": "le", "==": "eq", ">": "gt", "<": "lt"}


@dataclass(eq=False)
class Run:
    """What the rule files of one pytest session share."""

    folder: Path  # where pytest was started
    tables: Overrides  # from the options
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    loaded: dict[Path, gate.Loaded] = field(default_factory=dict)
    reports: dict[Path, SuiteReport] = field(default_factory=dict)
    refusals: Sequence[str] = ()  # of report files; then no table is read
    cache: Cache = field(default_factory=Cache)

    def at_home(self) -> AbstractContextManager[None]:
        """Paths are relative to where pytest was started, and a test may have moved since."""
        return chdir(self.folder)

    def load(self, path: Path) -> gate.Loaded:
        if path not in self.loaded:
            shown = path.relative_to(self.folder) if path.is_relative_to(self.folder) else path
            with self.at_home():
                [self.loaded[path]] = gate.load([shown], self.tables)
        return self.loaded[path]

    def check(self, path: Path) -> SuiteReport:
        if path not in self.reports:
            with self.at_home():
                report = gate.run([self.load(path)], self.now, self.cache)
            [self.reports[path]] = report.suites
        return self.reports[path]

    def pytest_collection_modifyitems(self, config: pytest.Config) -> None:
        """Called only if an option names a table, which must not go unchecked in silence."""
        if not self.loaded:
            options = " and ".join(f"--modelcheck-{key}" for key in self.tables)
            why = f"pytest collected no *.modelcheck.yaml file to use {options}. Name one."
            report = pytest.CollectReport("modelcheck", "failed", why, [])
            config.hook.pytest_collectreport(report=report)


_RUN = pytest.StashKey[Run]()


def run_of(config: pytest.Config) -> Run:
    if _RUN not in config.stash:
        given = {key: config.getoption(f"modelcheck_{key}", []) for key in TABLES}
        try:
            tables = as_keys(given, "--modelcheck-")
        except ModelcheckError as error:
            raise pytest.UsageError(printable(str(error))) from None
        config.stash[_RUN] = Run(config.invocation_params.dir, tables)
    return config.stash[_RUN]


class RuleFile(pytest.File):
    def collect(self) -> Iterator["RuleItem"]:
        suite = run_of(self.config).load(self.path)
        if not isinstance(suite, Suite):
            raise self.CollectError(printable(str(suite.error)))
        for index, name in enumerate(ids_of(suite.rules)):
            yield RuleItem.from_parent(self, name=name, index=index, rule=suite.rules[index])


class RuleItem(pytest.Item):
    def __init__(self, *, index: int, rule: Rule, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.index, self.rule = index, rule
        self.add_marker("modelcheck")

    def runtest(self) -> None:
        run = run_of(self.config)
        if run.refusals:
            pytest.fail(printable("\n".join(run.refusals)), pytrace=False)
        suite = run.check(self.path)
        if has_own_error(suite):
            pytest.fail(printable(str(suite.error)), pytrace=False)
        report = suite.rules[self.index]
        if not report.passed:
            pytest.fail(misses(report, suite), pytrace=False)
        file = str(run.folder / (rule_file(self.rule) or self.path))
        warn_of_misses(report, suite, file, self.rule.line or 1)

    def reportinfo(self) -> tuple[Path, int, str]:
        """The collected file, even for a rule that it takes from another: the report goes by it."""
        is_own = run_of(self.config).folder / (rule_file(self.rule) or "") == self.path
        return self.path, (self.rule.line or 1) - 1 if is_own else 0, self.name


def ids_of(rules: Sequence[Rule]) -> list[str]:
    """Unique, since xdist runs only the first of two tests with one id."""
    ids: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for rule in rules:
        first = name = _id(rule)
        while name in ids:
            repeats[first] = repeats.get(first, 1) + 1
            name = f"{first}-{repeats[first]}"
        ids[name] = None
    return list(ids)


def _id(rule: Rule) -> str:
    """The rule's name, or a slug that `-k` can match, such as `recall-ge-0.6-by-country`."""
    if rule.name:
        return re.sub(":{2,}", ":", printable(" ".join(rule.name.split())))
    words = [re.sub("|".join(_WORDS), lambda match: f" {_WORDS[match[0]]} ", rule.check.text)]
    words += ["by", *rule.by] if rule.by else []
    words += ["every", rule.every] if rule.every else []
    return "-".join(re.findall(r"[\w.]+", " ".join(words).replace("%", "pct")))
