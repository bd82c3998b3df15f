"""The pipeline: from a suite of rules to its report.

    plan -> read -> survey -> measure -> values -> intervals -> judge

Each stage ends before the next begins, and returns frozen values.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from itertools import islice

from modelcheck.cache import Cache
from modelcheck.errors import at
from modelcheck.failing_rows import Judged, all_rows, with_samples
from modelcheck.intervals import intervals_of
from modelcheck.measure import MeasuredRule, measure
from modelcheck.pictures import Picture
from modelcheck.plan import RulePlan, refuse_unsound
from modelcheck.progress import step
from modelcheck.read import RuleTables, expanded, read, unread_faults
from modelcheck.results import Confusion, SuiteReport
from modelcheck.rules.suite import Suite
from modelcheck.stages import one_by_one, survey_and_bind, together, without_errors
from modelcheck.tables.table import Origin
from modelcheck.values import values_of
from modelcheck.verdict import Evidence, judge


def check(suite: Suite, now: datetime, shared: Cache) -> SuiteReport:
    """`shared` has what other rule files of the run have read and measured."""
    by_rule = expanded([RulePlan(suite, rule, now) for rule in suite.rules])
    plans = one_by_one(_unless_unsound, [error or plan for own in by_rule for plan, error in own])
    tables = together(partial(read, cache=shared), plans)
    measured = together(partial(measure, cache=shared), survey_and_bind(tables, shared))
    evidence = one_by_one(_evidence, measured)

    judged: list[Judged] = []
    outcomes = zip(measured, evidence, strict=True)
    for rule, own in zip(suite.rules, by_rule, strict=True):
        of_plans, found = zip(*islice(outcomes, len(own)), strict=True)
        columns = [plan.column for plan, _ in own]
        report = judge(rule, list(zip(columns, found, strict=True)), suite.timezone, now)
        judged.append((report, [plan.bound for plan in without_errors(of_plans)]))
    rules = tuple(with_samples(judged))

    errors = dict.fromkeys(rule.error for rule in rules if rule.error)
    if not errors and without_errors(tables):
        errors = dict.fromkeys(unread_faults(without_errors(tables)[0]))
    labels = (plan.survey.labels for plan in without_errors(measured))
    return SuiteReport(
        suite.name,
        suite,
        error="\n".join(errors) or None,
        rules=rules if without_errors(tables) or not errors else (),
        origins=_origins(without_errors(tables)),
        positive=next(filter(None, (own.positive_name for own in labels if own)), None),
        confusion=_confusion(without_errors(measured)),
        pictures=cache(partial(_pictures, suite, without_errors(measured))),
        failing_rows=partial(all_rows, judged),
    )


def _unless_unsound(plan: RulePlan) -> RulePlan:
    with at(plan.rule.place):
        refuse_unsound(plan)
    return plan


def _evidence(measured: MeasuredRule) -> Evidence:
    values = values_of(measured)
    return Evidence(values, intervals_of(measured, values))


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
    counted = [(own.survey, own.counts) for own in rules]
    having = [(found, counts.matrix) for found, counts in counted if counts.matrix is not None]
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
