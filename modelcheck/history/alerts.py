"""What people have yet to be told: which rules began to close the gate, and which recovered.

An alert is stored before its message goes out, and marked afterwards. So a message that fails, or
whose run is killed, is left for the next run.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from modelcheck.history import record
from modelcheck.history.database import Place, opened
from modelcheck.history.runs import RuleFacts, SuiteHistory, Trend, is_wholly_broken
from modelcheck.history.store import history_in
from modelcheck.history.text import state
from modelcheck.reports import wording
from modelcheck.reports.run import RunReport


class Alert(NamedTuple):
    suite: str
    rule: str  # empty if the whole suite cannot be checked
    facts: RuleFacts
    finding: str
    state: str  # since when
    recovered: bool = False


class _Stored(NamedTuple):
    since: str
    finding: str
    sent: int


def of_run(report: RunReport) -> list[Alert]:
    """Everything that closes the gate in this run, for want of a history that knows more."""
    run = record.as_history(report, wording.suite_keys(report.suites))
    when = f"in the run of {wording.moment(report.time)}"
    closing = (trend for suite in run.suites for trend in suite.misses if trend.closes_gate)
    return [_alert(trend, when) for trend in closing]


@contextmanager
def untold(place: Place, suites: Sequence[str]) -> Iterator[list[Alert]]:
    """The news of these suites. It counts as told if the block ends without an error."""
    if not suites:
        yield []
        return
    with opened(place, write=True) as database:
        history = history_in(database, place, suites)
        rows = database.select("alerts", "suite, rule, since, finding, sent")
        news: list[Alert] = []
        for suite in history.suites:
            stored = {rule: _Stored(*rest) for key, rule, *rest in rows if key == suite.key}
            closing = {trend.rule: trend for trend in suite.misses if trend.closes_gate}
            for rule, trend in closing.items():
                if rule not in stored:
                    since = wording.moment(trend.streak[-1].run.time)
                    finding = trend.points[-1].finding
                    database.insert("alerts", [(suite.key, rule, since, finding, 0)])
                if rule not in stored or not stored[rule].sent:
                    news.append(_alert(trend, state(trend)))
            if not is_wholly_broken(suite.runs[-1]):  # a run that checked nothing mends nothing
                news += [_recovery(suite, r, old) for r, old in stored.items() if r not in closing]
    yield news
    if news:
        with opened(place, write=True) as database:
            for alert in news:
                change = (
                    "DELETE FROM {alerts}" if alert.recovered else "UPDATE {alerts} SET sent = 1"
                )
                database.execute(f"{change} WHERE suite = ? AND rule = ?", alert.suite, alert.rule)


def _alert(trend: Trend, when: str) -> Alert:
    return Alert(trend.suite, trend.rule, trend.facts, trend.points[-1].finding, when)


def _recovery(suite: SuiteHistory, rule: str, old: _Stored) -> Alert:
    when = f"it had closed the gate since {old.since}" + ("" if old.sent else f": {old.finding}")
    for trend in suite.trends:
        if trend.rule == rule:
            return _alert(trend, when)._replace(recovered=True)
    finding = "no longer in its rule file" if rule else "checked again"
    return Alert(suite.key, rule, RuleFacts(rule, suite.facts.owner), finding, when, recovered=True)
