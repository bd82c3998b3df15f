"""The pipeline: from a suite of rules to its report.

    plan -> read -> survey -> measure -> values -> intervals -> judge

Each stage ends before the next begins, and returns frozen values. For each plan that is either what
the next stage needs or an error, which the later stages hand on. So one broken rule leaves the
others their verdicts.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import TypeVar

from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError, at
from modelcheck.intervals import intervals_of
from modelcheck.measure import MeasuredRule, bind, fit, measure
from modelcheck.pictures import Picture
from modelcheck.plan import RulePlan, refuse_unsound
from modelcheck.progress import step
from modelcheck.read import RuleTables, expanded, read
from modelcheck.results import Confusion, SuiteReport
from modelcheck.rules.suite import Suite
from modelcheck.survey import survey
from modelcheck.tables.table import Origin
from modelcheck.values import values_of
from modelcheck.verdict import Evidence, judge

A = TypeVar("A")
B = TypeVar("B")


def check(suite: Suite, now: datetime, shared: Cache) -> SuiteReport:
    """`shared` has what other rule files of the run have read and measured."""
    by_rule = expanded([RulePlan(suite, rule, now) for rule in suite.rules])
    plans = [error or plan for own in by_rule for plan, error in own]
    tables, measured = measure_plans(plans, shared)
    outcomes = iter(_each(_evidence, measured))
    rules = tuple(
        judge(rule, [(plan.column, next(outcomes)) for plan, _ in own], suite.timezone, now)
        for rule, own in zip(suite.rules, by_rule, strict=True)
    )

    errors = dict.fromkeys(rule.error for rule in rules if rule.error)
    sound = _sound(measured)
    labels = (rule.rule.survey.labels for rule in sound)
    return SuiteReport(
        suite.name,
        suite,
        error="\n".join(errors) or None,
        rules=rules if _sound(tables) else (),
        origins=_origins(_sound(tables)),
        positive=next(filter(None, (own.positive_name for own in labels if own)), None),
        confusion=_confusion(sound),
        pictures=cache(partial(_pictures, suite, sound)),
    )


def measure_plans(
    plans: Sequence[RulePlan | ModelcheckError], shared: Cache, everything: bool = False
) -> tuple[list[RuleTables | ModelcheckError], list[MeasuredRule | ModelcheckError]]:
    """The stages that look at rows. With `everything`, columns that no rule needs are read too."""
    tables = _together(
        partial(read, cache=shared, everything=everything), _each(_unless_unsound, plans)
    )
    with step("Looking for the labels and the slices"):
        surveys = _together(partial(survey, cache=shared), tables)
    rules = _each(partial(bind, cache=shared), _together(fit, surveys))
    return tables, _together(partial(measure, cache=shared), rules)


def _unless_unsound(plan: RulePlan) -> RulePlan:
    with at(plan.rule.place):
        refuse_unsound(plan)
    return plan


def _evidence(measured: MeasuredRule) -> Evidence:
    values = values_of(measured)
    return Evidence(values, intervals_of(measured, values))


def _each(
    stage: Callable[[A], B], inputs: Sequence[A | ModelcheckError]
) -> list[B | ModelcheckError]:
    """A stage that takes one plan at a time."""
    return [_together(lambda own: [stage(own[0])], [given])[0] for given in inputs]


def _together(
    stage: Callable[[Sequence[A]], Sequence[B | ModelcheckError]],
    inputs: Sequence[A | ModelcheckError],
) -> list[B | ModelcheckError]:
    """A stage that serves many plans at once. If it fails, halving them finds those at fault."""

    def attempt(some: Sequence[A]) -> list[B | ModelcheckError]:
        try:
            return list(stage(some))
        except ModelcheckError as error:
            half = len(some) // 2
            return attempt(some[:half]) + attempt(some[half:]) if half else [error]

    outputs = iter(attempt(sound) if (sound := _sound(inputs)) else ())
    return [given if isinstance(given, ModelcheckError) else next(outputs) for given in inputs]


def _sound(outcomes: Sequence[A | ModelcheckError]) -> list[A]:
    return [outcome for outcome in outcomes if not isinstance(outcome, ModelcheckError)]


def _origins(rules: Sequence[RuleTables]) -> tuple[Origin, ...]:
    """Each source once, with the notes of all its readings."""
    tables = dict.fromkeys([*(own.data for own in rules), *(own.reference for own in rules)])
    found: dict[tuple[str, str], Origin] = {}
    for origin in (origin for table in tables if table for origin in table.table.origins):
        first = found.setdefault((origin.role, origin.name), origin)
        notes = tuple(dict.fromkeys(first.notes + origin.notes))
        found[origin.role, origin.name] = replace(first, notes=notes)
    return tuple(found.values())


def _confusion(rules: Sequence[MeasuredRule]) -> Confusion | None:
    """That of the rule on labels that covers the most rows."""
    each = [(own.rule.survey, own.found[next(iter(own.rule.own.values()))].counts) for own in rules]
    having = [(found, counts.matrix) for found, counts in each if counts.matrix is not None]
    if not having:
        return None
    found, matrix = max(having, key=lambda pair: pair[1].sum())
    plan, rule = found.plan, found.plan.rule
    cutoff = rule.cutoff if isinstance(rule.cutoff, str) else f"{rule.cutoff or 0:g}"
    remarks = [f"cutoff {cutoff}"] * plan.cuts(plan.models[0])
    remarks += [f"the rows of {rule.name or rule.check.text}"] * bool(
        rule.where or rule.last or rule.columns
    )
    assert found.labels
    return Confusion(found.labels.names, matrix.astype(int).tolist(), ", ".join(remarks) or None)


def _pictures(suite: Suite, rules: Sequence[MeasuredRule]) -> list[Picture]:
    from modelcheck.drawing import pictures

    with step(f"Drawing the pictures of {suite.name}"):
        return pictures(rules)
