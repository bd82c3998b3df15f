"""The tallies that compare the order of two columns: Spearman's, and Harrell's concordance."""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array, Groups, descending, starts_of
from modelcheck.tallies.base import Gradient, Totals, Traits
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.gathered import Gathered

NOT_AN_EVENT = "an event is neither 0 nor 1"


class RankCovariances(Gathered):
    """`y_y`, `p_p` and `y_p`: the covariances of the ranks of target and prediction.

    Tied rows share their mean rank, and a row takes up as many ranks as it weighs.
    """

    purpose = "a rank correlation"

    def declare(self) -> Traits:
        return Traits({"target": "number", "prediction": "number"}, influence="own passes")

    def add_up_all(self, rows: Rows) -> Totals:
        share, _ = _shares(rows)
        (_, y), (_, p) = (_centred_ranks(rows, role, share) for role in self.traits.roles)
        products = {"y_y": y * y, "p_p": p * p, "y_p": y * p}
        return Totals({name: rows.groups.sum(x, share) for name, x in products.items()})

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        share, whole = _shares(rows)
        (by_y, y), (by_p, p) = (_centred_ranks(rows, role, share) for role in self.traits.roles)
        # A row adds its own product, and it moves the ranks of the rows on one side of it.
        moves = {
            "y_y": y * y - 2 * by_y.midway(share * y),
            "p_p": p * p - 2 * by_p.midway(share * p),
            "y_p": y * p - by_y.midway(share * p) - by_p.midway(share * y),
        }
        each = rows.groups.each
        moved = (each(gradient[x]) * (moves[x] - 3 * each(totals.sums[x])) for x in moves)
        return np.asarray(sum(moved) / whole)

    def blame(self, rows: Rows) -> Array:
        share, _ = _shares(rows)
        (_, y), (_, p) = (_centred_ranks(rows, role, share) for role in self.traits.roles)
        return np.asarray((y - p) ** 2)


class Concordance(Gathered):
    """`comparable`, the pairs of rows of which one is known to have had its event first, and
    `concordant`, those in which that row scores higher. A tie counts half, and a pair weighs the
    product of its rows' weights.
    """

    purpose = "a concordance index"

    def declare(self) -> Traits:
        return Traits(
            {"target": "number", "score": "score"}, faults=[NOT_AN_EVENT], influence="own passes"
        )

    def add_up_all(self, rows: Rows) -> Totals:
        groups, event, (weight, _) = rows.groups, rows("event"), _scaled(rows)
        pairs = _pairs(_stages(rows), rows("score"), groups, weight)
        sums = {name: groups.sum(x, weight * (event == 1)) for name, x in pairs.items()}
        return Totals(sums, faults={NOT_AN_EVENT: groups.sum((event != 0) & (event != 1))})

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        pairs = self._pairs_of_each(rows).items()
        moved = sum(rows.groups.each(gradient[name]) * own for name, own in pairs)
        return np.asarray(moved / _scaled(rows)[1])

    def blame(self, rows: Rows) -> Array:
        pairs, (weight, _) = self._pairs_of_each(rows), _scaled(rows)
        concordant, comparable = pairs["concordant"], pairs["comparable"]
        with np.errstate(all="ignore"):
            expected = comparable * (concordant @ weight) / (comparable @ weight)
        return np.asarray(np.nan_to_num(expected - concordant))

    def _pairs_of_each(self, rows: Rows) -> dict[str, Array]:
        """The pairs that each row is in, as the earlier row or as the later."""
        stage, score, event = _stages(rows), rows("score"), rows("event") == 1
        weight, _ = _scaled(rows)
        as_earlier = _pairs(stage, score, rows.groups, weight)
        as_later = _pairs(stage.max(initial=0) - stage, -score, rows.groups, weight * event)
        return {name: event * as_earlier[name] + as_later[name] for name in as_earlier}


