"""Which columns hold labels, and what a plain function is given for them."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.measure.labels import NUMBER, LabelColumns, Labels
from modelcheck.measure.part import Part
from modelcheck.plan.needs import Reading
from modelcheck.rules.suite import Suite
from modelcheck.tables.table import Need, Table


def functions_read_labels(readings: Sequence[Reading], table: Table) -> bool:
    """They do if the target is text, or if it and the predictions are 0 and 1, or -1 and 1."""
    undecided = [one for one in readings if one.reads_labels is None]
    needs = {need for one in undecided for need in _label_needs(one)}
    natural = sorted((Need(n.name, "natural", n.of_baseline) for n in needs), key=str)
    if not natural:
        return False
    target = Need(undecided[0].suite.columns.target, "natural")
    if table.kinds[target if target in natural else natural[0]] != "number":
        return True
    numbers = [need for need in natural if table.kinds[need] == "number"]

    def pairs_ruled_out(frame: pl.DataFrame) -> Iterator[tuple[int, bool]]:
        for values in map(Part(frame).numbers, numbers):
            others = values != 1
            for negative in (0, -1):
                yield negative, bool((others & (values != negative) & ~np.isnan(values)).any())

    return not all(table.parts.total(pairs_ruled_out, max).values())


def label_columns(
    suite: Suite, readings: Sequence[Reading], functions: bool
) -> LabelColumns | None:
    of_labels = [r for r in readings if (functions if r.reads_labels is None else r.reads_labels)]
    if not of_labels:
        return None
    target = Need(suite.columns.target, "key")
    needs = dict.fromkeys(need for reading in of_labels for need in _label_needs(reading))
    return LabelColumns(target, tuple(need for need in needs if need != target), suite.labels)


def label_values(labels: Labels) -> Array:
    """By code: two classes as 0 and 1, and more as their numbers or names."""
    if len(labels.names) <= 2:
        return np.array([code == labels.the_positive() for code in (0, 1)], float)
    return np.array(labels.names, float if all(map(NUMBER.fullmatch, labels.names)) else object)


def _label_needs(reading: Reading) -> Iterator[Need]:
    roles = reading.metric.roles
    if "target" in roles:
        yield Need(reading.suite.columns.target, "key")
    for model in reading.models:
        if "prediction" in roles and not reading.cuts(model):
            yield model.need(model.prediction, "key")
