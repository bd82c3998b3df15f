"""Leaving out the earlier spans that an incident has spoilt, so that it has no echo.

One bad cell makes a column unreadable, and a day of text turns a column of numbers into codes.
Were such a day read with the others, it would blind the rule once a week for five weeks.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import or_

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.plan import RulePlan
from modelcheck.read.loaded import LoadedTable, by_table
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
    has_rows = cache(_has_rows)
    candidates = {
        number: (plan, table)
        for number, (plan, table) in enumerate(zip(plans, tables, strict=True))
        if plan.weeks_back and plan.spans and not plan.spoilt_weeks
    }
    mixed = _mixed_columns(candidates.values())
    suspects = {
        number: plan
        for number, (plan, table) in candidates.items()
        if any(not kind or (table, need) in mixed for need, kind in _kinds(plan, table).items())
        and has_rows(table)
    }
    steps = range(max((len(plan.weeks_back) + 1 for plan in suspects.values()), default=0))
    by_step = [read_alone(list(suspects.values()), step) for step in steps]
    mended = list(plans)
    for (number, plan), (today, *past) in zip(
        suspects.items(), zip(*by_step, strict=True), strict=True
    ):
        if (kinds := _kinds(plan, today)) and all(kinds.values()) and has_rows(today):
            spoilt = (
                weeks
                for weeks, table in zip(plan.weeks_back, past, strict=True)
                if _kinds(plan, table) not in ({}, kinds) and has_rows(table)
            )
            mended[number] = replace(plan, spoilt_weeks=frozenset(spoilt))
    return mended


def _kinds(plan: RulePlan, table: Outcome) -> _Kinds:
    """What the rule's columns turned out to hold."""
    needs = {*plan.needs(plan.models), *plan.scope.needs}
    if isinstance(table, ModelcheckError):
        return dict.fromkeys(needs)
    faults, kinds = table.table.faults, table.table.kinds
    readable: _Kinds = {need: kinds[need] for need in needs if need in kinds}
    return readable | {need: None for need in needs if need in faults}


def _has_rows(table: Outcome) -> bool:
    """A span without rows tells nothing. One that could not be read may have had some."""
    if isinstance(table, ModelcheckError):
        return True
    return bool(table.parts.total(lambda part: [(0, part.frame.height > 0)], or_).get(0))


def _mixed_columns(readings: Iterable[tuple[RulePlan, Outcome]]) -> set[tuple[Outcome, Need]]:
    """The columns of text that hold numbers too. One pass over a table serves all its plans."""
    texts = by_table(
        (table, need)
        for plan, table in readings
        if isinstance(table, LoadedTable)
        for need, kind in _kinds(plan, table).items()
        if need.kind == "natural" and kind == "key"
    )
    return {
        (table, need)
        for table, needs in texts.items()
        for need in table.parts.total(partial(_with_numbers, set(needs)), or_)
    }


def _with_numbers(needs: set[Need], part: Part) -> Iterator[tuple[Need, bool]]:
    for need in needs:
        if part[need].unique().cast(pl.String).cast(pl.Float64, strict=False).count():
            yield need, True
