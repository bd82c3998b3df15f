"""Leaving out the earlier spans that an incident has spoilt, so that it has no echo.

One bad cell makes a column unreadable, and a day of text turns a column of numbers into codes.
Were such a day read with the others, it would blind the rule once a week for five weeks.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import or_

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.plan import RulePlan
from modelcheck.read.loaded import LoadedTable
from modelcheck.rows import Part
from modelcheck.tables.table import Need

Outcome = LoadedTable | ModelcheckError
_Kinds = dict[Need, str | None]  # None for a column that cannot be read


def without_spoilt_spans(
    plans: Sequence[RulePlan],
    tables: Sequence[Outcome],
    read_alone: Callable[[list[RulePlan], int], list[Outcome]],
) -> list[RulePlan]:
    """`read_alone` reads, for some plans, only their own span moved back by so many steps."""
    suspects = {
        number: plan
        for number, (plan, table) in enumerate(zip(plans, tables, strict=True))
        if plan.weeks_back and plan.spans and not plan.spoilt_weeks and _is_suspect(plan, table)
    }
    steps = range(max((len(plan.weeks_back) + 1 for plan in suspects.values()), default=0))
    by_step = [read_alone(list(suspects.values()), step) for step in steps]
    mended = list(plans)
    for (number, plan), (today, *past) in zip(
        suspects.items(), zip(*by_step, strict=True), strict=True
    ):
        if (kinds := _kinds(plan, today)) and all(kinds.values()):
            spoilt = (
                weeks
                for weeks, table in zip(plan.weeks_back, past, strict=True)
                if _kinds(plan, table) not in ({}, kinds)
            )
            mended[number] = replace(plan, spoilt_weeks=frozenset(spoilt))
    return mended


def _kinds(plan: RulePlan, table: Outcome) -> _Kinds:
    """What the rule's columns turned out to hold. A span without rows tells nothing."""
    needs = {*plan.needs(plan.models), *plan.scope.needs}
    if isinstance(table, ModelcheckError):
        return dict.fromkeys(needs)
    if not table.parts.total(lambda part: [(0, part.frame.height > 0)], or_).get(0):
        return {}
    faults, kinds = table.table.faults, table.table.kinds
    readable: _Kinds = {need: kinds[need] for need in needs if need in kinds}
    return readable | {need: None for need in needs if need in faults}


def _is_suspect(plan: RulePlan, table: Outcome) -> bool:
    kinds = _kinds(plan, table)
    if isinstance(table, ModelcheckError) or not all(kinds.values()):
        return True
    texts = [need for need, kind in kinds.items() if need.kind == "natural" and kind == "key"]

    def numbers(part: Part) -> list[tuple[int, bool]]:
        values = (part[need].unique().cast(pl.String) for need in texts)
        return [(0, any(cells.cast(pl.Float64, strict=False).count() for cells in values))]

    return bool(texts and table.parts.total(numbers, or_).get(0))