@dataclass(frozen=True)
class _Order:
    """The runs of equal values, numbered by group and then by falling value."""

    runs: Groups  # the run of each row
    first: Array  # for each run, the first run of its group

    @staticmethod
    def of(values: Array, groups: Groups) -> "_Order":
        order, bounds = descending(values, groups)
        codes = np.empty(len(order), np.intp)
        codes[order] = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
        starts = starts_of(groups.indices[order[bounds[:-1]]])
        first = starts.repeat(np.diff(starts, append=len(bounds) - 1))
        return _Order(Groups(len(first), len(order), codes), first)

    def above(self, amounts: Array, of_ties: float = 0) -> Array:
        """For each row, the amount of its group's rows with a higher value."""
        by_run = self.runs.sum(amounts)
        running = np.append(0, by_run.cumsum())[:-1]
        return np.take(running - running[self.first] + of_ties * by_run, self.runs.indices)

    def midway(self, amounts: Array) -> Array:
        """Likewise, with half of those that tie with it."""
        return self.above(amounts, 0.5)


def _scaled(rows: Rows) -> tuple[Array, Array]:
    """The weights, brought to one size in all groups, and what each has been divided by.

    Running sums go through all groups, so a light group would lose its digits after a heavy one.
    Dividing by a power of two is exact.
    """
    weight = np.ones(rows.groups.rows) if rows.weight is None else rows.weight
    scale = rows.groups.each(np.ldexp(1.0, np.frexp(rows.groups.sum(weight))[1]))
    return weight / scale, scale


def _shares(rows: Rows) -> tuple[Array, Array]:
    """Each row's share of its group's weight, and that weight."""
    whole = rows.groups.sum(rows.weight)
    whole = rows.groups.each(np.where(whole > 0, whole, 1))
    return (np.ones(rows.groups.rows) if rows.weight is None else rows.weight) / whole, whole


def _centred_ranks(rows: Rows, role: str, share: Array) -> tuple[_Order, Array]:
    """Ranks from -0.5 to 0.5. Those of a constant are exactly 0, whatever the rounding."""
    order = _Order.of(rows(role), rows.groups)
    varies = rows.groups.sum((order.above(share) > 0) & (share > 0)) > 0
    return order, (order.midway(share) - 0.5) * rows.groups.each(varies)


def _stages(rows: Rows) -> Array:
    """Integers that rise with the time. A row that is censored outlives the events at its time."""
    runs = _Order.of(-rows("target"), Groups(1, rows.groups.rows)).runs
    return np.asarray(2 * runs.indices + (rows("event") != 1))


def _pairs(stage: Array, score: Array, groups: Groups, weight: Array) -> dict[str, Array]:
    """For each row, the weight of its group's rows at a later stage: all, and those outscored."""
    by_stage, by_score = _Order.of(stage, groups), _Order.of(score, groups)
    # By falling stage, and then by falling score, so that no row outscores one of its own stage.
    order = descending(score, by_stage.runs)[0]
    outscored = np.empty(len(order))
    # A later group's runs have higher numbers, so no row outscores one of another group.
    outscored[order] = _earlier_and_larger(by_score.runs.indices[order], weight[order])
    tied = _Order.of(stage, by_score.runs).above(weight)
    return {"comparable": by_stage.above(weight), "concordant": outscored + tied / 2}


def _earlier_and_larger(keys: Array, weight: Array) -> Array:
    """For each row, the weight of the rows before it whose key is larger, in n log n.

    This is a radix sort from the leading bit. Two keys part at one bit, and until then their rows
    lie in one stretch, in their first order.
    """
    keys = keys.astype(np.min_scalar_type(len(keys)))
    found, places = np.zeros(len(keys)), np.arange(len(keys), dtype=keys.dtype)
    for bit in reversed(range(int(keys.max(initial=0)).bit_length())):
        starts, is_set = starts_of(keys >> bit >> 1), (keys >> bit & 1).astype(bool)
        running = np.append(0, (weight * is_set).cumsum())
        at_start = running[starts].repeat(np.diff(starts, append=len(keys)))
        found += (running[:-1] - at_start) * ~is_set
        order = is_set.argsort(kind="stable")
        keys, places = keys.take(order), places.take(order)
        weight, found = weight.take(order), found.take(order)
    found[places] = found.copy()
    return found
