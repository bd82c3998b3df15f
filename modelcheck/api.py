"""The door from Python: `evaluate` and `assert_passes`."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from modelcheck import assertions, gate
from modelcheck.errors import ModelcheckError
from modelcheck.report import Report
from modelcheck.rules.checks import COMPARISON
from modelcheck.rules.keys import NOW
from modelcheck.rules.nodes import Node

Item = str | os.PathLike[str] | Mapping[str, Any]
Rules = Item | Iterable[Item]

_GIVE_RULES = {"rules", "contract", "extends"}  # the keys of a rule file that bring rules


def evaluate(
    rules: Rules, data: Any = None, *, now: date | str | None = None, **keys: Any
) -> Report:
    """Check predictions against rules.

    `rules` is a rule file, a folder of them, a check such as "precision >= 0.7", a mapping of
    `check` and options, or a list of these. Any top-level key of a rule file may be given too,
    and overrides the file's. `now` is the time that `last`, `age` and waivers go by.

    >>> data = {"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 0, 0]}
    >>> evaluate(["precision >= 0.7", "recall >= 0.7"], data)
    <Report FAILED: 1 rule failed, 1 passed>

    If something could not be checked it raises ModelcheckError, whose `report` has the rest.

    >>> try:
    ...     evaluate(["precision >= 0.7", "mean(absent) < 1"], data)
    ... except ModelcheckError as error:
    ...     print(error.report.passed)
    False
    """
    __tracebackhide__ = True
    return _unless_broken(_run(rules, {"data": data, **keys}, now))


def assert_passes(
    rules: Rules, data: Any = None, *, now: date | str | None = None, **keys: Any
) -> Report:
    """As `evaluate`, but raise an AssertionError that shows each miss if the gate is closed.

    Under pytest, each call is in `--modelcheck-report`, and its warnings are in the summary.

    >>> assert_passes("accuracy >= 75%", {"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 0, 0]})
    <Report PASSED: 1 rule passed>
    """
    __tracebackhide__ = True
    report = _run(rules, {"data": data, **keys}, now)
    for listener in assertions.listeners[-1:]:
        listener(report)
    if not _unless_broken(report).passed:
        from modelcheck.reports.text import misses

        failed = [
            (rule, suite) for suite in report.suites for rule in suite.rules if not rule.passed
        ]
        raise AssertionError("\n".join(misses(rule, suite) for rule, suite in failed))
    return report


def _run(rules: Rules, keys: Mapping[str, Any], now: date | str | None) -> Report:
    given = {key: value for key, value in keys.items() if value is not None}
    paths: list[Path] = []
    if isinstance(rules, Mapping) and rules.keys() & _GIVE_RULES:  # a whole rule file, as a dict
        given = {**rules, **given}
    else:
        paths, checks = _files_and_checks(rules)
        if checks or not (paths or given.keys() & _GIVE_RULES):
            given["rules"] = checks
    overrides = {key: Node(value, str(key)) for key, value in given.items()}
    try:
        time = None if now is None else NOW.read(Node(now, "now", key="'now'"))
    except ModelcheckError as error:
        return gate.broken(str(error))
    return gate.run(gate.load(paths, overrides), time)


def _unless_broken(report: Report) -> Report:
    __tracebackhide__ = True
    if report.errors:
        error = ModelcheckError("\n".join(report.errors))
        error.report = report
        raise error
    return report


def _files_and_checks(rules: Rules) -> tuple[list[Path], list[Any]]:
    is_list = isinstance(rules, Iterable) and not isinstance(rules, str | Mapping)
    items: list[Any] = list(rules) if is_list else [rules]  # type: ignore[arg-type]
    files = [Path(item) for item in items if _is_path(item)]
    return files, [item for item in items if not _is_path(item)]


def _is_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if item.endswith((".yaml", ".yml")) or os.path.exists(item):  # noqa: PTH110, never raises
        return True
    return "/" in item and not COMPARISON.search(item)
