"""From a rule's measurements to its values."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError, counted, some
from modelcheck.measure import MeasuredRule, Measurement
from modelcheck.measure.binder import FEW_CELLS
from modelcheck.survey import Survey
from modelcheck.tables.header import folded
from modelcheck.values.anchors import compared
from modelcheck.values.completeness import SLACK, Completeness, Key
from modelcheck.values.own import own_values
from modelcheck.values.rule_values import (
    Note,
    Reasons,
    RuleValues,
    by_position,
    one_after_another,
)
from modelcheck.values.usual import PastSpan, medians


def values_of(measured: MeasuredRule) -> RuleValues:
    """Raises if a guard found that the rule would not check what it seems to."""
    rule, survey = measured.rule, measured.rule.survey
    spoilt = set(survey.plan.spoilt_weeks)
    for guard in rule.guards:
        if (value := measured.found[guard.comparison].values()[0]) > 0:
            if not guard.weeks_back:
                complaint = guard.complaint.replace("{value}", f"{value:,.0f}")
                raise ModelcheckError(f"{survey.plan.rule.place}: {complaint}")
            spoilt.add(guard.weeks_back)
    if spoilt:
        survey = replace(survey, plan=replace(survey.plan, spoilt_weeks=frozenset(spoilt)))
        measured = replace(measured, rule=replace(rule, survey=survey))
    counts = measured.found[next(iter(rule.own.values()))].counts
    rows = Completeness(survey.data, counts, survey.labels)
    if not len(rows.shown):
        none = np.zeros(0)
        return RuleValues(
            [], none, none, none, none, none, rows.shown, hole=({}, _no_slices(survey))
        )
    labels = [compared(_of_label(measured, label, rows), measured, label) for label in rule.own]
    whole = one_after_another(labels)
    return replace(whole, hole=_silent_feed(survey, rows), is_perfect=counts.imperfect == 0)


def _of_label(measured: MeasuredRule, label: str | None, rows: Completeness) -> RuleValues:
    rule, survey, shown = measured.rule, measured.rule.survey, rows.shown
    found = measured.found[rule.own[label]]
    values, undefined = _distances(measured, rows) if rule.distances else own_values(found, rows)
    missing = rows.too_many_missing(survey.plan.rule.allow_missing)
    if not survey.plan.metric.counts_rows:
        missing |= dict.fromkeys(np.flatnonzero(rows.absent).tolist(), "this slice has no rows")
    support = found.counts.support(survey.plan.metric.support, found.comparison.own.label)
    beside = np.full(len(values), np.nan)
    if rule.measured:
        labelled = measured.found[rule.measured[label]]
        beside, _ = own_values(labelled, replace(rows, counts=labelled.counts))
    return RuleValues(
        keys=rows.keys if label is None else [{**key, "label": label} for key in rows.keys],
        value=values[shown],
        rows=found.counts.rows[shown],
        support=support[shown],
        compared_to=np.full(len(shown), np.nan),
        measured=beside[shown],
        shown=shown,
        skipped=_skipped(survey, rows, support[shown]),
        missing=by_position(missing, shown),
        undefined=by_position(undefined, shown),
        note=_note(measured, found, values, shown),
        constants=[own[shown] for own in _constants(found)] if label is None else (),
    )


def _distances(measured: MeasuredRule, rows: Completeness) -> tuple[Array, Reasons]:
    """For `against: usual`: the median of the distances to the earlier spans."""
    rule, survey, spans = measured.rule, measured.rule.survey, []
    for comparison, fit in zip(rule.distances, rule.fits, strict=True):
        values, reasons = own_values(measured.found[comparison], rows)
        values = np.where(fit.counts.rows > 0, values, np.nan)
        spans.append(PastSpan(values, Completeness(fit.view, fit.counts, None)))
    _, median, too_few = medians(survey, spans)
    is_own_fault = (rows.counts.rows == 0) | (rows.invalid > 0)
    return median, too_few | {n: why for n, why in reasons.items() if is_own_fault[n]}


def _skipped(survey: Survey, rows: Completeness, support: Array) -> Reasons:
    rule, metric, shown = survey.plan.rule, survey.plan.metric, rows.shown
    may_skip, skipped = ~rows.absent[shown], {}
    if rule.skip_below and not metric.watches_slices:
        inputs = {folded(need.name) for need in survey.plan.needs(survey.plan.models)}
        if not inputs.isdisjoint(map(folded, rule.by)):
            # The rows that lose such a value leave their slice for one of their own.
            may_skip &= (rows.counts.rows[shown] > 0) | (rows.lost[shown] == 0)
        # Rows that lack a value count too, so that losing rows gets nothing skipped.
        most = support + rows.lost[shown] + rows.invalid[shown]
        for n in np.flatnonzero(may_skip & (most * SLACK < rule.skip_below)).tolist():
            skipped[n] = f"its support of {support[n]:,.0f} is below {rule.skip_below:,}"
    if rule.every and not metric.counts_rows:
        idle = np.flatnonzero(may_skip & rows.idle[shown])
        skipped |= dict.fromkeys(idle.tolist(), "the window has no rows")
    return skipped


def _silent_feed(survey: Survey, rows: Completeness) -> tuple[Key, str] | None:
    """Empty windows are skipped, and 0 rows may meet a limit, so a dead feed is caught here."""
    rule, slices = survey.plan.rule, survey.data.slices
    if not (rule.last and slices.scope.span):
        return None if survey.has_rows_to_count else ({}, "no row matches the top-level `where`")
    if not (rule.every and slices.windows):
        return None if survey.has_rows_to_count else ({}, "the table has no rows inside `last`")
    is_silent = rows.empty.reshape(-1, slices.width)[:, rows.newest].all()
    has_rows = survey.has_rows_to_count if survey.plan.metric.counts_rows else not is_silent
    if has_rows:
        return None
    return {rule.every: slices.windows.names[-1]}, "the newest complete window has no rows"


def _no_slices(survey: Survey) -> str:
    rule = survey.plan.rule
    if rule.every and rule.last:
        return f"no complete {rule.every} inside `last` has rows"
    return "no row matches, or none has a time" if rule.every else "no row matches"


def _constants(found: Measurement) -> Iterator[Array]:
    statistic, subset = found.comparison.own, found.comparison.subset
    if statistic.metric.chance is not None:
        yield np.full(len(found.counts.rows), statistic.metric.chance)
    elif subset.slices.size * subset.classes <= FEW_CELLS:
        tally = statistic.aggregation.tally
        yield from map(statistic.values, tally.constant_predictions(found.totals[0], found.counts))


def _note(measured: MeasuredRule, found: Measurement, values: Array, shown: Array) -> Note | None:
    """What helps to read each result. It is worked out only for those that are asked about."""
    rule, counts, notes = measured.rule, found.counts, list[Note]()
    if counts.fixed is not None and counts.broken is not None:
        fixed, broken = counts.fixed.astype(int), counts.broken.astype(int)
        notes.append(
            lambda n, _: (
                f"against the baseline, it fixed {counted(fixed[n], 'row')} and broke {broken[n]:,}"
            )
        )
    candidates = [
        measured.found[own] for own in rule.distances or [rule.explanation or found.comparison]
    ]
    tallies = [c.comparison.own.aggregation for c in candidates]
    of_tallies = [
        t.notes(binding, c.totals[0]) for (t, binding), c in zip(tallies, candidates, strict=True)
    ]
    if all(of_tallies):
        # Of several distances, the one that is nearest to their median tells what moved.
        gaps = [abs(own.values() - values) for own in candidates] if rule.distances else [values]
        nearest = np.nan_to_num(gaps, nan=np.inf).argmin(axis=0)
        notes.append(lambda n, missed: of_tallies[nearest[n]](n, missed))
    if counts.dropped.words:
        notes.append(lambda n, missed: _words(counts.dropped.words, n) if missed else None)
    if rule.survey.note:
        notes.append(lambda n, missed: rule.survey.note)

    def note(position: int, missed: bool) -> str | None:
        return "; ".join(filter(None, (own(shown[position], missed) for own in notes))) or None

    return note if notes else None


def _words(words: Mapping[str, Array], number: int) -> str | None:
    if not (found := sorted(word for word, rows in words.items() if rows[number])):
        return None
    return f"it counted {some(found)} as no value; the key `missing` lists the words that are"
