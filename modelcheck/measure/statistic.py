"""From a tally's totals to a metric's values, and to their gradient."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from modelcheck.arrays import Array
from modelcheck.metrics import Metric
from modelcheck.rows import Subset
from modelcheck.rules.suite import Average
from modelcheck.tallies import ABSENT, Aggregation, Argument, Contrast, Gradient, Totals, call
from modelcheck.tallies.terms import STEP

REAL_STEP = 1e-6  # of a sum, for a finite difference


@dataclass(frozen=True)
class Statistic:
    """One metric of one model."""

    metric: Metric
    aggregation: Aggregation
    arguments: tuple[tuple[str, Argument], ...] = ()
    label: int | None = None
    average: Average | None = None

    def values(self, totals: Totals) -> Array:
        """One for each slice, and NaN where it is undefined."""
        maxima = {name: array.real for name, array in totals.largest.items()}
        with np.errstate(all="ignore"):
            values = _mean(*self._by_label({**self._chosen(totals.sums), **maxima}))
            nearest = values.clip(*self.metric.bounds)  # rounding can step just over a bound
            values = np.where(abs(values - nearest) < 1e-9, nearest, values)
        faulty = np.logical_or.reduce([~np.isfinite(values), *self.faults(totals).values()])
        return np.where(faulty, np.nan, values + 0.0)

    def faults(self, totals: Totals) -> dict[str, Array]:
        """The slices whose rows leave the metric undefined, under the reason."""
        faults: dict[str, Any] = {reason: rows > 0 for reason, rows in totals.faults.items()}
        # Dividing by an infinite sum would give a value that looks sound.
        for sums in totals.sums.values():
            if (infinite := np.isinf(sums).reshape(len(sums), -1).any(axis=1)).any():
                faults = {"its sums are too large for a float": infinite} | faults
        return {why: mask.reshape(-1, self._width).any(axis=1) for why, mask in faults.items()}

    def gradient(self, totals: Totals) -> Gradient:
        """How the value moves with each sum. It is taken from the formula itself."""
        chosen, gradient = self._chosen(totals.sums), {}
        with np.errstate(all="ignore"):
            value = _mean(*self._by_label(chosen))[:, None]

            def change(name: str, column: Any, step: Array) -> Array:
                """How far each label's share of the value moves if one sum takes a step."""
                nudged = chosen[name].astype(step.dtype)
                nudged[column] += step
                values, shares = self._by_label({**chosen, name: nudged})
                moved = shares * (values - value) / shares.real.sum(axis=1, keepdims=True)
                return np.asarray(moved.reshape(step.shape))

            for name, array in chosen.items():
                slopes = np.zeros(array.shape)
                # Labels are nudged all at once if each has a value of its own.
                apart = array.ndim > 1 and not self._counts_by_label
                for column in [np.s_[:, n] for n in range(array.shape[1])] if apart else [...]:
                    slope = _finite_difference if self.metric.plugin else _complex_step
                    slopes[column] = slope(partial(change, name, column), abs(array[column]))
                slopes = np.where(np.isfinite(slopes), slopes, 0)
                gradient[name] = self._unchosen(slopes, totals.sums[name].shape)
        return gradient

    def after_steps(self, totals: Totals, change: Array) -> Array:
        """What the value becomes where, by its gradient, it would be `change` lower and higher.

        The sum with the steepest slope takes the step. It is NaN where the formula is flat.
        """
        slices = len(self.values(totals))
        slopes = {
            n: x.reshape(slices, -1) for n, x in self.gradient(totals).items() if n != "weight"
        }
        every = np.hstack([np.zeros((slices, 1)), *slopes.values()])
        is_steepest = np.arange(every.shape[1]) == abs(every).argmax(axis=1, keepdims=True)
        steps = np.where(is_steepest, change[:slices, None] / every, 0)
        ends = np.cumsum([1, *(own.shape[1] for own in slopes.values())])
        by_sum = dict(zip(slopes, np.hsplit(steps, ends[:-1])[1:], strict=True))

        def moved(sign: int) -> Array:
            sums = totals.sums
            own = {n: sums[n] + sign * step.reshape(sums[n].shape) for n, step in by_sum.items()}
            return self.values(replace(totals, sums={**sums, **own}))

        return np.where(is_steepest[:, 0], np.nan, [moved(-1), moved(1)])

    @property
    def is_quantile(self) -> bool:
        return self.aggregation.tally.tail(dict(self.arguments)) is not None

    @property
    def _counts_by_label(self) -> bool:
        return self.aggregation.tally.traits.by_label and self.metric.per_label

    @property
    def _width(self) -> int:
        binding = self.aggregation.binding
        return 1 if binding.micro else len(binding.labels) or 1

    def _chosen(self, sums: Mapping[str, Array]) -> Mapping[str, Array]:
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

    def _by_label(self, sums: Mapping[str, Array]) -> tuple[Array, Array]:
        """For each slice and label, the value and its share in the average."""
        inputs: dict[str, Any] = {"sums": sums, **sums}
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


def _complex_step(change: Callable[[Array], Array], size: Array) -> Array:
    """An exact slope, for a formula that keeps to arithmetic, as the built-in ones do."""
    step = STEP * np.where(size == 0, 1, size)
    return np.asarray(change(1j * step).imag / step)


def _finite_difference(change: Callable[[Array], Array], size: Array) -> Array:
    """A slope for any formula, even one with `abs`. At a kink, it is the steeper side's."""
    still = change(np.zeros(size.shape))

    def slope(step: Array) -> Array:
        up, down = ((change(signed) - still) / signed for signed in (step, -step))
        steeper = np.where(np.isnan(down) | (abs(up) >= abs(down)), up, down)
        is_smooth = np.isclose(up, down, rtol=1e-3, atol=0)
        return np.asarray(np.where(is_smooth, (up + down) / 2, steeper))

    # A sum that has cancelled to almost nothing gives a step that rounding swallows.
    small, plain = slope(REAL_STEP * size), slope(REAL_STEP * np.maximum(size, 1))
    is_swallowed = (size < REAL_STEP) & ~(abs(small) * 2 > abs(plain))
    return np.asarray(np.where(is_swallowed, plain, small))


@dataclass(frozen=True)
class Comparison:
    """A value, perhaps beside another on the same rows: the baseline's, or that of all slices."""

    statistics: tuple[Statistic, ...]
    contrasts: tuple[Contrast, ...] = ()  # those that want an interval

    @property
    def own(self) -> Statistic:
        return self.statistics[0]

    @property
    def subset(self) -> Subset:
        return self.own.aggregation.binding.subset

    @property
    def is_with_overall(self) -> bool:
        return self.statistics[-1].aggregation.binding.overall
