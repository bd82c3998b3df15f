"""`gap`, `ratio` and `average`: one value for all of a rule's slices."""

from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import counted
from modelcheck.rows import SliceName
from modelcheck.rules.suite import Check
from modelcheck.values.rule_values import Reasons, RuleValues


def aggregated(check: Check, slices: RuleValues) -> RuleValues:
    """The one result of the check. It is undefined if that of any slice that is not skipped is."""
    judged, fewest = slices.judged, 1 if check.aggregate == "average" else 2

    def first(reasons: Reasons) -> Reasons:
        positions = (n for n in judged.tolist() if n in reasons)
        return next(
            ({0: f"in {named(slices.slice_names[n])}, {reasons[n]}"} for n in positions), {}
        )

    def aggregate(values: Array) -> Array:
        if len(values := values[judged]) < fewest:
            return np.array([np.nan])
        high, low = values.max(), values.min()
        if check.aggregate == "ratio":
            return np.array([low / high if low >= 0 and high > 0 else np.nan])
        return np.array([high - low if check.aggregate == "gap" else values.mean()])

    value, compared_to = aggregate(slices.value), aggregate(slices.compared_to)
    undefined = first(slices.undefined)
    if len(judged) < fewest:
        needs = f"{check.aggregate} needs {'two slices' if fewest > 1 else 'a slice'}"
        undefined = {0: f"{needs}, and has {counted(len(judged), 'slice')}"}
    elif not undefined and np.isnan(value + (compared_to if check.anchor else 0)).any():
        undefined = {0: "a ratio needs values that are not negative, and not all zero"}
    note = None if undefined else best_and_worst(check, slices)
    return replace(
        slices,
        slice_names=[{}],
        value=value,
        rows=slices.rows[judged].sum(keepdims=True),
        support=slices.support[judged].sum(keepdims=True),
        compared_to=compared_to,
        measured=aggregate(slices.measured),
        skipped={},
        missing=first(slices.missing),
        undefined=undefined,
        note=lambda position, missed: note,
        constants=[aggregate(constant) for constant in slices.constants],
    )


def best_and_worst(check: Check, slices: RuleValues) -> str | None:
    """The slices at the two ends, in words."""
    values = slices.value.copy()
    values[list(slices.skipped)] = np.nan
    if np.count_nonzero(~np.isnan(values)) < 2:
        return None
    words = {"higher": ("best", "worst"), "lower": ("worst", "best"), None: ("highest", "lowest")}
    ends = zip(
        words[check.metric.better], (np.nanargmax(values), np.nanargmin(values)), strict=True
    )
    note = "; ".join(
        f"{word} {values[n]:.4g} at {named(slices.slice_names[n])}" for word, n in ends
    )
    return note + (f"; {counted(len(slices.skipped), 'slice')} skipped" if slices.skipped else "")


def named(slice_name: SliceName) -> str:
    """A slice, in words."""
    return ", ".join(
        f"{name}={'(missing)' if v is None else v[:60]}" for name, v in slice_name.items()
    )
