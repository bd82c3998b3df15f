"""Rows dated after now. They tell of a wrong clock or time zone, and `last` never sees them."""

from collections.abc import Sequence
from dataclasses import replace
from operator import add

from modelcheck.errors import ModelcheckError, counted
from modelcheck.plan import RulePlan
from modelcheck.read.requests import request_of
from modelcheck.rows.windows import EPOCH, micros
from modelcheck.tables.computed import load

LATEST = micros(EPOCH.replace(year=9998))


def future_notes(plans: Sequence[RulePlan]) -> tuple[str, ...]:
    """A note on the data, if a rule goes by time. Only the time column after now is read."""
    plan = next((plan for plan in plans if plan.scope.time), None)
    if not (plan and plan.suite.data and (time := plan.scope.time)):
        return ()
    request = request_of([plan], {time}, ((micros(plan.now) + 1, LATEST),))
    try:
        table = load(plan.suite.data, replace(request, optional=frozenset()), strict=False)
    except ModelcheckError:  # The rules report it, or else the time comes from a joined table.
        return ()
    if time not in table.kinds:
        return ()
    rows = table.parts.total(lambda part: [(0, part[time.column].count())], add).get(0, 0)
    return (f"{counted(rows, 'row')} dated after now",) if rows else ()
