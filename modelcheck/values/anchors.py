"""What a value is compared to: the baseline's, the overall one, the reference's or the usual."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure import MeasuredRule, Measurement
from modelcheck.measure.fit import partners
from modelcheck.rows import spelt_slice
from modelcheck.survey import Survey, View
from modelcheck.values.completeness import Completeness
from modelcheck.values.own import own_values
from modelcheck.values.rule_values import Reasons, RuleValues, by_position
from modelcheck.values.usual import PastSpan, medians


def compared(own: RuleValues, measured: MeasuredRule, label: str | None) -> RuleValues:
    """The values, each with what it is compared to."""
    bound, survey = measured.bound, measured.survey
    measurement, anchor = measured.measurements[bound.own[label]], survey.plan.rule.check.anchor
    if bound.fits and not bound.distances:
        ((view, counts, *_),) = bound.fits
        own = _with_doubts_of_reference(own, survey, Completeness(view, counts, survey.labels))
    if anchor == "baseline":
        completeness = Completeness(survey.data, measurement.counts, survey.labels)
        values, reasons = own_values(measurement, completeness, which=1)
        doubts = {n: f"for the baseline, {why}" for n, why in reasons.items()}
        return _anchored(own, values[own.shown], by_position(doubts, own.shown))
    if anchor == "overall":
        return _against_overall(own, survey, measurement)
    if anchor == "reference":
        return _against_reference(own, survey, measured.measurements[bound.reference[label]])
    if anchor == "usual":
        earlier = [measured.measurements[by_label[label]] for by_label in bound.past]
        spans = [_past_span(survey, *pair) for pair in zip(survey.past, earlier, strict=True)]
        return _against_usual(own, survey, spans)
    return own


def _past_span(survey: Survey, view: View, measurement: Measurement) -> PastSpan:
    completeness = Completeness(view, measurement.counts, survey.labels)
    return PastSpan(own_values(measurement, completeness)[0], completeness)


def _against_usual(own: RuleValues, survey: Survey, spans: Sequence[PastSpan]) -> RuleValues:
    rule = survey.plan.rule
    limits = [limit for limit in rule.check.limits if limit.anchor]
    lowest, highest, reasons = medians(survey, spans)

    def margin(usual: Array) -> Array:
        """How far the value lies inside its limits."""
        over = [own.value - limit.number - limit.factor * usual for limit in limits]
        signs = [{">": 1, "<": -1}.get(limit.operator[0]) for limit in limits]
        inside = [sign * x if sign else -abs(x) for sign, x in zip(signs, over, strict=True)]
        return np.asarray(np.min(inside, axis=0))

    lowest, highest = lowest[own.shown], highest[own.shown]
    usual = np.where(margin(lowest) < margin(highest), lowest, highest)
    own = _anchored(own, usual, by_position(reasons, own.shown))
    if not survey.plan.metric.counts_rows or all(limit.operator[0] == "<" for limit in limits):
        return own
    # A feed that has been dead for weeks must not pass as usual. But a shop may shut on Sundays.
    listed = {spelt_slice(key[name] for name in rule.by) for key in rule.slices}
    dead = np.flatnonzero((own.value == 0) & (usual == 0)).tolist()
    required = [n for n in dead if tuple(own.slice_names[n][name] for name in rule.by) in listed]
    why = "there are no rows, now or usually"
    return replace(
        own,
        missing=own.missing | dict.fromkeys(required, why),
        skipped=own.skipped | dict.fromkeys(set(dead) - {*required, *own.missing}, why),
    )


def _anchored(own: RuleValues, compared_to: Array, reasons: Reasons) -> RuleValues:
    return replace(own, compared_to=compared_to, undefined=reasons | own.undefined)


def _against_overall(own: RuleValues, survey: Survey, measurement: Measurement) -> RuleValues:
    value, view = (
        measurement.values(which=1)[0],
        View(survey.data.table, survey.data.slices.unsliced),
    )
    whole = Completeness(view, measurement.counts.pooled, survey.labels)
    reasons = whole.too_many_missing(survey.plan.rule.allow_missing) or whole.invalid_values()
    if not reasons and not np.isnan(value):
        return _anchored(own, np.full(len(own.slice_names), value), {})
    why = f"overall, {reasons.get(0, f'{survey.plan.metric.name} is undefined')}"
    return _anchored(own, own.compared_to, dict.fromkeys(range(len(own.slice_names)), why))


def _against_reference(own: RuleValues, survey: Survey, measurement: Measurement) -> RuleValues:
    assert survey.reference
    completeness = Completeness(survey.reference, measurement.counts, survey.labels)
    values, reasons = own_values(measurement, completeness)
    theirs = partners(survey.data.slices, survey.reference.slices)[own.shown]
    anchored = _with_doubts_of_reference(own, survey, completeness, reasons)
    return replace(
        anchored,
        compared_to=np.append(values, np.nan)[theirs],
        undefined=anchored.undefined | own.undefined,
    )


def _with_doubts_of_reference(
    own: RuleValues, survey: Survey, completeness: Completeness, reasons: Reasons | None = None
) -> RuleValues:
    """A slice that the reference lacks, or has too few values of, cannot be judged."""
    check = survey.plan.rule.check
    theirs = partners(survey.data.slices, completeness.view.slices)[own.shown]
    undefined = dict.fromkeys(
        [-1, *np.flatnonzero(completeness.empty).tolist()], "there are no such rows"
    )
    if reasons is None and (check.estimated or check.metric.tally.traits.pools_reference):
        # It was fitted on all the reference's slices together, so a fault in any of them counts.
        view = View(completeness.view.table, completeness.view.slices.unsliced)
        completeness = Completeness(view, completeness.counts.pooled, survey.labels)
        theirs = np.zeros_like(theirs)
        undefined = {0: "there are no such rows"} if completeness.empty[0] else {}

    def told(reasons: Reasons) -> Reasons:
        return {n: f"in the reference, {why}" for n, why in by_position(reasons, theirs).items()}

    return replace(
        own,
        missing=told(completeness.too_many_missing(survey.plan.rule.allow_missing)) | own.missing,
        undefined=own.undefined | told((reasons or {}) | undefined | completeness.invalid_values()),
    )
