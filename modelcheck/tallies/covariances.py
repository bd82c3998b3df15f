"""Sums of squares and products that keep their digits far from zero, in one pass."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np

from modelcheck.arrays import Array
from modelcheck.tallies.base import Gradient, Tally, Totals, Traits
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.terms import Term, call, parameters, roles_of


@dataclass(frozen=True, eq=False)
class Covariances(Tally):
    """The formula gets `weight`; for a variable x, the sums `x` and `x_x`; and for two, `x_y`.

    Each variable is measured from one of its own values in the slice, so a variance does not
    cancel, and a constant has none at all. The plain `terms` are added up as they are.
    """

    variables: Mapping[str, Term]
    terms: Mapping[str, Term] = field(default_factory=dict)

    def declare(self) -> Traits:
        names = parameters(*self.variables.values(), *self.terms.values())
        return Traits(roles=roles_of(names), parameters=names, influence="by row")

    def add_up(self, rows: Rows) -> Totals:
        groups, weight = rows.groups, rows.weight
        values = {name: call(term, rows) for name, term in self.variables.items()}
        # A row that weighs next to nothing may lie anywhere, so the origin is a heaviest row.
        chosen = slice(None) if weight is None else weight == groups.each(groups.largest(weight))
        origins = {name: np.zeros(groups.size) for name in values}
        for name, origin in origins.items():
            if groups.codes is None and weight is None:
                origin[: groups.rows] = values[name][:1]
            else:
                origin[groups.indices[chosen]] = values[name][chosen]
        with np.errstate(all="ignore"):
            sums = {name: groups.sum(x, weight) for name, x in self._terms(rows, values, origins)}
            return _Shifted(sums | {"weight": groups.sum(weight)}, details=origins)

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        values = {name: call(term, rows) for name, term in self.variables.items()}
        total = rows.groups.each(gradient["weight"])
        with np.errstate(all="ignore"):
            for name, term in self._terms(rows, values, totals.details):
                total = total + rows.groups.each(gradient[name]) * term
        return np.asarray(total)

    def blame(self, rows: Rows) -> Array | None:
        # By its influence, a row would be blamed for a target that lies near the mean.
        return rows("error") ** 2 if "error" in self.traits.parameters else None

    def _terms(
        self, rows: Rows, values: Mapping[str, Array], origins: Mapping[str, Array]
    ) -> Iterator[tuple[str, Array]]:
        shifted = {name: values[name] - rows.groups.each(origins[name]) for name in values}
        yield from shifted.items()
        for x, y in combinations_with_replacement(shifted, 2):
            yield f"{x}_{y}", shifted[x] * shifted[y]
        yield from ((name, call(term, rows)) for name, term in self.terms.items())


class _Shifted(Totals):
    """Sums whose `details` are the origins that they are measured from."""

    def __add__(self, other: Totals) -> "_Shifted":
        has_rows = self.sums["weight"] > 0
        origins = {x: np.where(has_rows, own, other.details[x]) for x, own in self.details.items()}
        shift = {x: other.details[x] - origin for x, origin in origins.items()}
        sums, weight = dict(other.sums), other.sums["weight"]
        with np.errstate(all="ignore"):
            for x in shift:
                sums[x] = other.sums[x] + weight * shift[x]
            for x, y in combinations_with_replacement(shift, 2):
                sums[f"{x}_{y}"] = sums[f"{x}_{y}"] + shift[x] * other.sums[y] + shift[y] * sums[x]
            return _Shifted({name: sums[name] + self.sums[name] for name in sums}, details=origins)
