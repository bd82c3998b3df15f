"""Plain-function evaluators, which are handed all the rows of one slice at a time."""

from numbers import Real
from typing import Any

import numpy as np

from modelcheck.arrays import Array, partition
from modelcheck.errors import ModelcheckError
from modelcheck.measure.batch import Batch
from modelcheck.measure.formula import Measure
from modelcheck.measure.study import Rows, Totals
from modelcheck.metrics.tallies import Function


def evaluate(measure: Measure, batch: Batch, label_values: Array | None) -> Totals:
    """`label_values` is what the function gets for each label's code."""
    tally, rows = measure.study.tally, Rows(measure.study, batch)
    assert isinstance(tally, Function)
    columns = {}
    for role in tally.roles:
        if role == "score":
            scores = rows("scores")
            columns[role] = scores[:, 0] if scores.shape[1] == 1 else scores
        elif label_values is not None and dict(measure.study.inputs)[role].reading == "label":
            columns[role] = label_values.take(rows(role))
        else:
            columns[role] = rows(role)
    if tally.weighted:
        columns["weight"] = np.ones(len(batch)) if batch.weight is None else batch.weight

    values = np.full(rows.groups.size, np.nan)
    if rows.groups.codes is None and len(batch):
        values[0] = _call(measure, {role: one.copy() for role, one in columns.items()})
    else:  # either way, a call gets copies that it may change
        for group, chosen in partition(rows.groups):
            values[group] = _call(measure, {role: one[chosen] for role, one in columns.items()})
    return Totals({"value": np.where(np.isfinite(values), values, np.nan)})


def _call(measure: Measure, columns: dict[str, Any]) -> float:
    name, (low, high) = measure.metric.name, measure.metric.bounds
    with np.errstate(all="ignore"):
        value = measure.metric.formula(**columns, **dict(measure.arguments))
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = None if np.ma.is_masked(value) else value.item()
    if value is None:
        return np.nan
    if not isinstance(value, Real):
        raise ModelcheckError(
            f"evaluator {name!r} returned a {type(value).__name__}. It must return one number, or "
            "None where it is undefined."
        )
    if np.isfinite(number := float(value)) and not low - 1e-9 <= number <= high + 1e-9:
        raise ModelcheckError(f"evaluator {name!r} returned {number:g}, outside its bounds.")
    return number
