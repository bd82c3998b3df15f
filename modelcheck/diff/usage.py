"""What the rules of a suite could read. A new key that none of them reads changes no verdict."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any

from modelcheck.rules.suite import Opaque, Rule, Suite
from modelcheck.tables.header import folded


@dataclass(frozen=True)
class Usage:
    """A suite, indexed. Where it is in doubt whether something is read, it counts as read."""

    suite: Suite
    mentions: str  # every text outside the contract that can name a column, folded
    patterns: frozenset[str]  # those that stand for several columns
    contract_keys: Mapping[str | None, set[str]]  # by folded column; `extra_columns` has none

    @classmethod
    def of(cls, suite: Suite) -> "Usage":
        """Index a suite."""
        columns = suite.columns
        named: list[Any] = [suite.where, *suite.derive, columns.time, columns.weight, columns.id]
        named += [suite.baseline.prediction, suite.baseline.score] if suite.baseline else []
        patterns: list[str] = []
        contract_keys: dict[str | None, set[str]] = {}
        for rule in suite.rules:
            if rule.clause:
                column = folded(rule.clause.column.column) if rule.clause.column else None
                contract_keys.setdefault(column, set()).add(rule.clause.key)
                continue
            metric = rule.check.metric
            named += [rule.where, rule.by, rule.check.text.partition("(")[2]]
            patterns += rule.for_each.patterns if rule.for_each else ()
            if not metric.describes_data or metric.roles or rule.confidence or rule.sequential:
                named += asdict(rule.columns or columns).values()
        texts = {folded(text) for text in _flattened(named)}
        patterns += [text.replace("{label}", "*") for text in texts if "{label}" in text]
        return cls(suite, "\n".join(texts), frozenset(map(folded, patterns)), contract_keys)

    def keys_of(self, column: str | None) -> set[str]:
        """The keys that the contract has for a column."""
        return self.contract_keys.get(column and folded(column), set())

    def reads_column(self, column: str) -> bool:
        """Whether anything but the contract could read a column."""
        name = folded(column)
        outer = re.split(r"[.\[]", name)[0]  # a nested field is read through its column
        return bool(re.search(rf"(?<!\w){re.escape(outer)}(?!\w)", self.mentions)) or any(
            pattern == name or fnmatchcase(name, pattern) for pattern in self.patterns
        )

    def reads_table(self, key: str) -> bool:
        """Whether a rule could read the `baseline`, or the `reference`."""

        def reads(rule: Rule) -> object:
            check, metric = rule.check, rule.check.metric
            if check.anchor == key or isinstance(metric, Opaque):
                return True
            if key == "baseline":
                return metric.compares_with_baseline
            return metric.needs_reference or check.estimated or (metric.watches_slices and rule.by)

        return any(map(reads, self.suite.rules))


def _flattened(values: Iterable[Any]) -> list[str]:
    lists = (value.values() if isinstance(value, Mapping) else value for value in values if value)
    return [text for texts in lists for text in ([texts] if isinstance(texts, str) else texts)]
