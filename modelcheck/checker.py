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
from modelcheck.read import RuleTables, expanded, future_notes, read, unread_faults
from modelcheck.results import Confusion, SuiteReport
from modelcheck.rules.suite import Suite
from modelcheck.stages import one_by_one, survey_and_bind, together, without_errors
from modelcheck.tables.table import Origin
from modelcheck.values import values_of
from modelcheck.verdict import Evidence, judge


def check(suite: Suite, now: datetime, shared: Cache) -> SuiteReport:
    """`shared` has what other rule files of the run have read and measured."""
    by_rule = expanded([RulePlan(suite, rule, now) for rule in suite.rules])
    planned = [error or plan for pairs in by_rule for plan, error in pairs]
    plans = one_by_one(_unless_unsound, planned)
    tables = together(partial(read, cache=shared), plans)
    measured = together(partial(measure, cache=shared), survey_and_bind(tables, shared))
    evidence = one_by_one(_evidence, measured)

    judged: list[Judged] = []
    outcomes = zip(measured, evidence, strict=True)
    for rule, pairs in zip(suite.rules, by_rule, strict=True):
        its_measured, its_evidence = zip(*islice(outcomes, len(pairs)), strict=True)
        columns = [plan.column for plan, _ in pairs]
        report = judge(rule, list(zip(columns, its_evidence, strict=True)), suite.timezone, now)
        judged.append((report, [outcome.bound for outcome in without_errors(its_measured)]))
    rules = tuple(with_samples(judged))

    loaded, completed = without_errors(tables), without_errors(measured)
    errors = dict.fromkeys(rule.error for rule in rules if rule.error)
    if not errors and loaded:
        errors = dict.fromkeys(unread_faults(loaded[0]))
    all_labels = filter(None, (outcome.survey.labels for outcome in completed))
    return SuiteReport(
        suite.name,
        suite,
        error="\n".join(errors) or None,
        rules=rules if loaded or not errors else (),
        origins=_origins(loaded),
        positive=next(filter(None, (labels.positive_name for labels in all_labels)), None),
        confusion=_confusion(completed),
        pictures=cache(partial(_pictures, suite, completed)),
        failing_rows=partial(all_rows, judged),
    )


def _unless_unsound(plan: RulePlan) -> RulePlan:
    with at(plan.rule.place):
        refuse_unsound(plan)
    return plan


def _evidence(measured: MeasuredRule) -> Evidence:
    values = values_of(measured)
    return Evidence(values, intervals_of(measured, values))


def _origins(loaded: Sequence[RuleTables]) -> tuple[Origin, ...]:
    """Each source once, with the notes of all its readings."""
    distinct = dict.fromkeys([*(t.data for t in loaded), *(t.reference for t in loaded)])
    origins: dict[tuple[str, str], Origin] = {}
    for origin in (origin for table in distinct if table for origin in table.table.origins):
        first = origins.setdefault((origin.role, origin.name), origin)
        notes = tuple(dict.fromkeys(first.notes + origin.notes))
        origins[origin.role, origin.name] = replace(first, notes=notes)
    of_data = future_notes([tables.plan for tables in loaded])
    return tuple(
        replace(origin, notes=origin.notes + of_data) if origin.role == "data" else origin
        for origin in origins.values()
    )


def _confusion(rules: Sequence[MeasuredRule]) -> Confusion | None:
    """That of the rule on labels that covers the most rows."""
    having = [(m.survey, m.counts.matrix) for m in rules if m.counts.matrix is not None]
    if not having:
        return None
    survey, matrix = max(having, key=lambda pair: pair[1].sum())
    plan, rule = survey.plan, survey.plan.rule
    cutoff = rule.cutoff if isinstance(rule.cutoff, str) else f"{rule.cutoff or 0:g}"
    remarks = [f"cutoff {cutoff}"] * plan.cuts(plan.models[0])
    remarks += [f"the rows of {rule.name or rule.check.text}"] * bool(
        rule.where or rule.last or rule.columns
    )
    assert survey.labels
    return Confusion(survey.labels.names, matrix.astype(int).tolist(), ", ".join(remarks) or None)


def _pictures(suite: Suite, rules: Sequence[MeasuredRule]) -> list[Picture]:
    from modelcheck.drawing import pictures

    with step(f"Drawing the pictures of {suite.name}"):
        return pictures(rules)
