"""Metrics of the table itself. They need no target, and count every row once."""

from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import metric
from modelcheck.metrics.tallies import Distinct, Sums

column = partial(Param, "column", "column")
of_data = partial(
    metric, family="Data", better=None, interval=False, describes_data=True, params=[column()]
)
TOTAL = Sums({"total": lambda column: column})


@of_data(Sums(), bounds=(0, inf), params=[], watches_slices=True)
def rows(weight: Values) -> Values:
    """The number of rows.

    each row counts once, whatever its weight
    """
    return weight


@of_data(TOTAL, better="lower", bounds=(0, 1), params=[column(reads="presence")])
def missing_rate(total: Values, weight: Values) -> Values:
    """The share of rows that have no value in the column.

    rows with no value / all rows
    """
    return (weight - total) / weight


@of_data(Distinct(), better="lower", bounds=(0, 1), params=[column(reads="key")])
def duplicate_rate(distinct: Values, weight: Values) -> Values:
    """The share of rows whose value in the column repeats that of an earlier row.

    (rows - distinct values) / rows
    """
    return (weight - distinct) / weight


@of_data(Distinct(), bounds=(0, inf), params=[column(reads="key")])
def distinct(distinct: Values) -> Values:
    """The number of different values in the column.

    values that differ only in surrounding spaces are one
    """
    return distinct


@of_data(Sums(largest={"negated": lambda column: -column}), name="min")
def smallest(negated: Values) -> Values:
    """The smallest value in the column.

    the minimum over the rows
    """
    return -negated


@of_data(Sums(largest={"top": lambda column: column}), name="max")
def largest(top: Values) -> Values:
    """The largest value in the column.

    the maximum over the rows
    """
    return top


@of_data(TOTAL)
def mean(total: Values, weight: Values) -> Values:
    """The mean of the column.

    Σ values / rows, whatever the weights
    """
    return total / weight


@of_data(
    Sums(largest={"newest": lambda column, now: np.where(column <= now, column - now, -inf)}),
    better="lower",
    bounds=(0, inf),
    unit="seconds",
    watches_slices=True,
    params=[column(reads="time")],
    undefined="every time is after now",
)
def age(newest: Values) -> Values:
    """The seconds since the column's newest time that is not after now.

    now - that time; `last` and `delay` do not apply
    """
    return -newest / 1e6
