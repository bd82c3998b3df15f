"""Which columns hold labels, and what a plain function is given for them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.measure.labels import NUMBER, LabelColumns, Labels
from modelcheck.measure.part import Part
from modelcheck.plan.needs import Reading
from modelcheck.rules.suite import Suite
from modelcheck.tables.table import Need, Table


def reads_labels(reading: Reading, table: Table) -> bool:
    """A plain function does if the target is text, or all its values are 0 and 1, or -1 and 1."""
    if reading.reads_labels is not None:
        return reading.reads_labels
    natural = tuple(replace(need, kind="natural") for need in _label_needs(reading))
    if table.kinds[natural[0]] != "number":
        return True
    numbers = [need for need in natural if table.kinds[need] == "number"]

    def pairs_ruled_out(frame: pl.DataFrame) -> Iterator[tuple[int, bool]]:
        for values in map(Part(frame).numbers, numbers):
            others = (values != 1) & ~np.isnan(values)
            yield from ((low, bool((others & (values != low)).any())) for low in (0, -1))

    if natural not in table.memo:
        table.memo[natural] = not all(table.parts.total(pairs_ruled_out, max).values())
    return bool(table.memo[natural])


def label_columns(suite: Suite, of_labels: Sequence[Reading]) -> LabelColumns | None:
    if not of_labels:
        return None
    target = Need(suite.columns.target, "key")
    needs = {need for reading in of_labels for need in _label_needs(reading)} - {target}
    own = of_labels[0].models[0]
    baseline = next(iter(needs - {own.need(own.prediction, "key")}), None)
    return LabelColumns(target, tuple(sorted(needs, key=str)), suite.labels, baseline)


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
