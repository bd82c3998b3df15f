"""From a rule's measurements to its values."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError, counted, some
from modelcheck.measure import MeasuredRule, Measurement
from modelcheck.measure.binder import FEW_LABEL_COUNTS
from modelcheck.rows import SliceName
from modelcheck.survey import Survey
from modelcheck.tallies.base import Notes
from modelcheck.values.anchors import compared
from modelcheck.values.completeness import SLACK, Completeness
from modelcheck.values.own import own_values
from modelcheck.values.rule_values import Reasons, RuleValues, by_position, one_after_another
from modelcheck.values.usual import PastSpan, medians


def values_of(measured: MeasuredRule) -> RuleValues:
    """Raises if a guard found that the rule would not check what it seems to."""
    bound, survey = measured.bound, measured.survey
    spoilt = set(survey.plan.spoilt_weeks)
    for guard in bound.guards:
        if (value := measured.measurements[guard.comparison].values()[0]) > 0:
            if not guard.weeks_back:
                complaint = guard.complaint.replace("{value}", f"{value:,.0f}")
                raise ModelcheckError(f"{survey.plan.rule.place}: {complaint}")
            spoilt.add(guard.weeks_back)
    if spoilt:
        survey = replace(survey, plan=replace(survey.plan, spoilt_weeks=frozenset(spoilt)))
        measured = replace(measured, bound=replace(bound, survey=survey))
    counts = measured.counts
    completeness = Completeness(survey.data, counts, survey.labels)
    if not len(completeness.shown):
        none = np.zeros(0)
        nothing = RuleValues([], none, none, none, none, none, completeness.shown)
        return replace(nothing, empty_span=({}, _no_slices(survey)))
    by_label = {label: _of_label(measured, label, completeness) for label in bound.own}
    whole = one_after_another([compared(v, measured, label) for label, v in by_label.items()])
    empty_span = _silent_feed(survey, completeness)
    return replace(whole, empty_span=empty_span, is_perfect=counts.imperfect == 0)


def _of_label(measured: MeasuredRule, label: str | None, completeness: Completeness) -> RuleValues:
    bound, survey, shown = measured.bound, measured.survey, completeness.shown
    measurement = measured.measurements[bound.own[label]]
    counts, names = measurement.counts, completeness.slice_names
    if bound.distances:
        values, undefined = _distances(measured, completeness)
    else:
        values, undefined = own_values(measurement, completeness)
    missing = completeness.too_many_missing(survey.plan.rule.allow_missing)
    if not survey.plan.metric.counts_rows:
        empty = np.flatnonzero(completeness.required_but_empty).tolist()
        missing |= dict.fromkeys(empty, "this slice has no rows")
    support = counts.support(survey.plan.metric.support, measurement.comparison.own.label)
    beside = np.full(len(values), np.nan)
    if bound.measured:
        labelled = measured.measurements[bound.measured[label]]
        beside, _ = own_values(labelled, replace(completeness, counts=labelled.counts))
    return RuleValues(
        slice_names=names if label is None else [{**name, "label": label} for name in names],
        value=values[shown],
        rows=counts.rows[shown],
        support=support[shown],
        compared_to=np.full(len(shown), np.nan),
        measured=beside[shown],
        shown=shown,
        skipped=_skipped(survey, completeness, support[shown]),
        missing=by_position(missing, shown),
        undefined=by_position(undefined, shown),
        note=_note(measured, measurement, values, shown),
        constants=[c[shown] for c in _constants(measurement)] if label is None else (),
    )


def _distances(measured: MeasuredRule, completeness: Completeness) -> tuple[Array, Reasons]:
    """For `against: usual`: the median of the distances to the earlier spans."""
    bound, survey, spans = measured.bound, measured.survey, []
    for comparison, fit in zip(bound.distances, bound.fits, strict=True):
        values, reasons = own_values(measured.measurements[comparison], completeness)
        values = np.where(fit.counts.rows > 0, values, np.nan)
        spans.append(PastSpan(values, Completeness(fit.view, fit.counts, None)))
    _, median, too_few = medians(survey, spans)
    is_own_fault = (completeness.counts.rows == 0) | (completeness.invalid > 0)
    return median, too_few | {n: why for n, why in reasons.items() if is_own_fault[n]}


def _skipped(survey: Survey, completeness: Completeness, support: Array) -> Reasons:
    rule, metric, shown = survey.plan.rule, survey.plan.metric, completeness.shown
    may_skip, skipped = ~completeness.required_but_empty[shown], {}
    if rule.skip_below and not metric.watches_slices:
        # Rows that lack a value count too, so that losing rows gets nothing skipped.
        most = support + completeness.missing[shown] + completeness.invalid[shown]
        for n in np.flatnonzero(may_skip & (most * SLACK < rule.skip_below)).tolist():
            skipped[n] = f"its support of {support[n]:,.0f} is below {rule.skip_below:,}"
    if rule.every and not metric.counts_rows:
        empty = np.flatnonzero(may_skip & completeness.empty_windows[shown])
        skipped |= dict.fromkeys(empty.tolist(), "the window has no rows")
    return skipped


def _silent_feed(survey: Survey, completeness: Completeness) -> tuple[SliceName, str] | None:
    """Empty windows are skipped, and 0 rows may meet a limit, so a dead feed is caught here."""
    rule, slices = survey.plan.rule, survey.data.slices
    if not (rule.last and slices.scope.span):
        return None if survey.has_rows_to_count else ({}, "no row matches the top-level `where`")
    if not (rule.every and slices.windows):
        return None if survey.has_rows_to_count else ({}, "the table has no rows inside `last`")
    is_silent = completeness.empty.reshape(-1, slices.width)[:, slices.newest].all()
    has_rows = survey.has_rows_to_count if survey.plan.metric.counts_rows else not is_silent
    if has_rows:
        return None
    return {rule.every: slices.windows.names[-1]}, "the newest complete window has no rows"


def _no_slices(survey: Survey) -> str:
    rule = survey.plan.rule
    if rule.every and rule.last:
        return f"no complete {rule.every} inside `last` has rows"
    return "no row matches, or none has a time" if rule.every else "no row matches"


def _constants(measurement: Measurement) -> Iterator[Array]:
    statistic, subset = measurement.comparison.own, measurement.comparison.subset
    if statistic.metric.chance is not None:
        yield np.full(len(measurement.counts.rows), statistic.metric.chance)
    elif subset.slices.size * subset.classes <= FEW_LABEL_COUNTS:
        tally = statistic.aggregation.tally
        totals = tally.constant_predictions(measurement.totals[0], measurement.counts)
        yield from map(statistic.values, totals)


def _note(
    measured: MeasuredRule, measurement: Measurement, values: Array, shown: Array
) -> Notes | None:
    """What helps to read each result. It is worked out only for those that are asked about."""
    bound, counts, notes = measured.bound, measurement.counts, list[Notes]()
    if counts.fixed is not None and counts.broken is not None:
        fixed, broken = counts.fixed.astype(int), counts.broken.astype(int)
        notes.append(
            lambda n, _: (
                f"against the baseline, it fixed {counted(fixed[n], 'row')} and broke {broken[n]:,}"
            )
        )
    candidates = [
        measured.measurements[c]
        for c in bound.distances or [bound.explanation or measurement.comparison]
    ]
    tallies = [c.comparison.own.aggregation for c in candidates]
    of_tallies = [
        t.notes(binding, c.totals[0]) for (t, binding), c in zip(tallies, candidates, strict=True)
    ]
    if all(of_tallies):
        # Of several distances, the one that is nearest to their median tells what moved.
        gaps = [abs(c.values() - values) for c in candidates] if bound.distances else [values]
        nearest = np.nan_to_num(gaps, nan=np.inf).argmin(axis=0)
        notes.append(lambda n, missed: of_tallies[nearest[n]](n, missed))
    if counts.dropped.words:
        notes.append(lambda n, missed: _words(counts.dropped.words, n) if missed else None)
    if bound.survey.note:
        notes.append(lambda n, missed: bound.survey.note)

    def note(position: int, missed: bool) -> str | None:
        return "; ".join(filter(None, (tell(shown[position], missed) for tell in notes))) or None

    return note if notes else None


def _words(words: Mapping[str, Array], number: int) -> str | None:
    if not (held := sorted(word for word, rows in words.items() if rows[number])):
        return None
    return f"it counted {some(held)} as no value; the key `missing` lists the words that are"
