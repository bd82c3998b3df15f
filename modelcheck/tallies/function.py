"""The tallies of users' own functions: one of all the rows of a slice, and one of a single row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from modelcheck.arrays import Array, partition
from modelcheck.errors import ModelcheckError
from modelcheck.rows import InputKind, Labels
from modelcheck.tallies.base import Gradient, Tally, Totals, Traits
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.gathered import Gathered
from modelcheck.tallies.terms import Term, parameters


@dataclass(frozen=True, eq=False)
class _UserFunction(Tally):
    function: Term
    name: str
    roles: Mapping[str, InputKind]
    bounds: tuple[float, float]

    def with_terms(self, wrapped: Callable[[Term], Term]) -> Tally:
        return replace(self, function=wrapped(self.function))

    def _inputs(self, rows: Rows) -> tuple[dict[str, Array], dict[str, Any]]:
        """What the function is given: the columns, and what is the same for every row."""
        binding, names = rows.binding, parameters(self.function)
        labels, constants = binding.subset.labels, dict[str, Any](binding.arguments)
        order, values = _label_values(labels, "labels" in names) if labels else ([], np.zeros(0))
        if "labels" in names:
            constants["labels"] = [_as_named(labels, code) for code in order] if labels else None
        columns = {}
        for name, input in binding.inputs:
            column = values.take(rows(name)) if input.kind == "label" else rows(name)
            columns[name] = column.to_numpy() if isinstance(column, pl.Series) else column
        if "score" in self.roles:
            scores = rows("scores")
            rest = range(len(order), scores.shape[1])  # the labels that only a score column has
            columns["score"] = scores[:, 0] if scores.shape[1] == 1 else scores[:, [*order, *rest]]
        return columns, constants

    def _number(self, value: Any) -> float:
        """What the function returned, or NaN where it is undefined."""
        if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
            value = None if np.ma.is_masked(value) else value.item()
        if value is None:
            return np.nan
        if not isinstance(value, float | int | Real):
            raise ModelcheckError(
                f"evaluator {self.name!r} returned a {type(value).__name__}. It must return one "
                "number, or None where it is undefined."
            )
        number, (low, high) = float(value), self.bounds
        if abs(number) < np.inf and not low - 1e-9 <= number <= high + 1e-9:
            raise ModelcheckError(
                f"evaluator {self.name!r} returned {number:g}, outside its bounds."
            )
        return number


class PlainFunction(_UserFunction, Gathered):
    """`value`, which the function makes of all the rows of a slice."""

    def declare(self) -> Traits:
        names = parameters(self.function)
        remedy = f"the evaluator {self.name!r} would ignore them. Give it a parameter `weight`."
        return Traits(
            roles=self.roles,
            parameters=names,
            rests_on_classes=True,
            row_by_row=True,
            weights_remedy=None if "weight" in names else remedy,
        )

    @property
    def purpose(self) -> str:
        return f"the evaluator {self.name!r}"

    def add_up_all(self, rows: Rows) -> Totals:
        columns, constants = self._inputs(rows)
        groups, values = rows.groups, np.full(rows.groups.size, np.nan)
        if "weight" in self.traits.parameters:
            columns["weight"] = np.ones(groups.rows) if rows.weight is None else rows.weight
        whole = groups.codes is None and groups.rows
        for group, chosen in [(0, None)] if whole else partition(groups):
            # A call gets copies, which it may change.
            given = {name: x.copy() if whole else x[chosen] for name, x in columns.items()}
            with np.errstate(all="ignore"):
                values[group] = self._number(self.function(**given, **constants))
        return Totals({"value": values})


class PerRowFunction(_UserFunction):
    """`total`, the weighted sum of what the function makes of each row, and `weight`."""

    def declare(self) -> Traits:
        names = parameters(self.function)
        return Traits(self.roles, names, computed=[self._of_row], influence="by row")

    def compute(self, term: Term, rows: Rows) -> Array:
        columns, constants = self._inputs(rows)
        cells = zip(*(list(x) if x.ndim > 1 else x.tolist() for x in columns.values()), strict=True)
        results = (term(**dict(zip(columns, row, strict=True)), **constants) for row in cells)
        return np.fromiter(results, float, len(rows.batch))

    def add_up(self, rows: Rows) -> Totals:
        values, groups = self._values(rows), rows.groups
        sums = {"total": groups.sum(values, rows.weight), "weight": groups.sum(rows.weight)}
        return Totals(sums, faults={"it has no value for a row": groups.sum(~np.isfinite(values))})

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        total, weight = (rows.groups.each(gradient[name]) for name in ("total", "weight"))
        return np.asarray(total * self._values(rows) + weight)

    def _values(self, rows: Rows) -> Array:
        return np.asarray(rows.batch.columns[rows.binding.column_key(self._of_row)])

    def _of_row(self, **inputs: Any) -> float:
        """A column is named after its term, and a partial or a callable object has no name."""
        return self._number(self.function(**inputs))


def _label_values(labels: Labels, is_told: bool) -> tuple[Sequence[int], Array]:
    """The codes in the order of a function's score columns, and what it gets for each code.

    Two classes are 0 and 1, where 1 is positive. More are their numbers or their names. The order
    is the sorted one, unless the function is told what it is.
    """
    order = labels.listed if is_told and labels.listed else range(len(labels.names))
    if len(labels.names) > 2:
        return order, np.array(labels.names, float if labels.are_numbers else object)
    positive = order[-1] if is_told and labels.positive is None else labels.the_positive()
    values = np.array([code == positive for code in (0, 1)], float)
    return sorted(order, key=values.__getitem__) if is_told else order, values


def _as_named(labels: Labels, code: int) -> float | str:
    return float(labels.names[code]) if labels.are_numbers else labels.names[code]
