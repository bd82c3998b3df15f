"""One number a row: how much it raises a metric. The search needs to know no more of the metric."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups, dense, partition
from modelcheck.errors import ModelcheckError
from modelcheck.explain.bins import SEED
from modelcheck.measure import Statistic, totals_in, values_in
from modelcheck.rows import Batch
from modelcheck.tallies import Rows

BUDGET = 5_000_000  # rows over all probes
PROBED_SHARE = 0.02  # the most that one probe takes away
MOST_CLASSES = 6  # rarer labels are probed as one
GRADES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


class Blame(NamedTuple):
    """For each row, or each query of a ranking."""

    pull: Array  # on the value, for each unit of weight
    miss: Array | None = None  # how wrong the row is, where `pull` is too coarse to tell


def value_in(batch: Batch, statistic: Statistic) -> float:
    """NaN if it is undefined. An evaluator need not cope with rows that no rule gave it."""
    try:
        return float(values_in(batch, [statistic])[0][0])
    except ModelcheckError:
        return np.nan


def blame_of(batch: Batch, statistic: Statistic) -> Blame:
    """The tally's own word, or else each row's influence, or else what probing shows."""
    tally, binding = statistic.aggregation
    traits = tally.traits
    units = tally.as_units([statistic.aggregation], batch) if traits.per_query else batch
    rows = Rows(binding, units)
    if (harm := tally.blame(rows)) is not None:
        return Blame(harm * (-1.0 if statistic.metric.better == "higher" else 1.0))
    if traits.influence == "by row":
        (totals,) = totals_in(batch, [statistic])
        pull = tally.influence(rows, totals, statistic.gradient(totals))
        # A formula with a step in it may show no gradient.
        if np.ptp(pull) or traits.per_query or not traits.roles:
            return Blame(pull)
    cells, miss = _cells(rows)
    return Blame(_probed(lambda some: value_in(batch.take(some), statistic), cells, batch), miss)


def _probed(value: Callable[[Array], float], cells: Groups, batch: Batch) -> Array:
    """With no formula to go by, take some rows of each cell away, and see how the value moves."""
    random = np.random.default_rng([SEED, 1])
    probed = random.permutation(cells.rows)[: BUDGET // cells.size]
    whole, pull = value(probed), np.zeros(cells.size)
    for cell, members in partition(cells.take(probed)):
        gone = members[: max(int(PROBED_SHARE * len(probed)), 1)]
        weight = len(gone) if batch.weight is None else batch.weight[probed[gone]].sum()
        if weight and len(gone) < len(probed):
            pull[cell] = (whole - value(np.delete(probed, gone))) / weight
    return np.asarray(cells.each(np.nan_to_num(pull)))


def _cells(rows: Rows) -> tuple[Groups, Array]:
    """Rows that any metric is likely to treat alike, and how wrong each row is."""
    if len(rows.binding.labels) > 1:  # an average would see each row once for each label
        rows = Rows(rows.binding._replace(labels=()), rows.batch)
    kinds, number, miss = _features(rows)
    cells = kinds.astype(np.intp) * (len(GRADES) + 1)
    for _, members in partition(dense(cells)):
        cells[members] += np.quantile(number[members], GRADES).searchsorted(number[members])
    return dense(cells), miss


def _features(rows: Rows) -> tuple[Array, Array, Array]:
    """For each row: one of a few kinds, a number that grades those of a kind, and its miss."""
    binding, nothing = rows.binding, np.zeros(len(rows.batch))
    labelled = [role for role, input in binding.inputs if input.kind == "label"]
    if binding.labels and binding.scores:
        return rows("positive"), rows("score"), abs(rows("positive") - _ranks(rows("score")))
    if labelled:
        wrong = rows(labelled[0]) != rows(labelled[-1])
        kinds = 2 * _commonest(rows(labelled[0])) + wrong
        if binding.scores and "target" in labelled:
            return kinds, rows("true_score"), 1 - rows("true_score")
        return kinds, rows("score") if binding.scores else nothing, wrong + nothing
    numbers = [name for name, input in binding.inputs if input.kind == "number"]
    numbers += ["score"] * bool(binding.scores)
    roles = [role for role in ("target", "score", "prediction") if role in numbers] or numbers[:1]
    if len(roles) < 2:
        only = rows(roles[0]) if roles else nothing
        return nothing, only, abs(only)
    first, last = rows(roles[0]), rows(roles[-1])
    return np.quantile(first, [1 / 3, 2 / 3]).searchsorted(first), last - first, abs(last - first)


def _commonest(labels: Array) -> Array:
    places = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return np.asarray(places.clip(max=MOST_CLASSES)[labels])


def _ranks(values: Array) -> Array:
    """From 0 to 1, so that a score need not be a probability."""
    steps = np.quantile(values, np.linspace(0, 1, 11))
    return np.asarray(np.interp(values, steps, np.linspace(0, 1, 11)))
