"""Which slices a rule reports, and which of them lack too many values to be judged."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import counted
from modelcheck.rows import UNKNOWN, Labels, RowCounts, SliceName, Slices
from modelcheck.survey import View

SLACK = 1 + 1e-12  # so that 1 row in 10 meets 10%
_Matches = dict[int, list[int]]  # for each combination with an unknown value, those it could be


@dataclass(frozen=True)
class Completeness:
    """Arrays have an entry for each of the view's slices, whether it gets a result or not."""

    view: View
    counts: RowCounts
    labels: Labels | None

    @property
    def slices(self) -> Slices:
        return self.view.slices

    @cached_property
    def shown(self) -> Array:
        """The slices that get a result: each window of each combination that has or needs rows."""
        is_shown = np.asarray(self._present.any(axis=1) | (not self.slices.scope.by))
        is_shown[[] if self.view.expected is None else self.view.expected] = True
        for unknown, matches in self._matches.items():
            is_shown[unknown] &= not matches
        return self.slices.numbers(np.flatnonzero(is_shown))

    @cached_property
    def slice_names(self) -> list[SliceName]:
        """Those of the shown slices."""
        return self.slices.names(self.shown)

    @cached_property
    def empty(self) -> Array:
        """No row is known to be there, with its values or without."""
        return np.asarray(self._spread(self._present.ravel().astype(float), self._matches) == 0)

    @cached_property
    def required_but_empty(self) -> Array:
        """The slices that must have rows and have none. Of windows, only the newest must."""
        must = np.zeros(self._present.shape, bool)
        if self.view.expected is not None:
            must[self.view.expected, self.slices.newest] = True
        return np.asarray(must.ravel() & self.empty)

    @cached_property
    def empty_windows(self) -> Array:
        """The empty windows, but for those of a slice whose rows all lack a time."""
        grid, undated = self.empty.reshape(-1, self.slices.width), self.slices.undated
        only_undated = grid[:, :undated].all(axis=1) & ~grid[:, undated]
        return np.asarray(grid & ~only_undated[:, None]).ravel()

    @cached_property
    def missing(self) -> Array:
        """How many rows lack a value, with those that only might belong to the slice."""
        return np.asarray(sum(self._missing_by_cause.values(), np.zeros(self.slices.size)))

    @cached_property
    def invalid(self) -> Array:
        """How many rows have an infinite value."""
        return np.asarray(sum(self.counts.dropped.invalid.values(), np.zeros(self.slices.size)))

    def too_many_missing(self, allowed: float) -> dict[int, str]:
        """The slices in which `allow_missing` does not hold, each with the reason."""
        if not self.missing.any():
            return {}
        whole = self.counts.rows + self.missing + self.invalid
        reasons = {}
        if (by_label := self.counts.dropped.missing_by_label) is not None and self.labels:
            by_label = self._everywhere(by_label)
            of_label = by_label + self.counts.positives
            for number, label in np.argwhere(by_label > allowed * SLACK * of_label).tolist():
                which = f"with the target {self.labels.names[label]!r} "
                reasons[number] = which, by_label[number, label], of_label[number, label]
        for number in np.flatnonzero(self.missing > allowed * SLACK * whole).tolist():
            reasons[number] = "", self.missing[number], whole[number]
        return {n: self._reason(n, *details, allowed) for n, details in reasons.items()}

    def invalid_values(self) -> dict[int, str]:
        """The slices that have an infinite value, each with the reason."""
        return {
            number: f"{cause} in {counted(int(counts[number]), 'row')}"
            for cause, counts in sorted(self.counts.dropped.invalid.items())
            for number in np.flatnonzero(counts).tolist()
        }

    def _reason(self, number: int, which: str, missing: float, whole: float, allowed: float) -> str:
        causes = ", or ".join(cause for cause, n in self._missing_by_cause.items() if n[number])
        return (
            f"{missing:,.0f} of {counted(int(whole), 'row')} {which}({100 * missing / whole:.3g}%) "
            f"{'has' if missing == 1 else 'have'} {causes}; allow_missing is {100 * allowed:g}%"
        )

    @cached_property
    def _present(self) -> Array:
        dropped = [*self.counts.dropped.missing.values(), self.invalid]
        return np.asarray(sum(dropped, self.counts.rows) > 0).reshape(-1, self.slices.width)

    @cached_property
    def _missing_by_cause(self) -> dict[str, Array]:
        return {
            cause: self._everywhere(n) for cause, n in sorted(self.counts.dropped.missing.items())
        }

    def _everywhere(self, counts: Array) -> Array:
        """A row whose time or slice is unknown counts in every slice that it could belong to."""
        grid = self._spread(counts, self._matches_if_missing)
        grid = grid.reshape(-1, self.slices.width, *counts.shape[1:])
        if self.slices.windows:
            grid[:, : self.slices.undated] += grid[:, self.slices.undated :]
        return grid.reshape(counts.shape)

    def _spread(self, counts: Array, matches: _Matches) -> Array:
        given = counts.reshape(-1, self.slices.width, *counts.shape[1:])
        grid = given.copy()
        for unknown, known in matches.items():
            grid[known] += given[unknown]
        return grid.reshape(counts.shape)

    @cached_property
    def _matches(self) -> _Matches:
        """Those of the rows that the model left out."""
        unknown = self.slices.combinations.unknown
        return self._could_be([{UNKNOWN}] * len(self.slices.scope.by)) if unknown else {}

    @cached_property
    def _matches_if_missing(self) -> _Matches:
        """With `by: y_true`, a row that loses its target must not thereby leave its slice."""
        if not any(self.view.blanks):
            return self._matches
        return self._could_be([{UNKNOWN, *values} for values in self.view.blanks])

    def _could_be(self, unknown_values: Sequence[Set[str | None]]) -> _Matches:
        combinations, unknown = self.slices.combinations.values, dict[Any, list[int]]()
        for number, values in enumerate(combinations):
            pairs = zip(values, unknown_values, strict=True)
            if UNKNOWN in (blurred := tuple(UNKNOWN if v in gaps else v for v, gaps in pairs)):
                unknown.setdefault(blurred, []).append(number)
        matches: _Matches = {number: [] for numbers in unknown.values() for number in numbers}
        known = [n for n in np.flatnonzero(self._present.any(axis=1)).tolist() if n not in matches]
        for gaps in {tuple(value == UNKNOWN for value in values) for values in unknown}:
            for number in known:
                pairs_of_known = zip(gaps, combinations[number], strict=True)
                for other in unknown.get(tuple(UNKNOWN if g else v for g, v in pairs_of_known), ()):
                    matches[other].append(number)
        return matches
