"""One number a row: how much it raises a metric. The search needs to know no more of the metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups, dense, partition
from modelcheck.errors import ModelcheckError
from modelcheck.explain.bins import SEED
from modelcheck.measure import sums
from modelcheck.measure.batch import Batch, Sample
from modelcheck.measure.formula import Measure
from modelcheck.measure.passes import values_in
from modelcheck.measure.queries import by_query
from modelcheck.measure.study import Rows
from modelcheck.metrics.tallies import Confusion, Distinct, Sums

BUDGET = 5_000_000  # rows over all probes
PROBED_SHARE = 0.02  # the most that one probe takes away
MOST_CLASSES = 6  # rarer labels are probed as one
GRADES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


class Blame(NamedTuple):
    """For each row, or each query of a ranking."""

    pull: Array  # on the value, for each unit of weight
    miss: Array | None = None  # how wrong the row is, where `pull` is too coarse to tell


@dataclass(frozen=True)
class Gauge:
    """Measures any rows of one sample."""

    sample: Sample
    label_values: Array | None

    def value(self, measure: Measure, batch: Batch) -> float:
        """NaN if it is undefined. An evaluator need not cope with rows that no rule gave it."""
        try:
            return float(self.values(measure, batch)[0])
        except ModelcheckError:
            return np.nan

    def values(self, measure: Measure, batch: Batch) -> Array:
        return values_in(batch, self.sample, [measure], self.label_values)[0]

    def blame(self, measure: Measure, batch: Batch) -> Blame:
        study, tally = measure.study, measure.study.tally
        if isinstance(tally, Distinct):
            alike = dense(batch.columns[self.sample.together])
            return Blame(1 - 1 / alike.each(alike.sum()))
        if "query" in tally.roles:
            batch = by_query(self.sample, batch, [study])
        rows = Rows(study, batch)
        if sums.centred(
            tally
        ):  # by its influence, a row would be blamed for a target near the mean
            if "prediction" in tally.roles:
                return Blame(rows("error") ** 2 * (-1 if measure.metric.better == "higher" else 1))
        elif isinstance(tally, Sums | Confusion):
            pull = sums.influence(rows, measure.gradient(sums.add_up(rows)))
            # A formula with a kink, such as an absolute value, shows no gradient.
            if np.ptp(pull) or "query" in tally.roles or not tally.roles:
                return Blame(pull)
        cells, miss = _cells(rows)
        return Blame(
            _probed(lambda some: self.value(measure, batch.take(some)), cells, batch), miss
        )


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
    if len(rows.study.labels) > 1:  # an average would see each row once for each label
        rows = Rows(rows.study._replace(labels=()), rows.batch)
    kinds, number, miss = _traits(rows)
    cells = kinds.astype(np.intp) * (len(GRADES) + 1)
    for _, members in partition(dense(cells)):
        cells[members] += np.quantile(number[members], GRADES).searchsorted(number[members])
    return dense(cells), miss


def _traits(rows: Rows) -> tuple[Array, Array, Array]:
    """For each row: one of a few kinds, a number that grades those of a kind, and its miss."""
    study, nothing = rows.study, np.zeros(len(rows.batch))
    labelled = [role for role, one in study.inputs if one.reading == "label"]
    if study.labels and study.scores:
        return rows("positive"), rows("score"), abs(rows("positive") - _ranks(rows("score")))
    if labelled:
        wrong = rows(labelled[0]) != rows(labelled[-1])
        kinds = 2 * _commonest(rows(labelled[0])) + wrong
        if study.scores and "target" in labelled:
            return kinds, rows("true_score"), 1 - rows("true_score")
        return kinds, rows("score") if study.scores else nothing, wrong + nothing
    roles = [role for role in ("target", "score", "prediction") if role in study.tally.roles]
    first, last = rows(roles[0]), rows(roles[-1])
    if len(roles) == 1:
        return nothing, first, abs(first)
    return np.quantile(first, [1 / 3, 2 / 3]).searchsorted(first), last - first, abs(last - first)


def _commonest(labels: Array) -> Array:
    places = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return np.asarray(places.clip(max=MOST_CLASSES)[labels])


def _ranks(values: Array) -> Array:
    """From 0 to 1, so that a score need not be a probability."""
    steps = np.quantile(values, np.linspace(0, 1, 11))
    return np.asarray(np.interp(values, steps, np.linspace(0, 1, 11)))
