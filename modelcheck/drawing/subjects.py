"""The three things that are pictured from the rows. Each goes through the same steps.

sketch   of a batch: where the values lie
edges    from the sketches of all batches: the bins
count    of a batch: what is in each bin
draw     from the counts of all batches: the picture, unless there is nothing to show
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelcheck.arrays import Array
from modelcheck.drawing import curves
from modelcheck.drawing.sketch import Sketch, bins_of, equal_edges
from modelcheck.pictures import Drift, Fit, Histogram, ScoreCurves
from modelcheck.rows import Batch, Input
from modelcheck.rules.suite import Rule

BINS = 40
ByKey = Mapping[Hashable, Any]


@dataclass(frozen=True)
class Scores:
    """Each model's scores for one label, against the target."""

    rule: Rule
    target: Input
    label: int
    name: str
    models: Mapping[str, Input]
    cutoffs: Mapping[str, Sequence[Input]]  # by model: the predictions that its cutoffs give

    @property
    def inputs(self) -> list[Input]:
        cutoffs = (cut for cuts in self.cutoffs.values() for cut in cuts)
        return [self.target, *self.models.values(), *cutoffs]

    def sketch(self, batch: Batch) -> Iterator[tuple[Hashable, Sketch]]:
        for kind, rows in self._classes(batch).items():
            for model, score in self.models.items():
                yield (model, kind), Sketch.of(batch.columns[score][rows])

    def edges(self, sketches: ByKey) -> ByKey:
        return {m: curves.edges(sketches[m, True], sketches[m, False]) for m in self.models}

    def count(self, edges: ByKey, batch: Batch) -> Iterator[tuple[Hashable, Any]]:
        yield "rows", len(batch)
        for kind, rows in self._classes(batch).items():
            weight = None if batch.weight is None else batch.weight[rows]
            for model, score in self.models.items():
                scores = batch.columns[score][rows]
                yield (model, kind), curves.count(scores, weight, edges[model])
                yield (model, "improbable"), scores.min(initial=0) < 0 or scores.max(initial=0) > 1
                for cutoff in self.cutoffs.get(model, ()):
                    selected = batch.columns[cutoff][rows] == self.label
                    total = np.count_nonzero(selected) if weight is None else weight[selected].sum()
                    yield (model, kind, cutoff.cutoff), total

    def draw(self, edges: ByKey, counts: ByKey) -> ScoreCurves | None:
        positives, negatives = (counts["model", kind][0].sum() for kind in (True, False))
        if not (positives > 0 and negatives > 0):
            return None
        drawn = {}
        for model in self.models:
            cutoffs = [cut.cutoff for cut in self.cutoffs.get(model, ()) if cut.cutoff is not None]
            selected = {at: (counts[model, True, at], counts[model, False, at]) for at in cutoffs}
            drawn[model] = curves.draw(counts[model, True], counts[model, False], selected)
        return ScoreCurves(
            self.rule,
            counts["rows"],
            self.name,
            positive_share=float(positives / (positives + negatives)),
            roc={model: curve.roc for model, curve in drawn.items()},
            precision_recall={model: curve.precision_recall for model, curve in drawn.items()},
            calibration={
                m: curve.calibration for m, curve in drawn.items() if not counts[m, "improbable"]
            },
        )

    def _classes(self, batch: Batch) -> dict[bool, Array]:
        positive = batch.columns[self.target] == self.label
        return {True: np.flatnonzero(positive), False: np.flatnonzero(~positive)}


@dataclass(frozen=True)
class Errors:
    """Each model's predicted amounts, against the target."""

    rule: Rule
    target: Input
    models: Mapping[str, Input]

    @property
    def inputs(self) -> list[Input]:
        return [self.target, *self.models.values()]

    def sketch(self, batch: Batch) -> Iterator[tuple[Hashable, Sketch]]:
        target = batch.columns[self.target]
        yield "target", Sketch.of(target)
        yield "prediction", Sketch.of(batch.columns[self.models["model"]])
        for model, prediction in self.models.items():
            yield model, Sketch.of(batch.columns[prediction] - target)

    def edges(self, sketches: ByKey) -> ByKey:
        return {
            "grid": equal_edges(BINS, sketches["target"], sketches["prediction"]),
            "errors": equal_edges(BINS, *(sketches[model] for model in self.models)),
        }

    def count(self, edges: ByKey, batch: Batch) -> Iterator[tuple[Hashable, Any]]:
        target, grid = batch.columns[self.target], edges["grid"]
        side = len(grid) - 1
        cells = bins_of(target, grid) * side + bins_of(batch.columns[self.models["model"]], grid)
        yield "rows", len(batch)
        yield "grid", np.bincount(cells, batch.weight, side * side).reshape(side, side)
        for model, prediction in self.models.items():
            yield model, _binned(batch.columns[prediction] - target, edges["errors"], batch.weight)

    def draw(self, edges: ByKey, counts: ByKey) -> Fit | None:
        if not (total := counts["grid"].sum()) > 0:
            return None
        shares = {model: (counts[model] / total).tolist() for model in self.models}
        residuals = Histogram(edges["errors"].tolist(), shares)
        grid = (counts["grid"] / total).tolist()
        return Fit(self.rule, counts["rows"], edges["grid"].tolist(), grid, residuals)


@dataclass(frozen=True)
class Shift:
    """A column of numbers or times, against the reference's."""

    rule: Rule
    column: Input
    reference: Array  # NaN where there is no value
    of_times: bool

    @property
    def inputs(self) -> list[Input]:
        return [self.column]

    def sketch(self, batch: Batch) -> Iterator[tuple[Hashable, Sketch]]:
        yield "current", Sketch.of(batch.columns[self.column])

    def edges(self, sketches: ByKey) -> ByKey:
        return {"both": equal_edges(BINS, sketches["current"], Sketch.of(self.reference))}

    def count(self, edges: ByKey, batch: Batch) -> Iterator[tuple[Hashable, Any]]:
        yield "current", _with_missing(batch.columns[self.column], edges["both"])

    def draw(self, edges: ByKey, counts: ByKey) -> Drift:
        rows = {
            "current": counts["current"],
            "reference": _with_missing(self.reference, edges["both"]),
        }
        shares = {name: (n / max(n.sum(), 1)).tolist() for name, n in rows.items()}
        missing = {name: bins.pop() for name, bins in shares.items()}
        histogram = Histogram(edges["both"].tolist(), shares, self.of_times)
        return Drift(self.rule, self.column.need.name, histogram, missing)


def _binned(values: Array, edges: Array, weight: Array | None = None) -> Array:
    return np.bincount(bins_of(values, edges), weight, len(edges) - 1)


def _with_missing(values: Array, edges: Array) -> Array:
    """The rows in each bin, and then those without a value."""
    missing = np.isnan(values)
    return np.append(_binned(values[~missing] if missing.any() else values, edges), missing.sum())
