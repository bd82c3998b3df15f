"""Metrics of the table itself. They need no target, and count every row once."""

from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.families.regression import quantile_of, variation
from modelcheck.metrics.registry import metric
from modelcheck.tallies import Covariances, Distinct, Sums, Unseen

column = partial(Param, "column", "column")
KEY = [Param("column", "columns", reads="fingerprint")]
CONDITION = [Param("condition", "condition", reads="condition")]
of_data = partial(
    metric, family="Data", better=None, interval=False, describes_data=True, params=[column()]
)


def _column(column: Values) -> Values:
    return column


TOTAL = Sums({"total": _column})
TRUE = Sums({"total": lambda condition: condition})


@of_data(
    Sums(), bounds=(0, inf), params=[], watches_slices=True, counts_rows=True, is_of_the_whole=True
)
def rows(weight: Values) -> Values:
    """The number of rows.

    each row counts once, whatever its weight
    """
    return weight


@of_data(TRUE, bounds=(0, 1), params=CONDITION, interval=True, trials="rows")
def share(total: Values, weight: Values) -> Values:
    """The share of rows on which a condition is true.

    those rows / all rows; a row on which the condition is NULL is missing a value
    """
    return total / weight


@of_data(TRUE, bounds=(0, inf), params=CONDITION)
def count(total: Values) -> Values:
    """The number of rows on which a condition is true.

    a row on which the condition is NULL is missing a value
    """
    return total


@of_data(TOTAL, better="lower", bounds=(0, 1), params=[column(reads="presence")])
def missing_rate(total: Values, weight: Values) -> Values:
    """The share of rows that have no value in the column.

    rows that are empty or hold one of the `missing` words / all rows
    """
    return (weight - total) / weight


@of_data(Distinct(), better="lower", bounds=(0, 1), params=KEY)
def duplicate_rate(distinct: Values, weight: Values) -> Values:
    """The share of rows whose value in the column, or in several, repeats an earlier row's.

    (rows - distinct values) / rows
    """
    return (weight - distinct) / weight


@of_data(Distinct(), bounds=(0, inf), params=KEY, is_of_the_whole=True)
def distinct(distinct: Values) -> Values:
    """The number of different values in the column, or in several together.

    values that differ only in surrounding spaces are one
    """
    return distinct


@of_data(Unseen(), bounds=(0, 1), params=[column(reads="key")], needs_reference=True)
def unseen_rate(unseen: Values, weight: Values) -> Values:
    """The share of rows whose value the reference lacks. For an id, 100% rules out leakage.

    those rows / all rows; a value counts as seen in any row of the reference, whatever `where` says
    """
    return unseen / weight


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


@of_data(TOTAL, unit="any", interval=True)
def mean(total: Values, weight: Values) -> Values:
    """The mean of the column.

    Σ values / rows, whatever the weights
    """
    return total / weight


@of_data(TOTAL, name="sum")
def total(total: Values) -> Values:
    """The sum of the column.

    Σ values, whatever the weights
    """
    return total


@of_data(Covariances({"x": _column}), bounds=(0, inf), undefined="there is only one row")
def std(x: Values, x_x: Values, weight: Values) -> Values:
    """The standard deviation of the column.

    √(Σ (value - mean)² / (rows - 1))
    """
    return np.sqrt(variation(x, x_x, weight).clip(0) / (weight - 1))


@of_data(quantile_of(_column), params=[column(), Param("q", bounds=(0, 1))], interval=True)
def quantile(total: Values, window: Values) -> Values:
    """The value that a share `q` of the column stays below.

    the quantile, interpolated linearly
    """
    return total / window


@of_data(
    Sums(largest={"newest": lambda column, now: np.where(column <= now, column - now, -inf)}),
    better="lower",
    bounds=(0, inf),
    unit="seconds",
    looks_at_all_times=True,
    is_of_the_whole=True,
    watches_slices=True,
    params=[column(reads="time")],
    undefined="every time is after now",
)
def age(newest: Values) -> Values:
    """The seconds since the column's newest time that is not after now.

    now - that time; `last` and `delay` do not apply
    """
    return -newest / 1e6
