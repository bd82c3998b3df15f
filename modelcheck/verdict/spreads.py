"""`gap` and `ratio`: one value for how much a rule's slices differ."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import counted
from modelcheck.rules.suite import Check
from modelcheck.verdict.estimates import Estimates, Reasons
from modelcheck.verdict.layout import Key
from modelcheck.verdict.uncertainty import Ends


def collapsed(check: Check, slices: Estimates) -> Estimates:
    judged = np.array([n for n in range(len(slices.keys)) if n not in slices.skipped], int)
    is_gap = check.aggregate == "gap"

    def first(reasons: Reasons) -> Reasons:
        found = (n for n in judged.tolist() if n in reasons)
        return next(({0: f"in {named(slices.keys[n])}, {reasons[n]}"} for n in found), {})

    def spread(values: Array) -> Array:
        if len(judged) < 2 or (
            not is_gap and (values[judged].min() < 0 or values[judged].max() == 0)
        ):
            return np.array([np.nan])
        high, low = values[judged].max(), values[judged].min()
        return np.array([high - low if is_gap else low / high])

    def bounded(interval: Callable[[float], Ends] | None) -> Callable[[float], Ends] | None:
        def ends(level: float) -> Ends:
            lower, upper = interval(1 - (1 - level) / len(judged))  # type: ignore[misc]
            return _extremes(lower[judged], upper[judged], is_gap)

        return ends if interval and len(judged) > 1 else None

    value, compared_to = spread(slices.value), spread(slices.compared_to)
    interval, theirs = bounded(slices.interval), bounded(slices.their_interval)

    def difference(level: float, factor: float) -> Ends:
        assert interval and theirs
        (lower, upper), scaled = (
            interval((1 + level) / 2),
            factor * np.array(theirs((1 + level) / 2)),
        )
        return lower - scaled.max(axis=0), upper - scaled.min(axis=0)

    undefined = first(slices.undefined)
    if len(judged) < 2:
        undefined = {
            0: f"{check.aggregate} needs two slices, and has {counted(len(judged), 'slice')}"
        }
    elif not undefined and np.isnan(value + (compared_to if check.anchor else 0)).any():
        undefined = {0: "a ratio needs values that are not negative, and not all zero"}
    note = None if undefined else best_and_worst(check, slices)
    return replace(
        slices,
        keys=[{}],
        value=value,
        rows=slices.rows[judged].sum(keepdims=True),
        support=slices.support[judged].sum(keepdims=True),
        compared_to=compared_to,
        skipped={},
        missing=first(slices.missing),
        undefined=undefined,
        interval=interval,
        their_interval=None,
        difference=difference if theirs else None,
        note=lambda position, missed: note,
    )


def best_and_worst(check: Check, slices: Estimates) -> str | None:
    values = slices.value.copy()
    values[list(slices.skipped)] = np.nan
    if np.count_nonzero(~np.isnan(values)) < 2:
        return None
    words = {"higher": ("best", "worst"), "lower": ("worst", "best"), None: ("highest", "lowest")}
    ends = zip(
        words[check.metric.better], (np.nanargmax(values), np.nanargmin(values)), strict=True
    )
    note = "; ".join(f"{word} {values[n]:.4g} at {named(slices.keys[n])}" for word, n in ends)
    return note + (f"; {counted(len(slices.skipped), 'slice')} skipped" if slices.skipped else "")


def named(key: Key) -> str:
    return ", ".join(f"{name}={'(missing)' if v is None else v[:60]}" for name, v in key.items())


def _extremes(lower: Array, upper: Array, is_gap: bool) -> Ends:
    """The least and the most that the spread can be, if each slice lies inside its interval."""
    if np.isnan(lower + upper).any():
        return np.array([np.nan]), np.array([np.nan])
    tops, bottoms = np.argsort(-upper)[:2], np.argsort(lower)[:2]
    pairs = [(upper[top], lower[bottom]) for top in tops for bottom in bottoms if top != bottom]
    if is_gap:
        ends = max(lower.max() - upper.min(), 0), max(high - low for high, low in pairs)
    else:
        closest = upper.min() / lower.max() if lower.max() > upper.min() else 1
        ends = min(max(low, 0) / high for high, low in pairs), closest
    return np.array([ends[0]], float), np.array([ends[1]], float)
