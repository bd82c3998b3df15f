"""From a study's sums to a metric's values, and to their gradient."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure.study import ABSENT, Study, Totals, call
from modelcheck.measure.sums import Gradient
from modelcheck.metrics.declaration import Argument, Metric
from modelcheck.metrics.tallies import Confusion, Function, Steps, Sums
from modelcheck.rules.suite import Average

STEP = 1e-20  # it is imaginary, so a derivative loses no digits however small it is


@dataclass(frozen=True)
class Measure:
    """One metric of one model."""

    metric: Metric
    study: Study
    arguments: tuple[tuple[str, Argument], ...] = ()
    label: int | None = None
    average: Average | None = None

    @property
    def has_closed_form(self) -> bool:
        """Whether each row's influence is known, so that an interval needs no resampling."""
        tally = self.study.tally
        if isinstance(tally, Steps):
            return tally.is_smooth
        return isinstance(tally, Confusion) or (isinstance(tally, Sums) and not tally.largest)

    def values(self, totals: Totals) -> Array:
        """One for each slice, and NaN where it is undefined."""
        if isinstance(self.study.tally, Function):
            return totals.sums["value"]
        maxima = {name: array.real for name, array in totals.largest.items()}
        with np.errstate(all="ignore"):
            values = _mean(*self._by_label({**self._chosen(totals.sums), **maxima}))
            nearest = values.clip(*self.metric.bounds)  # rounding can step just over a bound
            values = np.where(abs(values - nearest) < 1e-9, nearest, values)
        faulty = np.logical_or.reduce([~np.isfinite(values), *self.faults(totals).values()])
        return np.where(faulty, np.nan, values + 0.0)

    def faults(self, totals: Totals) -> dict[str, Array]:
        """The slices whose rows leave the metric undefined, under the reason."""
        return {
            key[1]: counts.reshape(-1, self._width).sum(axis=1) > 0
            for key, counts in totals.sums.items()
            if isinstance(key, tuple) and key[0] == "fault"
        }

    def gradient(self, totals: Totals) -> Gradient:
        """Taken from the formula itself, by a step along the imaginary axis."""
        sums = {name: array for name, array in totals.sums.items() if isinstance(name, str)}
        chosen = self._chosen(sums)
        gradient: dict[Hashable, Array] = {}
        with np.errstate(all="ignore"):
            value = _mean(*self._by_label(chosen))[:, None]
            for name, array in chosen.items():
                step = STEP * np.where(array == 0, 1, abs(array))
                slopes = np.zeros(array.shape)
                # Labels are nudged all at once if each has a value of its own.
                apart = array.ndim > 1 and not self._counts_by_label
                for column in [np.s_[:, n] for n in range(array.shape[1])] if apart else [...]:
                    nudged = array.astype(complex)
                    nudged[column] += 1j * step[column]
                    values, shares = self._by_label({**chosen, name: nudged})
                    moved = (shares * (values - value)).imag / shares.real.sum(
                        axis=1, keepdims=True
                    )
                    slopes[column] = moved.reshape(step[column].shape) / step[column]
                gradient[name] = self._unchosen(
                    np.where(np.isfinite(slopes), slopes, 0), sums[str(name)].shape
                )
        return gradient

    @property
    def _counts_by_label(self) -> bool:
        return isinstance(self.study.tally, Confusion) and self.metric.per_label

    @property
    def _width(self) -> int:
        return 1 if self.study.micro else len(self.study.labels) or 1

    def _chosen(self, sums: Mapping[Any, Array]) -> Mapping[Hashable, Array]:
        """Of counts that have a column for each label, the one label's, or for micro their sum."""
        if self._counts_by_label and self.label is not None:
            return {name: array[:, [self.label]] for name, array in sums.items()}
        if self._counts_by_label and self.average == "micro":
            return {name: array.sum(axis=1, keepdims=True) for name, array in sums.items()}
        return sums

    def _unchosen(self, slopes: Array, shape: tuple[int, ...]) -> Array:
        if self._counts_by_label and self.label is not None:
            return np.asarray(slopes * (np.arange(shape[1]) == self.label))
        return np.broadcast_to(slopes, shape)

    def _by_label(self, sums: Mapping[Hashable, Array]) -> tuple[Array, Array]:
        """For each slice and label, the value and its share in the average."""
        inputs: dict[Hashable, Any] = {"sums": sums, **sums}
        inputs.update(self.arguments)
        values = np.asarray(call(self.metric.formula, lambda name: inputs.get(name, ABSENT)))
        if not self._counts_by_label:
            values = values.reshape(-1, self._width)
        if self.average not in ("macro", "weighted"):
            return values, np.ones(values.shape)
        if self._counts_by_label:
            positives = sums["tp"] + sums["fn"]
            present = (positives + sums["fp"] + sums.get("unweighted", 0)).real > 0
            worst = self.metric.bounds[self.metric.better == "lower"]
            values = np.where(np.isnan(values), worst, values)
        else:
            positives = sums["positives"].reshape(values.shape)
            present = positives.real > 0
        return np.where(present, values, 0), present if self.average == "macro" else positives


def _mean(values: Array, shares: Array) -> Array:
    return np.asarray((values * shares).sum(axis=1) / shares.sum(axis=1))
