"""From a checked suite to what lies behind each of its misses."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain, zip_longest

import numpy as np

from modelcheck.arrays import Array
from modelcheck.checker import Measured, measure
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
from modelcheck.measure.part import examples, fingerprints
from modelcheck.progress import step
from modelcheck.reports import summary, wording
from modelcheck.results import Result, SuiteReport
from modelcheck.rules.suite import Rule
from modelcheck.tables.cells.text import is_empty
from modelcheck.tables.formats.scans import KEPT_ROWS
from modelcheck.verdict.estimates import Estimates, estimate
from modelcheck.verdict.layout import Layout

MOST_MISSES, MOST_OF_A_RULE = 20, 5
FALSE_ALARMS = 0.04  # the chance that noise is offered as a slice, for all misses together
OF_THE_WHOLE = ("rows", "distinct", "age")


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
    found = _measured(report, now)
    sheet, misses = Sheet(found.data), []
    estimates = {n: estimate(n, found.data, found.reference) for n in dict(chosen)}
    for count, (number, result) in enumerate(chosen, 1):
        rule = report.rules[number].rule
        with step(f"Explaining {rule.check.text} ({count} of {len(chosen)})"), at(rule.place):
            case, note = _case(sheet, number, result, estimates[number])
            miss = Miss(rule, result, note)
            misses.append(
                _searched(miss, sheet, case, FALSE_ALARMS / len(chosen)) if case else miss
            )
    return SuiteFindings(report, tuple(misses), sum(map(len, missed)) - len(misses))


def _measured(report: SuiteReport, now: datetime) -> Measured:
    suite = report.suite
    assert suite and suite.data
    on_spark = suite.data.on_spark
    for origin in report.origins:
        if origin.role != "reference" and (on_spark or origin.rows > KEPT_ROWS):
            raise _too_large(origin.name)
    found = measure(suite, now, everything=True)
    if not found.data.parts.local:
        raise _too_large(found.data.table.origins[0].name)
    return found


def _too_large(name: str) -> ModelcheckError:
    return ModelcheckError(
        f"{name}: explain holds the table in memory, so it takes none that is on Spark or has more "
        f"than {KEPT_ROWS:,} rows. Save a sample of it, and give that as the data."
    )


def _case(
    sheet: Sheet, number: int, result: Result, estimates: Estimates
) -> tuple[Case | None, str | None]:
    """What there is to search, and a line that says so if it is not plain."""
    work = sheet.work
    rule, asked = work.suite.rules[number], work.asked[number]
    metric, sample = rule.check.metric, work.passes.samples[asked.sample]
    position = _position(rule, result, estimates)
    if position is None:
        return None, "There are no rows to search."
    layout = Layout(work.slices(number), work.passes.censuses[asked.sample], ())
    label, place = divmod(position, len(layout.shown))
    slice_number = int(layout.shown[place])
    there = f" in {wording.slice_name(estimates.keys[position])}" * bool(rule.check.aggregate)

    lost = layout.lost[slice_number] and position in estimates.missing
    if lost or layout.infinite[slice_number]:
        case = cases.of_lost_rows(sheet, sample, slice_number)
        if not case.harm.any():
            return None, "The rows that lack a value cannot be placed in this slice."
        return case, f"Searched for the rows{there} that lack a value or have an infinite one."
    if result.value is None or not layout.census.rows[slice_number]:
        return None, "There is no value to account for."
    if metric.family == "Drift":
        return None, "Drift belongs to the column as a whole, so there is no slice to search for."
    if metric.name in OF_THE_WHOLE:
        return (
            None,
            f"No slice can be blamed for {metric.name}, which is about the rows as a whole.",
        )
    if not rule.check.aggregate and not np.isclose(estimates.value[position], result.value):
        return None, "The value is no longer what it was when it was checked. Check it again."
    question = list(asked.questions.values())[label]
    case = cases.of_value(sheet, rule.check, result, question, slice_number, _too_low(rule, result))
    return case, f"Searched{there}, the worst of its slices." if there else None


def _position(rule: Rule, result: Result, estimates: Estimates) -> int | None:
    """The estimate behind a result. For a `gap` or a `ratio`, the one that is most to blame."""
    if not rule.check.aggregate:
        return next((n for n, key in enumerate(estimates.keys) if key == result.slice), None)
    values = np.nan_to_num(estimates.value * (1 if _too_low(rule, result) else -1), nan=-np.inf)
    judged = (n for n in range(len(values)) if n not in estimates.skipped)
    return min(judged, key=lambda n: (n not in estimates.missing, values[n]), default=None)


def _too_low(rule: Rule, result: Result) -> bool:
    """Whether the limit that the value is furthest beyond, or else nearest to, lies below."""
    if rule.check.aggregate:
        return rule.check.metric.better != "lower"

    def rooms() -> Iterator[tuple[float, bool]]:
        for limit, threshold in zip(rule.check.limits, result.limits, strict=True):
            above = (result.value or 0.0) - (threshold or 0.0)
            is_floor = above < 0 if limit.operator == "==" else ">" in limit.operator
            yield above if is_floor else -above, is_floor

    return min(rooms())[1]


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
            described.append((np.nan_to_num(gain), found))
    id_column, worst = worst_rows(sheet, case)
    return replace(
        miss,
        measured=case.measured,
        rows=len(case.positions),
        columns=tuple(column.name for column in columns),
        slices=tuple(found for _, found in sorted(described, key=lambda pair: -pair[0])),
        id_column=id_column,
        worst_rows=worst,
    )


def _families(sheet: Sheet, case: Case) -> Array:
    """Random bits for each unit. Those of one cluster, query or id get the same."""
    names, together = sheet.work.suite.columns, case.sample.together
    positions = case.positions[examples(case.queries)] if case.queries else case.positions
    bits = np.random.default_rng([SEED, 3]).integers(0, 2**64, len(positions), np.uint64)
    candidates = (names.cluster, together and together.need.name, names.query, names.id)
    for need in filter(None, (sheet.need(name, "key") for name in candidates)):
        keys = sheet.column(need, positions)
        return np.where(is_empty(keys).to_numpy(), bits, fingerprints(keys))
    return bits
