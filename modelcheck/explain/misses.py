"""From a checked suite to what lies behind each of its misses."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, zip_longest

import numpy as np

from modelcheck.arrays import Array, one_row_of_each
from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError, at
from modelcheck.explain import cases
from modelcheck.explain.bins import SEED
from modelcheck.explain.cases import Case
from modelcheck.explain.columns import searchable
from modelcheck.explain.conditions import condition
from modelcheck.explain.confirm import Units, confirmed
from modelcheck.explain.findings import Miss, SuiteFindings
from modelcheck.explain.search import inside
from modelcheck.explain.sheet import Sheet
from modelcheck.explain.worst import worst_rows
from modelcheck.measure import MeasuredRule, measure
from modelcheck.plan import RulePlan, for_column
from modelcheck.progress import step
from modelcheck.read import read
from modelcheck.reports import summary, wording
from modelcheck.results import Result, SuiteReport
from modelcheck.rows import fingerprints
from modelcheck.rules.suite import Rule
from modelcheck.stages import survey_and_bind, together
from modelcheck.tables.cells.text import is_empty
from modelcheck.tables.formats.scans import KEPT_ROWS
from modelcheck.values import Completeness, RuleValues, values_of
from modelcheck.verdict import is_too_low

MOST_MISSES, MOST_OF_A_RULE = 20, 5
FALSE_ALARMS = 0.04  # the chance that noise is offered as a slice, for all misses together


def explain_suite(report: SuiteReport, now: datetime) -> SuiteFindings:
    missed = [[result for result in rule.results if result.missed] for rule in report.rules]
    # Each rule's worst miss comes before any rule's second.
    ranked = [
        [(n, result) for result in summary.worst(results, report.rules[n].rule, MOST_OF_A_RULE)]
        for n, results in enumerate(missed)
    ]
    chosen = sorted(
        [*filter(None, chain(*zip_longest(*ranked)))][:MOST_MISSES], key=lambda pair: pair[0]
    )
    if not chosen:
        return SuiteFindings(report)
    every = [RulePlan(report.suite, own.rule, now) for own in report.rules if report.suite]
    plans = [
        for_column(every[n], column) if every[n].rule.for_each and column else every[n]
        for n, result in chosen
        for column in [result.slice.get("column")]
    ]
    sheets: dict[object, Sheet] = {}
    misses = []
    for count, ((n, result), measured) in enumerate(
        zip(chosen, _measured(report, plans), strict=True), 1
    ):
        rule = report.rules[n].rule
        if isinstance(measured, ModelcheckError) or report.rules[n].error:
            misses.append(
                Miss(rule, result, "It could not be checked, so there is nothing to search.")
            )
            continue
        table = measured.survey.data.table
        sheet = sheets.setdefault(table, Sheet(table, every))
        with step(f"Explaining {rule.check.text} ({count} of {len(chosen)})"), at(rule.place):
            case, note = _case(sheet, measured, result)
            miss = Miss(rule, result, note)
            misses.append(
                _searched(miss, sheet, case, FALSE_ALARMS / len(chosen)) if case else miss
            )
    return SuiteFindings(report, tuple(misses), sum(map(len, missed)) - len(misses))


def _measured(report: SuiteReport, plans: list[RulePlan]) -> list[MeasuredRule | ModelcheckError]:
    suite = report.suite
    assert suite and suite.data
    for origin in report.origins:
        if origin.role != "reference" and (suite.data.on_spark or origin.rows > KEPT_ROWS):
            raise _too_large(origin.name)
    cache = Cache()
    tables = read(plans, cache, everything=True)
    for plan, own in zip(plans, tables, strict=True):
        if not isinstance(own, ModelcheckError) and not own.data.parts.local:
            raise _too_large(own.data.name)
        was_checked = not any(rule.error for rule in report.rules if rule.rule is plan.written)
        if isinstance(own, ModelcheckError) and was_checked:
            raise own
    return together(partial(measure, cache=cache), survey_and_bind(tables, cache))


def _too_large(name: str) -> ModelcheckError:
    return ModelcheckError(
        f"{name}: explain holds the table in memory, so it takes none that is on Spark or has more "
        f"than {KEPT_ROWS:,} rows. Save a sample of it, and give that as the data."
    )


def _case(sheet: Sheet, measured: MeasuredRule, result: Result) -> tuple[Case | None, str | None]:
    """What there is to search, and a line that says so if it is not plain."""
    survey, values = measured.survey, values_of(measured)
    rule, metric = survey.plan.rule, survey.plan.metric
    if rule.check.estimated or rule.sequential:
        kind = (
            "An estimate has no targets" if rule.check.estimated else "The miss is a run of windows"
        )
        return None, f"{kind} to search. Explain the plain check on the rows in question."
    if (position := _position(rule, result, values)) is None:
        return None, "There are no rows to search."
    label, place = divmod(position, len(values.shown))
    comparison, number = list(measured.bound.own.values())[label], int(values.shown[place])
    rows = Completeness(survey.data, measured.measurements[comparison].counts, None)
    there = f" in {wording.slice_name(values.slice_names[position])}" * bool(rule.check.aggregate)

    if (rows.missing[number] and position in values.missing) or rows.invalid[number]:
        case = cases.of_lost_rows(sheet, comparison.subset, number)
        if not case.harm.any():
            return None, "The rows that lack a value cannot be placed in this slice."
        return case, f"Searched for the rows{there} that lack a value or have an infinite one."
    if result.value is None or not rows.counts.rows[number]:
        return None, "There is no value to account for."
    if metric.is_of_the_whole and metric.needs_reference:
        return None, "Drift belongs to the column as a whole, so there is no slice to search for."
    if metric.is_of_the_whole:
        return (
            None,
            f"No slice can be blamed for {metric.name}, which is about the rows as a whole.",
        )
    if not rule.check.aggregate and not np.isclose(values.value[position], result.value):
        return None, "The value is no longer what it was when it was checked. Check it again."
    case = cases.of_value(sheet, rule.check, result, comparison, number, is_too_low(rule, result))
    return case, f"Searched{there}, the worst of its slices." if there else None


def _position(rule: Rule, result: Result, values: RuleValues) -> int | None:
    """The value behind a result. For one of all slices, the value that is most to blame."""
    if not rule.check.aggregate:
        own = {
            name: value
            for name, value in result.slice.items()
            if not (rule.for_each and name == "column")
        }
        return next((n for n, key in enumerate(values.slice_names) if key == own), None)
    rising = np.nan_to_num(values.value * (1 if is_too_low(rule, result) else -1), nan=-np.inf)
    return min(
        values.judged.tolist(), key=lambda n: (n not in values.missing, rising[n]), default=None
    )


def _searched(miss: Miss, sheet: Sheet, case: Case, false_alarms: float) -> Miss:
    columns = searchable(sheet, case)
    weight = np.ones(len(case.harm)) if case.weight is None else case.weight / case.weight.max()
    units = Units(np.nan_to_num(case.harm), weight, _families(sheet, case))
    described = []
    for terms in confirmed(columns, units, false_alarms):
        chosen = inside(columns, terms)
        rows = case.queries.each(chosen) if case.queries else chosen
        found, gain = case.describe(condition(columns, terms), rows)
        if not gain < 0:  # harm is an estimate, and the metric itself has the last word
            described.append((np.nan_to_num(gain), found, chosen))
    described.sort(key=lambda own: -own[0])
    id_column, worst = worst_rows(sheet, case, [chosen for *_, chosen in described])
    return replace(
        miss,
        measured=case.measured,
        rows=len(case.positions),
        columns=tuple(column.name for column in columns),
        slices=tuple(found for _, found, _ in described),
        id_column=id_column,
        worst_rows=worst,
    )


def _families(sheet: Sheet, case: Case) -> Array:
    """Random bits for each unit. Those of one cluster, query or id get the same."""
    names, together = sheet.suite.columns, case.subset.together
    positions = case.positions[one_row_of_each(case.queries)] if case.queries else case.positions
    bits = np.random.default_rng([SEED, 3]).integers(0, 2**64, len(positions), np.uint64)
    candidates = (names.cluster, together and together.need.name, names.query, *names.ids[:1])
    for need in filter(None, (sheet.need(name, "key") for name in candidates)):
        keys = sheet.column(need, positions)
        return np.where(is_empty(keys).to_numpy(), bits, fingerprints(keys))
    return bits
