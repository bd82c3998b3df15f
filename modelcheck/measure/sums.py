"""The tallies that look at one row at a time: their sums, and each row's influence on them."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups
from modelcheck.measure.census import confusion
from modelcheck.measure.study import OVERALL_WEIGHT, Rows, Totals, call
from modelcheck.metrics.tallies import Confusion, Distinct, Sums, Term
from modelcheck.tables.cells.text import as_text_by_value

Gradient = Mapping[Hashable, Array]  # of a value with respect to each sum, and shaped like it


def add_up(rows: Rows) -> Totals:
    tally, groups, weight = rows.study.tally, rows.groups, rows.weight
    if isinstance(tally, Confusion):
        counts = confusion(groups, rows("target"), rows("prediction"), rows.batch.classes, weight)
        if weight is not None and not weight.all():  # their labels still count in an average
            plain = confusion(groups, rows("target"), rows("prediction"), rows.batch.classes, None)
            counts["unweighted"] = plain["tp"] + plain["fn"] + plain["fp"]
        return Totals(dict(counts.items()))
    if isinstance(tally, Distinct):
        return Totals({"distinct": _distinct(groups, rows("column")), "weight": groups.sum()})
    assert isinstance(tally, Sums)
    cells, shape = _cells(tally, rows)
    with np.errstate(all="ignore"):
        sums: dict[Hashable, Array] = {
            name: cells.sum(values, weight).reshape(shape) for name, values in _terms(tally, rows)
        }
    sums["weight"] = groups.sum(weight)
    if len(rows.study.labels) > 1:
        sums["positives"] = groups.sum(rows("positive"), weight)
    for reason, term in tally.faults.items():
        if np.any(faulty := _term(term, rows)):
            sums["fault", reason] = groups.sum(faulty)
    largest: dict[Hashable, Array] = {}
    for name, term in tally.largest.items():
        values = _term(term, rows)
        largest[name] = groups.largest(
            values if weight is None else np.where(weight, values, -np.inf)
        )
    return Totals(sums, largest)


def centred(tally: object) -> list[str]:
    inputs = tally.inputs if isinstance(tally, Sums) else ()
    return [name.removeprefix("centred_") for name in inputs if name.startswith("centred_")]


def add_up_for_centres(rows: Rows) -> Totals:
    """Raw sums of squares cancel far from zero, so a first pass finds each slice's means."""
    names = centred(rows.study.tally)
    sums: dict[Hashable, Array] = {name: rows.groups.sum(rows(name), rows.weight) for name in names}
    return Totals(sums | {"weight": rows.groups.sum(rows.weight)})


def centres(totals: Totals) -> Mapping[Hashable, Array]:
    weight = np.where(totals.sums["weight"] > 0, totals.sums["weight"], 1)
    return {name: total / weight for name, total in totals.sums.items()}


def influence(rows: Rows, gradient: Gradient) -> Array:
    """How much the value moves for each unit of weight that each row of the batch gains."""
    tally, groups = rows.study.tally, rows.groups
    if isinstance(tally, Confusion):
        target, prediction = rows("target"), rows("prediction")
        tp, fp, fn, tn = (gradient[name] for name in ("tp", "fp", "fn", "tn"))
        # A row is a true negative for every label but its target and its prediction.
        by_target, by_prediction = (groups.within(one, tp.shape[1]) for one in (target, prediction))
        right, missed = by_target.each((tp - tn).ravel()), by_target.each((fn - tn).ravel())
        own = np.where(target == prediction, right, missed + by_prediction.each((fp - tn).ravel()))
        return np.asarray(own + groups.each(tn.sum(axis=1)))
    assert isinstance(tally, Sums)
    cells, _ = _cells(tally, rows)
    with np.errstate(all="ignore"):
        total = groups.each(gradient["weight"])
        for name, values in _terms(tally, rows):
            total = total + cells.each(gradient[name].ravel()) * values
        if "positives" in gradient:
            total = total + groups.each(gradient["positives"]) * rows("positive")
    if rows.study.overall:
        total = total * rows.batch.columns.get(OVERALL_WEIGHT, 1)
    return rows.by_batch_row(np.broadcast_to(total, groups.rows))


def _terms(tally: Sums, rows: Rows) -> list[tuple[str, Array]]:
    return [(name, _term(term, rows)) for name, term in tally.terms.items()]


def _term(term: Term, rows: Rows) -> Any:
    """A term's values. Those of a ranking were computed when its rows became queries."""
    if "query" in dict(rows.study.inputs):
        return rows.batch.columns[computed(rows, term)]
    return call(term, rows)


def computed(rows: Rows, term: Term) -> Hashable:
    """The key of a ranking's term among the columns of a batch of queries."""
    study = rows.study
    return study.scores, study.arguments, study.overall, term.__module__, term.__qualname__


def _cells(tally: Sums, rows: Rows) -> tuple[Groups, tuple[int, ...]]:
    if tally.bins is None:
        return rows.groups, (-1,)
    bins, width = call(tally.bins, rows)
    return rows.groups.within(bins, width), (-1, width)


def _distinct(groups: Groups, column: pl.Series) -> Array:
    values = column if column.dtype.is_numeric() else as_text_by_value(column)
    if groups.codes is None:
        return np.array([values.n_unique()], float)
    pairs = pl.DataFrame({"group": groups.codes, "value": values}).unique()
    return Groups(groups.size, len(pairs), pairs["group"].to_numpy()).sum()
